import { existsSync } from "node:fs";
import { parse } from "node:path";
import { pathToFileURL } from "node:url";
import { within } from "../../base/time.js";
import { messageOf } from "../errors.js";
import type { ModuleSettings } from "../settings.js";
import { isObject, type Source, ToolSetupError } from "../tool.js";
import type { ToolDefinition } from "./define.js";
import { defineSource } from "./source.js";

const LOAD_SECONDS = 30;

/** Loose on purpose: a tool that lacks a key should be reported, and not passed over. */
function looksLikeTool(value: unknown): value is ToolDefinition {
  return isObject(value) && "input" in value && ("run" in value || "name" in value);
}

async function load(path: string): Promise<ToolDefinition[]> {
  if (!existsSync(path)) throw new Error("there is no such file.");
  const loading = import(pathToFileURL(path).href) as Promise<Record<string, unknown>>;
  const exported = await within(LOAD_SECONDS * 1000, loading);
  if (!exported) throw new Error(`it was still loading after ${LOAD_SECONDS} seconds.`);
  // CommonJS puts all its exports under `default`.
  const inner = isObject(exported.default) ? Object.values<unknown>(exported.default) : [];
  const tools = new Set([...Object.values(exported), ...inner].flat().filter(looksLikeTool));
  if (tools.size === 0) throw new Error("it exports no tools. Export what defineTool returns.");
  return [...tools];
}

export async function openModule({ path, ...settings }: ModuleSettings): Promise<Source> {
  try {
    return defineSource(parse(path).name, await load(path), settings);
  } catch (error) {
    const cause = messageOf(error);
    const fix = cause.includes("package 'countersign'") ? " Install countersign in that folder or one above it." : "";
    throw new ToolSetupError(`The module ${path} cannot be loaded: ${cause}${fix}`);
  }
}
