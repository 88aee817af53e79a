import { cut, storable } from "../base/text.js";
import type { Complaint } from "./complaint.js";
import { type BodyOptions, type Conversation, isImage, type Message, type ModelMessage } from "./dialect.js";
import { isOverflow } from "./failure.js";
import { parseJson, withoutTypeLists } from "./json.js";
import type { FunctionSpec, ModelSettings, Part } from "./model.js";

/** Something that a server turned out not to take. */
export type Quirk =
  | "no images"
  | "not these images"
  | "not this history"
  | "no encrypted reasoning"
  | "no reasoning with tools"
  | "no turn without reasoning"
  | "no long descriptions"
  | "not these schemas"
  | `no format ${string}`
  | `no parameters ${string}`;

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const ABOUT_IMAGES = /image|vision|multi-?modal|content.{0,40}string/i;
const NO_VISION = /not support|only supported|n't support|unknown variant|multi-?modal|content.{0,40}string/i;
const ABOUT_FORMAT = /response[_ ]?(format|schema)|json[_ ]schema|text\.format|structured output|guided|grammar/i;
const ABOUT_HISTORY = /encrypted|reasoning|signature|item with id|arguments|extra inputs|unknown parameter: 'input/i;
const ABOUT_SCHEMAS = /schema|parameters|function.?declaration|grammar/i;
/** Azure's Chat Completions has had this limit. */
const LONGEST_DESCRIPTION = 1024;

/** The others are about one request, and say nothing of the next. */
export function isLasting(quirk: Quirk): boolean {
  return !quirk.startsWith("not th");
}

export function isSchemaRefused(name: string, quirks: ReadonlySet<Quirk>): boolean {
  return quirks.has(`no parameters ${name}`) || quirks.has("not these schemas");
}

function partsOf(message: Message): Part[] {
  return message.role === "user" ? message.parts : message.results.flat();
}

/** OpenAI gives a tool's name. Gemini, Anthropic and Mistral give its place in the list, each in its own way. */
function toolsBlamed(message: string, functions: FunctionSpec[]): FunctionSpec[] {
  const place = message.includes("function_declarations[")
    ? /function_declarations\[(\d+)/g
    : /\btools(?:[.[]|",)(\d+)/g;
  const places = [...message.matchAll(place)].map(([, index]) => Number(index));
  return functions.filter(({ name }, index) => places.includes(index) || message.includes(`for function '${name}'`));
}

/** What might be left out to meet this complaint, likeliest first. Servers share no codes for these, only words. */
function* suspects(complaint: Complaint, sent: Conversation): Generator<Quirk[]> {
  const { status, message } = complaint;
  const hasImages = sent.messages.flatMap(partsOf).some(isImage);
  if (hasImages && status === 413) yield ["not these images"];
  // A complaint of length may list what the request held, and that is not what it refuses.
  if (isOverflow(complaint)) return;

  const hasTools = sent.functions.length > 0;
  if (hasTools && /description.{0,40}too long/i.test(message)) yield ["no long descriptions"];
  const blamed = toolsBlamed(message, sent.functions);
  yield blamed.map(({ name }): Quirk => `no parameters ${name}`);
  if (hasImages && ABOUT_IMAGES.test(message)) yield [NO_VISION.test(message) ? "no images" : "not these images"];
  if (sent.format && ABOUT_FORMAT.test(message)) yield [`no format ${sent.format.name}`];
  if (/encrypted.content.{0,30}not supported|\binclude\b.{0,30}(support|unknown)/i.test(message)) {
    yield ["no encrypted reasoning"];
  }
  if (hasTools && /tools.{0,80}reasoning.effort|reasoning.effort.{0,80}tools/i.test(message)) {
    yield ["no reasoning with tools"];
  }
  if (message.includes("reasoning_content") && /missing|passed back|required/i.test(message)) {
    yield ["no turn without reasoning"];
  }
  if (sent.messages.some((each) => each.role === "model" && each.items) && ABOUT_HISTORY.test(message)) {
    yield ["not this history"];
  }
  if (hasTools && blamed.length === 0 && ABOUT_SCHEMAS.test(message)) yield ["not these schemas"];
}

/** What to leave out next, of all that has not been `tried`. Empty if nothing would help. */
export function suspectedQuirks(complaint: Complaint, sent: Conversation, tried: ReadonlySet<Quirk>): Quirk[] {
  // llama.cpp reports what it lacks with status 500, and some gateways with 404.
  const lacks = [404, 500, 501].includes(complaint.status) && /support|schema conversion/i.test(complaint.message);
  if (![400, 413, 415, 422].includes(complaint.status) && !lacks) return [];
  const untried = [...suspects(complaint, sent)].map((quirks) => quirks.filter((quirk) => !tried.has(quirk)));
  return untried.find((quirks) => quirks.length > 0) ?? [];
}

export function formatPrompt({ name, schema }: NonNullable<Conversation["format"]>): string {
  return `Answer with one JSON object and nothing else. It must fit the JSON Schema "${name}":\n${JSON.stringify(schema)}`;
}

function adaptPart(part: Part, quirks: Set<Quirk>): Part {
  if (!isImage(part)) return { type: "text", text: storable(part.text) };
  const seen = IMAGE_TYPES.includes(part.mediaType) && !quirks.has("no images") && !quirks.has("not these images");
  return seen ? part : { type: "text", text: "[An image is left out here: this model cannot be shown it.]" };
}

function rebuilt(message: ModelMessage, place: number): ModelMessage {
  const calls = message.calls.map((call, index) => ({
    name: call.name,
    // The server's own id would tie the call to the reasoning that is being dropped.
    id: `r${String(place * 10_000 + index).padStart(8, "0")}`,
    // Some servers parse past arguments. A call with broken ones never ran, and its result says why.
    arguments: parseJson(call.arguments) ? call.arguments : "{}",
  }));
  return { ...message, calls, items: null };
}

function adaptMessage(message: Message, place: number, quirks: Set<Quirk>): Message {
  const adaptParts = (parts: Part[]): Part[] => parts.map((part) => adaptPart(part, quirks));
  if (message.role === "user") return { ...message, parts: adaptParts(message.parts) };
  const turn = quirks.has("not this history") ? rebuilt(message, place) : message;
  return { ...turn, results: turn.results.map(adaptParts) };
}

/** Arguments are validated against the real schema later, so the model loses only the API's help. */
function adaptFunction(spec: FunctionSpec, quirks: Set<Quirk>): FunctionSpec {
  const isRefused = isSchemaRefused(spec.name, quirks);
  const schema = isRefused ? `\nIts arguments must fit this JSON Schema: ${JSON.stringify(spec.input)}` : "";
  const description = storable(spec.description) + schema;
  const input = isRefused
    ? { type: "object", properties: {}, additionalProperties: true }
    : withoutTypeLists(spec.input);
  if (!quirks.has("no long descriptions") || description.length <= LONGEST_DESCRIPTION) {
    return { name: spec.name, description, input };
  }
  // The schema's own description has no limit, so the model still gets every word.
  return { name: spec.name, description: cut(description, LONGEST_DESCRIPTION), input: { ...input, description } };
}

export function adaptConversation(conversation: Conversation, quirks: Set<Quirk>): Conversation {
  const { system, format, title } = conversation;
  const byPrompt = format !== null && quirks.has(`no format ${format.name}`);
  return {
    system: storable(byPrompt ? `${system}\n\n${formatPrompt(format)}` : system),
    messages: conversation.messages.map((message, place) => adaptMessage(message, place, quirks)),
    title: title === null ? null : storable(title),
    functions: conversation.functions.map((spec) => adaptFunction(spec, quirks)),
    format: format && !byPrompt ? { ...format, schema: withoutTypeLists(format.schema) } : null,
  };
}

export function adaptOptions(settings: ModelSettings, sent: Conversation, quirks: Set<Quirk>): BodyOptions {
  const unreasoned = sent.functions.length > 0 && quirks.has("no reasoning with tools");
  return {
    ...settings,
    reasoningEffort: unreasoned ? "none" : settings.reasoningEffort,
    encryptedReasoning: !quirks.has("no encrypted reasoning"),
    blankReasoning: quirks.has("no turn without reasoning"),
  };
}
