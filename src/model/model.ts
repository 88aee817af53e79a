import type { ZodType } from "zod";

export interface ModelSettings {
  provider: "openai" | "azure" | "ark" | "compatible";
  api: "chat" | "responses";
  apiKey: string;
  /** Null for the provider's own. */
  baseUrl: string | null;
  /** On Azure, the deployment's name. */
  model: string;
  azureApiVersion: string | null;
  timeoutMs: number;
  maxOutputTokens: number | null;
  /** What Chat Completions calls the cap on this server. */
  maxTokensField: "max_completion_tokens" | "max_tokens";
  temperature: number | null;
  reasoningEffort: string | null;
  /** False for a model that takes no pictures. */
  images: boolean;
  /** A step's history is trimmed, by whole turns, to about this many characters. */
  historyCharacters: number;
}

export type Part = { type: "text"; text: string } | { type: "image"; mediaType: string; bytes: Buffer };

export interface Usage {
  input: number;
  output: number;
}

export interface StructuredRequest<T> {
  name: string;
  schema: ZodType<T>;
  system: string;
  parts: Part[];
  /** What is wrong with a value that fits the schema, if anything. It goes back to the model. */
  check?: (value: T) => string | null;
  signal: AbortSignal;
}

export interface FunctionSpec {
  name: string;
  description: string;
  input: Record<string, unknown>;
}

export interface PastTurn {
  /** As `Turn.raw` gave it. */
  raw: string;
  /** One for each of its calls, in their order. */
  results: Part[][];
  /** What joined the context after this turn. It is kept even if the turn is trimmed away. */
  news?: Part[];
}

export interface TurnRequest {
  system: string;
  /** The start of the first user message. */
  context: Part[];
  /** Sent as the last line of the last user message. */
  title: string;
  functions: FunctionSpec[];
  history: PastTurn[];
  signal: AbortSignal;
}

export interface Turn {
  text: string;
  /** `arguments` is as the model wrote it, and may not be JSON. */
  calls: { name: string; arguments: string }[];
  /** The model's own output as JSON text, safe to store, to be replayed untouched. */
  raw: string;
  usage: Usage;
  /** The functions whose schema the server refuses. They were offered with it in their description instead. */
  refusedSchemas: string[];
}

/** Both methods ask again once after invalid output, and then throw `ModelError`. */
export interface Model {
  structured<T>(request: StructuredRequest<T>): Promise<{ value: T; usage: Usage }>;
  turn(request: TurnRequest): Promise<Turn>;
}

/** Its message is plain words for a person in Slack, and holds no secret. */
export class ModelError extends Error {
  /** True for an outage that may pass: a rate limit, a 5xx, the network, a time-out or output that broke off. */
  readonly retryable: boolean;
  /** The provider's hint, up to an hour. It may be far shorter than the limit lasts, so use it as the least wait. */
  readonly retryAfterMs: number | null;
  /** Spent on the attempts that failed. */
  readonly usage: Usage;

  constructor(message: string, details: { retryable: boolean; retryAfterMs?: number | null; usage?: Usage }) {
    super(message);
    this.name = "ModelError";
    this.retryable = details.retryable;
    this.retryAfterMs = details.retryAfterMs ?? null;
    this.usage = details.usage ?? { input: 0, output: 0 };
  }
}
