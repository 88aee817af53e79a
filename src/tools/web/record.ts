import { z } from "zod";
import { sha256 } from "../../base/text.js";
import { role, type Wanted, which } from "./find.js";
import type { Control, Reading } from "./in-page.js";
import { shorten, slice } from "./parts.js";
import { secretNamedBy, type Secrets } from "./secrets.js";

export const fill = z.strictObject({
  field: z.string().min(1).max(500).describe("The field's name in the accessibility tree."),
  value: z
    .union([z.string().max(10_000), z.boolean()])
    .describe("Text, an option's label, true or false for a box, or {{secret:NAME}} for one of the site's secrets."),
  nth: z.int().min(1).optional().describe("If several fields have that name: which, from 1."),
});
export type Fill = z.infer<typeof fill>;

/** What the page showed. All of it must be the same when the click is made. */
const seen = z.strictObject({
  url: z.string(),
  frame: z.string().optional(),
  text: z.string(),
  around: z.string(),
  values: z.record(z.string(), z.union([z.string(), z.boolean()])).optional(),
  hidden: z.record(z.string(), z.string()).optional(),
  target: z.string().optional(),
});
export type Seen = z.infer<typeof seen>;

/** The frozen arguments of a click: what the page showed, and how to get there again. */
export const record = seen.extend({
  role,
  /** Given only where it is not the element's text. */
  name: z.string().optional(),
  ...which,
  fill: z.array(fill).optional(),
  confirm: z.string().optional(),
  /** Present when the page exists only in the open browser. */
  warning: z.string().optional(),
});
export type ClickRecord = z.infer<typeof record>;

export function wantedBy({ role, name, text, within, nth }: ClickRecord): Wanted {
  return { role, name: name ?? text, within, nth };
}

// By name only. A field that merely looks random, such as `payee_token`, may say who gets paid.
const ANTI_FORGERY =
  /csrf|xsrf|anti.?forgery|authenticity_token|verificationtoken|nonce$|^_*(form_?)?token$|^form_(key|build_id)$|^__(viewstate|eventvalidation)/i;

export function seenFrom(reading: Reading, url: string, frame: string, secrets: Secrets): Seen {
  const values = new Map<string, string | boolean>();
  const hidden = new Map<string, string>();
  for (const control of reading.controls) {
    const { visible, type, name, sent } = control;
    const shown = shownValue(control, secrets);
    if (visible && !(type === "radio" && shown === false)) add(values, secrets.hide(control.label), shown);
    // A menu's label can stay the same while the account behind it changes.
    const unseen = visible ? sent !== control.shown && sent !== "on" : !ANTI_FORGERY.test(name);
    if (unseen && name && sent !== null) add(hidden, secrets.hide(name), brief(secrets.hide(sent)));
  }
  const { target } = reading;
  return {
    url: secrets.hide(url),
    ...(frame === url ? {} : { frame: secrets.hide(frame) }),
    text: brief(secrets.hide(reading.text), 500),
    around: around(secrets.hide(reading.region), secrets.hide(reading.near)),
    ...(values.size > 0 ? { values: Object.fromEntries(values) } : {}),
    ...(hidden.size > 0 ? { hidden: Object.fromEntries(hidden) } : {}),
    ...(target ? { target: secrets.hide(`${target.method === "POST" ? "POST" : "GET"} ${target.url}`) } : {}),
  };
}

function shownValue({ shown, type }: Control, secrets: Secrets): string | boolean {
  if (typeof shown === "boolean") return shown;
  const text = secrets.hide(shown);
  return type === "password" && text !== "" && !secretNamedBy(text) ? "(a password)" : text;
}

function add<Value>(map: Map<string, Value>, key: string, value: Value): void {
  let free = key;
  for (let count = 2; map.has(free); count++) free = `${key} (${count})`;
  map.set(free, value);
}

/** Short enough for a card, yet any change to the whole still shows. */
function brief(text: string, length = 200): string {
  if (text.length <= length) return text;
  return `${shorten(text, length)} (sha256 ${sha256(text).slice(0, 32)})`;
}

function around(region: string, near: string): string {
  if (region.length <= 1500) return region;
  const at = Math.max(0, region.indexOf(near));
  const spare = Math.max(0, 1500 - near.length);
  const from = Math.max(0, at - Math.ceil(spare * 0.7));
  return `${from > 0 ? "…" : ""}${shorten(slice(region, from, region.length), 1500)}`;
}

/** Each thing that is not as it was frozen, in words. */
export function differences(frozen: Seen, now: Seen): string[] {
  const [before, after] = [facts(frozen), facts(now)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((what) => before.get(what) !== after.get(what))
    .map((what) => {
      const [was, is] = [before.get(what), after.get(what)];
      return `${what} was ${excerpt(was, is)} and is now ${excerpt(is, was)}.`;
    });
}

function facts(page: Seen): Map<string, string | boolean | undefined> {
  return new Map<string, string | boolean | undefined>([
    ["The URL", page.url],
    ["The frame", page.frame],
    ["The element's text", page.text],
    ["The text around it", page.around],
    ["The target", page.target],
    ...Object.entries(page.values ?? {}).map(([name, value]) => [`The field "${name}"`, value] as const),
    ...Object.entries(page.hidden ?? {}).map(([name, value]) => [`The hidden field "${name}"`, value] as const),
  ]);
}

function excerpt(value: string | boolean | undefined, other: string | boolean | undefined): string {
  if (typeof value !== "string") return value === undefined ? "absent" : value ? "ticked" : "not ticked";
  let same = 0;
  while (typeof other === "string" && same < value.length && value[same] === other[same]) same++;
  const from = Math.max(0, same - 60);
  return JSON.stringify(`${from > 0 ? "…" : ""}${shorten(slice(value, from, value.length), 160)}`);
}
