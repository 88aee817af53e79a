import { timingSafeEqual } from "node:crypto";
import { sha256 } from "../base/text.js";
import type { Client, Policy } from "./policy.js";
import { matchesTool } from "./reach.js";

export function clientNamed({ clients = {} }: Policy, name: string): Client | undefined {
  return Object.hasOwn(clients, name) ? clients[name] : undefined;
}

/** It compares with every client's hash in full, so the time that it takes says nothing about any token. */
export function clientWithToken({ clients = {} }: Policy, token: string): (Client & { name: string }) | undefined {
  const given = Buffer.from(sha256(token));
  const [found] = Object.entries(clients).filter(([, { tokenHash }]) => timingSafeEqual(given, Buffer.from(tokenHash)));
  return found && { ...found[1], name: found[0] };
}

export function listsTool({ tools }: Client, tool: string): boolean {
  return matchesTool({ tool: tools, except: [] }, tool);
}
