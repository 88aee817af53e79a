// What is wrong with an argument, in words for the person who typed it in a form. The model reads the same.
import type { ErrorObject } from "ajv";
import type { z } from "zod";
import { plural } from "../../base/text.js";

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a JSON object",
  null: "null",
};

const FORMATS: Record<string, string> = {
  email: "an email address",
  url: "a web address",
  uri: "a web address",
  uuid: "a UUID",
  date: "a date such as 2030-12-31",
  datetime: "a time such as 2030-12-31T09:00:00Z",
  "date-time": "a time such as 2030-12-31T09:00:00Z",
};

const COMPARISONS: Record<string, string> = { ">": "more than", ">=": "at least", "<": "less than", "<=": "at most" };
const UNITS: Record<string, string> = {
  string: "character",
  array: "item",
  set: "item",
  Length: "character",
  Items: "item",
};

function bound(comparison: string, limit: unknown, unit: string | undefined): string {
  const words = COMPARISONS[comparison];
  if (!unit) return `must be ${words} ${String(limit)}`;
  return comparison === ">=" && limit === 1 ? "must not be empty" : `must have ${words} ${plural(Number(limit), unit)}`;
}

const ofKind = (kinds: unknown): string =>
  `must be ${[kinds]
    .flat()
    .map((kind) => KINDS[String(kind)] ?? String(kind))
    .join(" or ")}`;
const oneOf = (values: readonly unknown[]): string =>
  `must be one of ${values.map((value) => JSON.stringify(value)).join(", ")}`;
const inFormat = (format: unknown, pattern: unknown): string =>
  FORMATS[String(format)] ? `must be ${FORMATS[String(format)]}` : `must have the form ${String(pattern ?? format)}`;

/** Undefined leaves zod's own words. A message that the tool's author wrote is always kept. */
export function zodFault(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is required" : ofKind(issue.expected);
    case "too_small":
      return bound(issue.inclusive ? ">=" : ">", issue.minimum, UNITS[issue.origin]);
    case "too_big":
      return bound(issue.inclusive ? "<=" : "<", issue.maximum, UNITS[issue.origin]);
    case "invalid_value":
      return oneOf(issue.values);
    case "invalid_format":
      return inFormat(issue.format, issue.pattern);
    case "not_multiple_of":
      return `must be a multiple of ${issue.divisor}`;
    case "invalid_union":
      return "has none of the forms that the tool takes";
    default:
      return undefined;
  }
}

export function ajvFault({ keyword, params, message = "is not valid" }: ErrorObject): string {
  const [, end, unit = ""] = /^(min|max)(Length|Items)$/.exec(keyword) ?? [];
  if (end) return bound(end === "min" ? ">=" : "<=", params.limit, UNITS[unit]);
  if (typeof params.comparison === "string") return bound(params.comparison, params.limit, undefined);
  if (Array.isArray(params.allowedValues)) return oneOf(params.allowedValues);
  if (keyword === "format" || keyword === "pattern") return inFormat(params.format, params.pattern);
  if (keyword === "anyOf" || keyword === "oneOf") return "has none of the forms that the tool takes";
  return keyword === "type" ? ofKind(params.type) : message;
}
