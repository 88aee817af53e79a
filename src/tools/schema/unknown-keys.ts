import { closest } from "fastest-levenshtein";
import { type ArgumentProblem, isObject, type Json, type JsonObject } from "../tool.js";

function strangers(schema: Json | undefined, value: Json, before: Json | undefined, path: string[]): ArgumentProblem[] {
  if (!isObject(schema)) return [];
  if (Array.isArray(value))
    return value.flatMap((item, at) =>
      strangers(schema.items, item, Array.isArray(before) ? before[at] : undefined, [...path, `${at}`]),
    );
  const { properties, additionalProperties, patternProperties } = schema;
  // An object that names no keys, or says what other keys hold, is a map: its keys are data.
  const isMap =
    patternProperties !== undefined || (isObject(additionalProperties) && Object.keys(additionalProperties).length > 0);
  if (!isObject(value) || !isObject(properties) || Object.keys(properties).length === 0 || isMap) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const earlier = isObject(before) && Object.hasOwn(before, key) ? before[key] : undefined;
    if (Object.hasOwn(properties, key)) return strangers(properties[key], inner, earlier, [...path, key]);
    if (earlier !== undefined) return [];
    const message = `${[...path, key].join(".")} is not an argument of this tool. Did you mean ${closest(key, Object.keys(properties))}?`;
    return [{ argument: path[0] ?? key, message }];
  });
}

/**
 * The keys that an edit adds and the tool's schema does not name. A tool would drop a misspelt key or pass it on, and
 * either way the value that the editor meant to change would run as it was.
 */
export function unknownKeys(input: JsonObject, edited: JsonObject, before: JsonObject): ArgumentProblem[] {
  return strangers(input, edited, before, []);
}
