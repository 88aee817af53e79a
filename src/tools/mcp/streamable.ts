import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { patientFetch } from "../../base/network.js";
import { within } from "../../base/time.js";
import type { McpTransport } from "../settings.js";
import type { Bearer, Fetch } from "./bearer.js";
import { DigitKeeper } from "./digits.js";
import { Shrinker } from "./shrink.js";

const CONNECTION_CLOSED = -32000;

/** The stream on which a server announces changes. Each opening of it is another object. */
type Announcements = { stream: object | null };

function fetchFor(announcements: Announcements, send: Fetch): Fetch {
  return async (url, init) => {
    const response = await send(url, init);
    if (!response.body) return response;
    const isStream = response.headers.get("content-type")?.includes("event-stream");
    const [shrinker, digits] = [new Shrinker(isStream ? "event" : "body"), new DigitKeeper(false)];
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, controller) => controller.enqueue(digits.push(shrinker.push(chunk))),
    });
    // A GET that names its last event may only be resuming the answer to one call.
    const isResuming = new Headers(init?.headers).has("last-event-id");
    if (init?.method === "GET" && response.ok && isStream && !isResuming) announcements.stream = response;
    const ended = (): void => {
      if (announcements.stream === response) announcements.stream = null;
    };
    response.body.pipeTo(writable).then(ended, ended);
    return new Response(readable, response);
  };
}

/** The library follows redirects only within the origin, so the headers go nowhere else. */
export class StreamableTransport extends StreamableHTTPClientTransport {
  readonly announcements: Announcements;

  constructor({ url, headers }: Extract<McpTransport, { url: string }>, bearer?: Bearer) {
    const announcements = { stream: null };
    super(new URL(url), {
      requestInit: { headers },
      fetch: fetchFor(announcements, bearer?.around(patientFetch) ?? patientFetch),
    });
    this.announcements = announcements;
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
