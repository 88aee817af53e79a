import {
  Client,
  ProtocolError,
  SdkHttpError,
  type Tool,
  UnsupportedProtocolVersionError,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import type { Hide } from "../secrets.js";
import type { McpSettings } from "../settings.js";
import type { JsonObject } from "../tool.js";
import { type Bearer, noTokenIn } from "./bearer.js";
import { NotSent, StdioTransport } from "./stdio.js";
import { StreamableTransport } from "./streamable.js";
import { type Trouble, troubleOf } from "./trouble.js";

/** `npx` may have to download the server first. */
const CONNECT_MS = 60_000;
const LIST_MS = 30_000;
const MOST_PAGES = 1000;
const MOST_TOOLS = 5000;
const LONGEST_TIMER = 2 ** 31 - 1;

// The library's schemas would refuse a whole list for one odd tool, and a whole result for one odd part.
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const resultSchema = z.looseObject({});

export interface SessionEvents {
  /** The list of tools may have changed, or the server may be gone. */
  stale: () => void;
  closed: () => void;
}

export interface Request {
  params: { name: string; arguments: JsonObject; _meta: JsonObject };
  /** The tool's input schema, as the server listed it. */
  schema: JsonObject;
  /** A local server gets none. */
  headers: Record<string, string>;
  signal: AbortSignal;
}

/** One connection, from its handshake to its end. */
export class Session {
  private readonly client: Client;
  private transport: StdioTransport | StreamableTransport | undefined;
  private readonly calls = new Set<Promise<unknown>>();
  /** The channel for announcements that was open when the last list was asked for. */
  private listedOn: object | null = null;

  constructor(
    private readonly settings: McpSettings,
    private readonly hide: Hide,
    { stale, closed }: SessionEvents,
    private readonly bearer?: Bearer,
  ) {
    this.client = new Client(
      { name: "countersign", version: "1" },
      {
        // The library would otherwise send a call again by itself when a server asks for more input.
        inputRequired: { autoFulfill: false },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: stale } },
        ...(settings.negotiate && { versionNegotiation: { mode: "auto" } }),
      },
    );
    this.client.onclose = closed;
    this.client.onerror = ({ message }): void => {
      if (/^SSE stream disconnected|^Maximum reconnection/.test(message)) stale();
    };
  }

  async open(): Promise<void> {
    const { transport } = this.settings;
    this.transport =
      "url" in transport ? new StreamableTransport(transport, this.bearer) : new StdioTransport(transport, this.hide);
    await this.client.connect(this.transport, { timeout: CONNECT_MS });
  }

  private get channel(): object | null {
    if (!this.client.getServerCapabilities()?.tools?.listChanged) return null;
    return this.transport instanceof StreamableTransport ? this.transport.announcements.stream : this;
  }

  /** Whether we would have heard of any change since the last list. Many hosted servers have no stream to say it on. */
  get announcesChanges(): boolean {
    return this.listedOn !== null && this.listedOn === this.channel;
  }

  async list(): Promise<unknown[]> {
    const { channel } = this;
    let tools: unknown[] = [];
    let cursor: string | null | undefined;
    const [cursors, earlier] = [new Set<string>(), new Set<string>()];
    while (cursors.size < MOST_PAGES) {
      const request = { method: "tools/list", params: cursor ? { cursor } : {} };
      const page = await this.client.request(request, pageSchema, { timeout: LIST_MS });
      // A server that ignores the cursor sends a page again, and tools that were listed twice would both be withheld.
      tools = tools.concat(page.tools.filter((tool) => !earlier.has(JSON.stringify(tool))));
      if (tools.length > MOST_TOOLS) break;
      cursor = page.nextCursor;
      if (!cursor || cursors.has(cursor)) {
        this.listedOn = channel;
        return tools;
      }
      cursors.add(cursor);
      for (const tool of page.tools) earlier.add(JSON.stringify(tool));
    }
    throw new Error(`its list is over the limit of ${MOST_TOOLS} tools or ${MOST_PAGES} pages`);
  }

  async call({ params, schema, headers, signal }: Request): Promise<Record<string, unknown>> {
    if (!this.client.transport) throw new NotSent("the connection has closed");
    const options = { signal, headers, timeout: LONGEST_TIMER };
    // The newer protocol wants marked arguments repeated as headers. Only `callTool` sends those, at the price of
    // its stricter reading of the result. Given the definition, it never sends a call a second time.
    const isMirrored = this.client.getProtocolEra() === "modern" && JSON.stringify(schema).includes('"x-mcp-header"');
    const toolDefinition = { name: params.name, inputSchema: schema as Tool["inputSchema"] };
    const call = isMirrored
      ? this.client.callTool(params, { ...options, toolDefinition })
      : this.client.request({ method: "tools/call", params }, resultSchema, options);
    this.calls.add(call);
    return call.finally(() => this.calls.delete(call));
  }

  /** The protocol says 404, and many servers say 400. Either way the request was not looked at. */
  expired(error: unknown): boolean {
    if (!(this.transport instanceof StreamableTransport) || !this.transport.sessionId) return false;
    if (!(error instanceof SdkHttpError)) return false;
    return error.status === 404 || (error.status === 400 && /session|not initialized/i.test(error.message));
  }

  explain(error: unknown): Trouble {
    const noToken = noTokenIn(error);
    if (noToken) return noToken.trouble;
    if (error instanceof UnsupportedProtocolVersionError && !this.settings.negotiate)
      return { cause: "it needs a newer protocol", fix: "Set negotiate: true." };
    // The server has said why, which tells more than how it then ended.
    if (error instanceof ProtocolError) return { cause: error.message, fix: null };
    const ending = this.transport instanceof StdioTransport && this.transport.ending;
    return ending ? { cause: ending, fix: null } : troubleOf(error, this.hide, this.settings.oauth?.account);
  }

  /** Calls that are under way may still be answered. */
  async retire(): Promise<void> {
    await Promise.allSettled(this.calls);
    await this.close();
  }

  async close(): Promise<void> {
    await this.transport?.close();
  }
}
