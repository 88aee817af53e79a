import { storable } from "../base/text.js";
import { type BodyOptions, type Conversation, isImage, type Message, type ModelMessage } from "./dialect.js";
import type { Complaint } from "./failure.js";
import { parseJson } from "./json.js";
import type { FunctionSpec, ModelSettings, Part } from "./model.js";

/** Something that a server turned out not to take. */
export type Quirk =
  | "no images"
  | "not these images"
  | "not this history"
  | "no encrypted reasoning"
  | "no reasoning with tools"
  | "no turn without reasoning"
  | `no format ${string}`
  | `no parameters ${string}`;

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const ABOUT_IMAGES = /image|vision|multi-?modal|content.{0,40}string/i;
const NO_VISION = /not support|only supported|n't support|unknown variant|multi-?modal|content.{0,40}string/i;
const ABOUT_FORMAT = /response[_ ]format|json[_ ]schema|text\.format|structured output|guided|grammar/i;
const ABOUT_HISTORY = /encrypted|reasoning|signature|item with id|arguments|extra inputs|unknown parameter: 'input/i;

/** The others are about one request, and say nothing of the next. */
export function isLasting(quirk: Quirk): boolean {
  return quirk !== "not these images" && quirk !== "not this history";
}

function partsOf(message: Message): Part[] {
  return message.role === "user" ? message.parts : message.results.flat();
}

/** What might be left out to meet this complaint, likeliest first. Servers share no codes for these, only words. */
export function suspectedQuirks({ status, message }: Complaint, sent: Conversation): Quirk[] {
  // llama.cpp reports what it lacks with status 500, and some gateways with 404.
  const lacks = [404, 500, 501].includes(status) && /support/i.test(message);
  if (![400, 413, 415, 422].includes(status) && !lacks) return [];

  const quirks: Quirk[] = [];
  const refused = sent.functions.find(({ name }) => message.includes(`schema for function '${name}'`));
  if (refused) quirks.push(`no parameters ${refused.name}`);
  if (sent.messages.flatMap(partsOf).some(isImage) && (status === 413 || ABOUT_IMAGES.test(message))) {
    quirks.push(NO_VISION.test(message) ? "no images" : "not these images");
  }
  if (sent.format && ABOUT_FORMAT.test(message)) quirks.push(`no format ${sent.format.name}`);
  if (/encrypted.content.{0,30}not supported|\binclude\b.{0,30}(support|unknown)/i.test(message)) {
    quirks.push("no encrypted reasoning");
  }
  if (sent.functions.length > 0 && /tools.{0,80}reasoning.effort|reasoning.effort.{0,80}tools/i.test(message)) {
    quirks.push("no reasoning with tools");
  }
  const turns = sent.messages.filter((each) => each.role === "model");
  if (turns.some((turn) => !turn.items) && message.includes("reasoning_content")) {
    quirks.push("no turn without reasoning");
  }
  if (turns.some((turn) => turn.items) && ABOUT_HISTORY.test(message)) quirks.push("not this history");
  return quirks;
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
  const blank = quirks.has("no turn without reasoning") ? [{ content: turn.text, reasoning_content: "" }] : null;
  return { ...turn, items: turn.items ?? blank, results: turn.results.map(adaptParts) };
}

/** Arguments are validated against the real schema later, so the model loses only the API's help. */
function adaptFunction(spec: FunctionSpec, quirks: Set<Quirk>): FunctionSpec {
  const description = storable(spec.description);
  if (!quirks.has(`no parameters ${spec.name}`)) return { ...spec, description };
  return {
    name: spec.name,
    description: `${description}\nIts arguments must fit this JSON Schema: ${JSON.stringify(spec.input)}`,
    input: { type: "object", properties: {}, additionalProperties: true },
  };
}

export function adaptConversation(conversation: Conversation, quirks: Set<Quirk>): Conversation {
  const { system, format, title } = conversation;
  const byPrompt = format !== null && quirks.has(`no format ${format.name}`);
  return {
    system: storable(byPrompt ? `${system}\n\n${formatPrompt(format)}` : system),
    messages: conversation.messages.map((message, place) => adaptMessage(message, place, quirks)),
    title: title === null ? null : storable(title),
    functions: conversation.functions.map((spec) => adaptFunction(spec, quirks)),
    format: byPrompt ? null : format,
  };
}

export function adaptOptions(settings: ModelSettings, sent: Conversation, quirks: Set<Quirk>): BodyOptions {
  const unreasoned = sent.functions.length > 0 && quirks.has("no reasoning with tools");
  return {
    ...settings,
    reasoningEffort: unreasoned ? "none" : settings.reasoningEffort,
    encryptedReasoning: !quirks.has("no encrypted reasoning"),
  };
}
