import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { within } from "../../base/time.js";
import type { McpTransport } from "../settings.js";
import { Shrinker } from "./shrink.js";

const CONNECTION_CLOSED = -32000;

async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (!response.body) return response;
  const shrinker = new Shrinker(response.headers.get("content-type")?.includes("event-stream") ? "event" : "body");
  const shrink = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, controller) => controller.enqueue(shrinker.push(chunk)),
  });
  return new Response(response.body.pipeThrough(shrink), response);
}

/** The library follows redirects only within the origin, so the headers go nowhere else. */
export class StreamableTransport extends StreamableHTTPClientTransport {
  constructor({ url, headers }: Extract<McpTransport, { url: string }>) {
    super(new URL(url), { requestInit: { headers }, fetch: boundedFetch });
  }

  /** Left alone, a request whose stream broke would wait out its whole time-out. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || !message.method.startsWith("tools/")) return super.send(message, options);
    const error = { code: CONNECTION_CLOSED, message: "the connection closed" };
    // If the answer did come first, the client ignores this second one.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  override async close(): Promise<void> {
    // A courtesy: the server may be gone.
    await within(1000, this.terminateSession()).catch(() => {});
    await super.close();
  }
}
