import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Delivery } from "./delivery.js";
import { isPicture } from "./files.js";
import type { Gestures } from "./gestures.js";
import { HttpError, readJson, sendJson } from "./http.js";
import { BOT } from "./identity.js";
import { actFor, screenOf, visitor } from "./page-requests.js";
import type { Screen } from "./page/shapes.js";
import type { Workspace } from "./workspace.js";

// The same folder whether this file runs from src/playground or dist/playground.
const BUILT_PAGE = new URL("../../dist/playground/page/", import.meta.url);
const ASSET_TYPES: Record<string, string> = {
  html: "text/html",
  css: "text/css",
  js: "text/javascript",
  svg: "image/svg+xml",
};
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
  "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const GATHER_MS = 20;

async function sendAsset(response: ServerResponse, name: string): Promise<void> {
  const type = ASSET_TYPES[/^[\w-]+\.(html|css|js|svg)$/.exec(name)?.[1] ?? ""];
  const content = type && (await readFile(new URL(name, BUILT_PAGE)).catch(() => undefined));
  if (!content)
    throw new HttpError(404, name === "index.html" ? "The page is not built. Run `npm run build`." : "Not found.");
  response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(content);
}

/** The web page: its files, a stream of what one person sees, and what they do. */
export class PageServer {
  readonly #workspace: Workspace;
  readonly #gestures: Gestures;
  readonly #delivery: Delivery;
  readonly #guide: Pick<Screen, "scripted" | "examples" | "clientLine">;
  readonly #streams = new Set<ServerResponse>();
  #closed = false;

  constructor(
    workspace: Workspace,
    gestures: Gestures,
    delivery: Delivery,
    guide: Pick<Screen, "scripted" | "examples" | "clientLine">,
  ) {
    this.#workspace = workspace;
    this.#gestures = gestures;
    this.#delivery = delivery;
    this.#guide = guide;
  }

  async serve(request: IncomingMessage, response: ServerResponse, { pathname, searchParams }: URL): Promise<void> {
    if (this.#closed) throw new HttpError(503, "The playground is stopping.");
    response.setHeader("content-security-policy", POLICY);
    response.setHeader("referrer-policy", "same-origin");
    response.setHeader("cache-control", "no-cache");
    const me = (): string => visitor(this.#workspace, searchParams.get("as")).id;

    if (pathname === "/playground/act" && request.method === "POST") {
      // A form on another site cannot send this type without asking first.
      if (request.headers["content-type"] !== "application/json") throw new HttpError(415, "Send application/json.");
      return sendJson(response, 200, await actFor(this.#workspace, this.#gestures, me(), await readJson(request)));
    }
    if (request.method !== "GET" && request.method !== "HEAD") throw new HttpError(405, "Method not allowed.");
    if (pathname === "/" || pathname.startsWith("/archives/")) return sendAsset(response, "index.html");
    if (pathname === "/playground/screen") return this.#stream(response, me());
    if (pathname.startsWith("/playground/files/")) return this.#sendFile(response, pathname.split("/")[3] ?? "");
    return sendAsset(response, pathname.replace("/playground/", ""));
  }

  /** Ends the streams, which would keep the server that they came through from closing. */
  close(): void {
    this.#closed = true;
    for (const stream of this.#streams) stream.destroy();
  }

  // Each event is the whole screen, so a page that missed some, or outlived a restart, needs no catching up.
  #stream(response: ServerResponse, me: string): void {
    let sent = "";
    let timer: NodeJS.Timeout | undefined;
    const send = (): void => {
      timer = undefined;
      if (response.writableNeedDrain) return;
      const extras = { ...this.#guide, bot: BOT, botConnected: this.#delivery.connected };
      const screen = JSON.stringify({ ...screenOf(this.#workspace, me), ...extras } satisfies Screen);
      if (screen !== sent) response.write(`data: ${screen}\n\n`);
      sent = screen;
    };
    const sendSoon = (): void => void (timer ??= setTimeout(send, GATHER_MS));
    const stop = this.#workspace.onChange(sendSoon);
    this.#streams.add(response);
    response.on("drain", sendSoon).on("close", () => {
      stop();
      clearTimeout(timer);
      this.#streams.delete(response);
    });
    response.writeHead(200, { "content-type": "text/event-stream" });
    send();
  }

  // Only plain pictures are shown in place: a page or SVG served from here could act as anyone.
  #sendFile(response: ServerResponse, id: string): void {
    const file = this.#workspace.files.get(id);
    if (!file) throw new HttpError(404, "There is no such file.");
    const name = Buffer.from(file.name).toString("hex").replace(/../g, "%$&");
    response.writeHead(200, {
      "content-type": isPicture(file) ? file.mimetype : "application/octet-stream",
      "content-disposition": `${isPicture(file) ? "inline" : "attachment"}; filename*=UTF-8''${name}`,
      "content-security-policy": "sandbox",
    });
    response.end(this.#workspace.files.content(id));
  }
}
