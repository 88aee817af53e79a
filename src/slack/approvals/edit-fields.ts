import { z } from "zod";
import { parseTypedJson } from "../../base/typed-json.js";
import type { Json, JsonObject } from "../../tools/tool.js";
import { ENTITY, line } from "../cards/blocks.js";
import { visible } from "./payload.js";

const INPUT_CHARACTERS = 3000;
const MOST_FIELDS = 90;

/** One argument in the edit form. */
export interface Field {
  name: string;
  /** Its block's id. */
  id: string;
  kind: "menu" | "date" | "number" | "integer" | "checkbox" | "text" | "json" | "fixed";
  value: Json | undefined;
  required: boolean;
  choices: Json[];
  description: string | null;
}

const property = z
  .object({
    type: z.unknown(),
    format: z.unknown(),
    enum: z.array(z.json()).nullish(),
    description: z.string().nullish(),
  })
  .partial()
  .catch({});
const objectSchema = z.object({
  properties: z.record(z.string(), z.unknown()).catch({}),
  required: z.array(z.string()).catch([]),
});

/** What an input might not hand back as it got it: Slack reads entities, and writes emoji by name. */
const UNSAFE = new RegExp(String.raw`${ENTITY.source}|\p{Emoji_Presentation}`, "gu");

/** JSON in which nothing is invisible, and which reads back the same. */
export function editableJson(value: Json): string {
  const escape = (character: string): string =>
    character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const indented = JSON.stringify(value, null, 2);
  return visible(indented.length <= INPUT_CHARACTERS ? indented : JSON.stringify(value), escape).replace(
    UNSAFE,
    escape,
  );
}

/** Whether an input or label holds this faithfully. Slack trims it, and hidden characters would stay hidden. */
function isPlain(text: string): boolean {
  return text !== "" && text === text.trim() && visible(text) === text && text.search(UNSAFE) < 0;
}

export function labelOf(choice: Json): string {
  return typeof choice === "string" ? choice : JSON.stringify(choice);
}

function isMenu(choices: Json[]): boolean {
  const labels = new Set(choices.map(labelOf).filter((label) => isPlain(label) && label === line(label, 70)));
  return choices.length > 0 && choices.length <= 100 && labels.size === choices.length;
}

function kindOf(schema: z.infer<typeof property>, value: Json | undefined): Field["kind"] {
  const is = (type: string): boolean => (value === undefined ? schema.type === type : typeof value === type);
  const choices = schema.enum ?? [];
  if (isMenu(choices) && (value === undefined || choices.includes(value))) return "menu";
  if (is("boolean")) return "checkbox";
  if (schema.type === "integer" && (value === undefined || Number.isSafeInteger(value))) return "integer";
  if (is("number") && !JSON.stringify(value ?? 0).includes("e")) return "number";
  if (is("string") && schema.format === "date" && (value === undefined || z.iso.date().safeParse(value).success))
    return "date";
  if (is("string") && (typeof value !== "string" || isPlain(value)))
    return typeof value === "string" && value.length > INPUT_CHARACTERS ? "fixed" : "text";
  return value !== undefined && editableJson(value).length > INPUT_CHARACTERS ? "fixed" : "json";
}

/** The form for a call: the tool's arguments in its own order, then any others that the call has. */
export function fieldsOf(input: JsonObject, args: JsonObject): Field[] {
  const { properties, required } = objectSchema.parse(input);
  const values = new Map(Object.entries(args));
  const names = [...new Set([...Object.keys(properties), ...values.keys()])];
  return (names.length > MOST_FIELDS ? [...values.keys()] : names).slice(0, MOST_FIELDS).map((name, index) => {
    const schema = property.parse(Object.hasOwn(properties, name) ? properties[name] : {});
    const value = values.get(name);
    const kind = kindOf(schema, value);
    return {
      name,
      id: `argument ${index}`,
      kind,
      value,
      required: required.includes(name),
      choices: schema.enum ?? [],
      description: schema.description ?? null,
    };
  });
}

/** Whether the form shows every argument in full. */
export function showsAll(fields: Field[], args: JsonObject): boolean {
  const shown = fields.filter(({ name, kind }) => kind !== "fixed" && isPlain(name) && name === line(name, 100));
  return Object.keys(args).every((name) => shown.some((field) => field.name === name));
}

/** What Slack reports for one input. */
export interface Entry {
  value?: string | null;
  selected_date?: string | null;
  selected_option?: { value: string } | null;
  selected_options?: { value: string }[] | null;
}

function asTyped(returned: string): string {
  return returned.replaceAll("\r\n", "\n").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/** The value that was entered: undefined for none, or the reason why it cannot be read. */
export function readField(
  { kind, value, choices }: Field,
  entry: Entry | undefined,
): { value: Json | undefined } | { problem: string } {
  if (kind === "fixed" || !entry) return { value };
  if (kind === "menu")
    return { value: entry.selected_option ? choices[Number(entry.selected_option.value)] : undefined };
  if (kind === "date") return { value: entry.selected_date === undefined ? value : (entry.selected_date ?? undefined) };
  if (kind === "checkbox")
    return { value: entry.selected_options?.length ? true : value === undefined ? undefined : false };
  const typed = entry.value ?? "";
  if (typed === "") return { value: undefined };
  // An input that was left alone keeps its value, however Slack spells it on the way back.
  if (value !== undefined && asTyped(typed) === (kind === "text" ? value : editableJson(value))) return { value };
  if (kind === "text") return { value: typed };
  if (kind !== "json")
    return /^-?(\d+\.?\d*|\.\d+)$/.test(typed.trim())
      ? { value: Number(typed) }
      : { problem: "Enter a number, such as 12.5." };
  const parsed = parseTypedJson(typed);
  return parsed.ok ? { value: parsed.value as Json } : parsed;
}
