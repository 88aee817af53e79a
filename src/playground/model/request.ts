import { z } from "zod";

export type JsonObject = Record<string, unknown>;

/** A request to the model, whichever API it came through. */
export interface ModelRequest {
  /** The schema's name ("plan", "review", "reply"), or "step" when there is none. */
  kind: "plan" | "review" | "reply" | "step" | (string & {});
  api: "chat" | "responses";
  system: string;
  /** All but the system text, in order. */
  text: string;
  /** For a step, the last line of the last user message. */
  title: string;
  /** How many turns with calls came before. */
  turn: number;
  /** The results of those calls, in the order of the calls. */
  results: string[];
  /** The names of the functions on offer. */
  functions: string[];
  /** Data URLs. */
  images: string[];
  body: JsonObject;
  url: string;
  headers: Record<string, string | string[] | undefined>;
  /** Becomes true if the client hangs up before it is answered. */
  abandoned: boolean;
}

/** A message, with the calls that it makes or the call that it answers. */
export interface Entry {
  role: string;
  text: string;
  images: string[];
  calls: { id: string; name: string }[];
  answers: string | null;
}

export interface NamedSchema {
  name: string;
  schema?: JsonObject | null | undefined;
  strict?: boolean | null | undefined;
}

/** What the two APIs have in common. */
export interface Transcript {
  entries: Entry[];
  functions: NamedSchema[];
  format: NamedSchema | null;
}

/** A request that OpenAI would answer with 400. */
export class Refusal extends Error {}

export const jsonObject = z.record(z.string(), z.unknown());

export function parseOrRefuse<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new Refusal(
    parsed.error.issues.map(({ path, message }) => `Invalid '${path.join(".")}': ${message}`).join("; "),
  );
}

export function describe(
  { entries, functions, format }: Transcript,
  wire: Pick<ModelRequest, "api" | "body" | "url" | "headers">,
): ModelRequest {
  const isSystem = ({ role }: Entry): boolean => role === "system" || role === "developer";
  const join = (some: Entry[]): string => some.flatMap((entry) => entry.text || []).join("\n");
  const system = join(entries.filter(isSystem));
  const results = new Map(entries.map((entry) => [entry.answers, entry.text]));
  // A client that was refused a schema names it in the prompt instead.
  const kind = format?.name ?? /^Answer with one JSON object.* JSON Schema "([\w-]+)":$/m.exec(system)?.[1] ?? "step";
  return {
    ...wire,
    kind,
    system,
    text: join(entries.filter((entry) => !isSystem(entry))),
    title:
      kind === "step"
        ? (entries
            .findLast(({ role }) => role === "user")
            ?.text.split("\n")
            .at(-1) ?? "")
        : "",
    turn: entries.filter((entry) => entry.calls.length > 0).length,
    results: entries.flatMap((entry) => entry.calls).map((call) => results.get(call.id) ?? ""),
    functions: functions.map(({ name }) => name),
    images: entries.flatMap((entry) => entry.images),
    abandoned: false,
  };
}
