import type { IncomingMessage, ServerResponse } from "node:http";
import { z } from "zod";
import { dmOf } from "../directory.js";
import { readBody, readJson, sendJson } from "../http.js";
import { APP_TOKEN, BOT_TOKEN } from "../identity.js";
import type { Payload } from "../payloads.js";
import type { Sockets } from "../sockets.js";
import type { Workspace } from "../workspace.js";
import { chatMethods, respond } from "./chat.js";
import { checkMethods } from "./checks.js";
import { conversationMethods } from "./conversations.js";
import { Faults } from "./faults.js";
import { fileMethods, receiveUpload, sendDownload } from "./files.js";
import { ApiError, refuse, type Method } from "./method.js";
import { RateLimits } from "./rate-limits.js";
import { userMethods } from "./users.js";
import { viewMethods } from "./views.js";

export interface ApiCall {
  method: string;
  /** With blocks, metadata, view and files parsed. */
  args: Payload;
  at: number;
  /** "ok", Slack's error code, "ratelimited", "http_500", "dropped", or "pending" while it hangs. */
  outcome: string;
  /** Slack's explanation of a refusal, such as which block is too long. */
  details?: unknown;
}

const CONNECT = "apps.connections.open";
const object = z.record(z.string(), z.unknown()).catch({});

async function readArgs(request: IncomingMessage, url: URL): Promise<Payload> {
  const body = request.headers["content-type"]?.startsWith("application/json")
    ? object.parse(await readJson(request))
    : Object.fromEntries(new URLSearchParams((await readBody(request)).toString()));
  const args: Payload = { ...Object.fromEntries(url.searchParams), ...body };
  for (const name of ["blocks", "metadata", "view", "files"]) {
    try {
      if (typeof args[name] === "string") args[name] = JSON.parse(args[name]);
    } catch {
      // Left as text, for the method to refuse in its own words.
    }
  }
  return args;
}

function answer(run: () => Payload): Payload {
  try {
    return { ok: true, ...run() };
  } catch (error) {
    if (error instanceof ApiError) return error.body;
    throw error;
  }
}

/** Slack's Web API, with its upload, download and response addresses. */
export class WebApi {
  readonly calls: ApiCall[] = [];
  readonly faults = new Faults();
  readonly rateLimits = new RateLimits();
  readonly #workspace: Workspace;
  readonly #methods: Map<string, Method>;
  readonly #keepLog: boolean;

  constructor(workspace: Workspace, sockets: Sockets, keepLog: boolean) {
    this.#workspace = workspace;
    this.#keepLog = keepLog;
    const all = { ...chatMethods, ...conversationMethods, ...userMethods, ...viewMethods, ...fileMethods };
    this.#methods = new Map(Object.entries({ ...all, ...checkMethods }));
    this.#methods.set(CONNECT, ({ origin }) => ({ url: origin.replace("http", "ws") + sockets.newLink() }));
  }

  /** False if the address is none of the API's. */
  async serve(request: IncomingMessage, response: ServerResponse, url: URL): Promise<boolean> {
    const workspace = this.#workspace;
    const [, area, name = "", ts, user] = url.pathname.split("/");
    if (area === "api") await this.#call(name, request, response, await readArgs(request, url));
    else if (area === "upload") response.end(await receiveUpload(workspace, name, request));
    else if (area === "files-pri" || area === "files-origin") sendDownload(workspace, name, request, response);
    else if (area === "respond") {
      const args = { ...(await readArgs(request, url)), channel: name, ts, user };
      const body = answer(() => respond(workspace, args));
      sendJson(response, body.ok ? 200 : 400, body);
    } else return false;
    workspace.changed();
    return true;
  }

  async #call(method: string, request: IncomingMessage, response: ServerResponse, given: Payload): Promise<void> {
    const { token: inBody, ...args } = given;
    const call: ApiCall = { method, args, at: Date.now(), outcome: "pending" };
    if (this.#keepLog) this.calls.push(call);
    let fault = this.faults.strike(method, args);
    while (fault?.kind === "hang") {
      this.#workspace.changed();
      await fault.cleared;
      fault = this.faults.strike(method, args);
    }

    const wait = fault?.kind === 429 ? fault.retryAfter : this.rateLimits.secondsToWait(method, this.#channelOf(args));
    if (fault?.kind === 429 || wait > 0) {
      call.outcome = "ratelimited";
      return sendJson(response.setHeader("retry-after", wait), 429, { ok: false, error: "ratelimited" });
    }
    if (fault?.kind === 500) {
      call.outcome = "http_500";
      return void response.writeHead(500).end("Server Error");
    }

    const token = request.headers.authorization?.replace(/^Bearer /, "") ?? inBody;
    const forced = typeof fault?.kind === "object" ? fault.kind : undefined;
    const body = answer(() => {
      const result = !forced || forced.applied ? this.#run(method, token, args) : {};
      return forced ? refuse(forced.error) : result;
    });
    call.outcome = typeof body.error === "string" ? body.error : "ok";
    if (!body.ok) call.details = body.response_metadata ?? body.needed;
    if (fault?.kind === "drop-reply") {
      call.outcome = "dropped";
      return void response.destroy();
    }
    if (token === BOT_TOKEN) response.setHeader("x-oauth-scopes", this.#workspace.scopes.join(","));
    sendJson(response, 200, body);
  }

  #run(name: string, token: unknown, args: Payload): Payload {
    const run = this.#methods.get(name) ?? refuse("unknown_method");
    if (!token) refuse("not_authed");
    if (token !== BOT_TOKEN && token !== APP_TOKEN) refuse("invalid_auth");
    if ((token === APP_TOKEN) !== (name === CONNECT)) refuse("not_allowed_token_type");
    return run(this.#workspace, args);
  }

  #channelOf({ channel }: Payload): string {
    if (typeof channel !== "string") return "";
    return channel.startsWith("U") ? dmOf(channel) : (this.#workspace.directory.findChannel(channel)?.id ?? channel);
  }
}
