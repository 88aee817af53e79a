import { storable } from "../base/text.js";
import { withoutThinking } from "./text.js";

type JsonObject = Record<string, unknown>;

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Null unless the text is one JSON object. Escapes can spell what `storable` removes, so strings are cleaned after. */
export function parseJson(text: string): JsonObject | null {
  try {
    const value: unknown = JSON.parse(text, (_, each: unknown) => (typeof each === "string" ? storable(each) : each));
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

/** Finds the object behind thinking, inside a code fence or amid prose. Broken JSON is never mended. */
export function findJson(text: string): JsonObject | null {
  const answer = withoutThinking(text);
  const fenced = answer.slice(answer.indexOf("```"), answer.lastIndexOf("```"));
  const braced = (within: string): string => within.slice(within.indexOf("{"), within.lastIndexOf("}") + 1);
  return parseJson(answer) ?? parseJson(braced(answer)) ?? parseJson(braced(fenced));
}

/** The alternatives that a schema allows, with references followed. */
function branches(schema: unknown, root: JsonObject): JsonObject[] {
  if (!isObject(schema)) return [];
  if (Array.isArray(schema.anyOf)) return schema.anyOf.flatMap((branch) => branches(branch, root));
  if (typeof schema.$ref !== "string") return [schema];
  const path = schema.$ref.split("/").slice(1);
  const target = path.reduce<unknown>((node, key) => (isObject(node) ? node[key] : null), root);
  return branches(target, root);
}

/** A model that is not held to the schema tends to leave out what it would have set to null. */
export function withNulls(value: unknown, schema: unknown, root: JsonObject): unknown {
  const options = branches(schema, root);
  if (Array.isArray(value)) {
    const items = { anyOf: options.map((option) => option.items) };
    return value.map((item) => withNulls(item, items, root));
  }
  if (!isObject(value)) return value;

  const shapes = options.map((option) => option.properties).filter(isObject);
  const fits = ([key, property]: [string, unknown]): boolean =>
    !isObject(property) || !("const" in property) || property.const === value[key];
  const filled = { ...value };
  for (const [key, property] of shapes.map(Object.entries).find((entries) => entries.every(fits)) ?? []) {
    const nullable = branches(property, root).some((branch) => [branch.type].flat().includes("null"));
    if (Object.hasOwn(value, key)) filled[key] = withNulls(value[key], property, root);
    else if (nullable) filled[key] = null;
  }
  return filled;
}

const VALUES = new Set(["default", "const", "enum", "examples"]);
const SCHEMA_MAPS = new Set(["properties", "patternProperties", "$defs", "definitions"]);
const OF_OBJECTS = /[pP]roperties$|^(required|propertyNames)$/;
const OF_ARRAYS = /[iI]tems$|^contains$/;

function branchFor(type: unknown, keywords: JsonObject): JsonObject {
  const applies = ([key]: [string, unknown]): boolean =>
    OF_OBJECTS.test(key) ? type === "object" : !OF_ARRAYS.test(key) || type === "array";
  const branch = Object.fromEntries(Object.entries(keywords).filter(applies));
  if (Array.isArray(branch.enum)) branch.enum = branch.enum.filter((value) => value !== null);
  return type === "null" ? { type } : { type, ...branch };
}

function rewritten(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(rewritten);
  if (!isObject(schema)) return schema;
  const mapValues = (map: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
  const copy = mapValues(schema, (value, key) => {
    if (VALUES.has(key)) return value;
    return SCHEMA_MAPS.has(key) && isObject(value) ? mapValues(value, rewritten) : rewritten(value);
  });
  if (!Array.isArray(copy.type)) return copy;
  const { type, description, title, default: usual, ...keywords } = copy;
  return { description, title, default: usual, anyOf: type.map((each) => branchFor(each, keywords)) };
}

/** Gemini refuses `type: ["string", "null"]`. Every provider takes the same thing written with `anyOf`. */
export function withoutTypeLists(schema: JsonObject): JsonObject {
  // A reference to a place among the properties would no longer find it.
  return JSON.stringify(schema).includes('"$ref":"#/properties/') ? schema : (rewritten(schema) as JsonObject);
}
