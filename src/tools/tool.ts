export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** What a tool is. Planning, policy and cards need no more than this. */
export interface ToolSpec {
  /** Unique, and legal as a function name for the model. */
  name: string;
  source: string;
  description: string;
  /** A JSON Schema for an object, in a form that the model's API takes. */
  input: JsonObject;
  readOnly: boolean;
  idempotent: boolean;
  /** Which of the plan card's checkboxes covers it. */
  checkbox: "web" | "code" | null;
  /** The groups whose runs may use it; null for everyone. */
  allow: string[] | null;
  /** False when the frozen arguments are read from the world, so a form cannot change them. */
  editable: boolean;
  /** The read-only tool, called with no arguments, that shows the screen this one acts on. */
  screen: string | null;
  timeoutMs: number;
  /** The server at which the requester must have connected their own account, if the tool runs under that. */
  account?: string;
  /** Set if a client runs it, and we only hand over the approved arguments. */
  external?: true;
  /** A hash of all that an approval relies on. When it changes, waiting actions are superseded. */
  definition: string;
}

export interface ToolFile {
  name: string;
  mediaType: string;
  bytes: Buffer;
}

export interface ToolContext {
  scope: string;
  /** The requester's Slack user id. */
  requester: string;
  /** Their email address, if Slack gives one. */
  requesterEmail?: string;
  signal: AbortSignal;
  /** Kept encrypted until the scope closes, and shared by all workers. */
  store: { get(key: string): Promise<string | null>; set(key: string, value: string): Promise<void> };
  /** The whole stored output of this scope's action with that number, if it succeeded. */
  result(number: number): Promise<string | null>;
  /** The scope's files. `read` gives one's content as JSON text, or null if no file has that name. */
  files?: { names(): Promise<string[]>; read(name: string): Promise<string | null> };
}

export interface CallContext extends ToolContext {
  /** The action's id: the same on every send of one action. */
  idempotencyKey: string;
}

export interface ArgumentProblem {
  /** The top-level argument at fault; null when it is the whole. */
  argument: string | null;
  message: string;
}

export type Prepared =
  | {
      ok: true;
      /** Validated, defaulted and safe to store. These are shown, signed and run. */
      args: JsonObject;
      /** Why this call needs a person whatever its tier, if it does. */
      caution?: string;
      /** A picture for the card. */
      picture?: ToolFile;
    }
  | { ok: false; problems: ArgumentProblem[] };

/** A call that a script asks for. Nothing has checked that the tool exists or that the arguments fit it. */
export interface ProposedCall {
  tool: string;
  args: JsonObject;
  why: string | null;
}

export interface ToolResult {
  /** `in_doubt`: the call left, and we cannot know whether it took effect. */
  outcome: "succeeded" | "failed" | "in_doubt";
  /** Only with `failed`: the call provably never left, so sending it later cannot repeat an effect. */
  unsent?: boolean;
  /** At most 1 MB, with secrets removed, and safe to store. */
  text: string;
  /** For the model to look at. */
  images?: ToolFile[];
  /** For the thread. */
  files?: ToolFile[];
  /** PDF, Excel and Word files, for the model and scripts to read. They are not posted, as they may not be for everyone. */
  documents?: ToolFile[];
  /** In the order proposed. It is there only after a success, and is never empty. */
  proposed?: ProposedCall[];
}

/** Neither method throws: a failure is a value. */
export interface Tool {
  spec: ToolSpec;
  /** Changes nothing in the world. */
  prepare(args: unknown, context: ToolContext): Promise<Prepared>;
  /** The signal aborts at the deadline. A result that still comes after it is recorded as late. */
  run(args: JsonObject, context: CallContext): Promise<ToolResult>;
}

/** Where tools come from: a module, an MCP server, or one of the bundled kinds. */
export interface Source {
  name: string;
  /** How many calls one process lets it have at once. */
  concurrency: number;
  /** As last known. */
  tools(): Tool[];
  /** What is wrong with it now, each with its fix. */
  problems(): string[];
  /** True while it lists no tools only because nobody has connected an account yet, which is no fault. */
  awaitsAccount?(): boolean;
  /** The tools that it claims are read-only, and that the configuration does not list as such. */
  hints?(): string[];
  /** Frees what it holds for a scope that has closed. */
  closeScope?(scope: string): Promise<void>;
  close(): Promise<void>;
}

/** The configuration names something that cannot work, so starting would only hide it. */
export class ToolSetupError extends Error {
  override name = "ToolSetupError";
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function refusal(message: string, argument: string | null = null): Prepared {
  return { ok: false, problems: [{ argument, message }] };
}
