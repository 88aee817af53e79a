import { z } from "zod";
import { parseTypedJson, withoutFence } from "../base/typed-json.js";
import type { JsonObject } from "../tools/tool.js";

/** A reply that acts without a model. */
export type Shortcut =
  | { kind: "approve" | "reject" | "stop"; word: string }
  | { kind: "edit"; changes: JsonObject }
  | { kind: "bad_json"; problem: string };

const WORDS = {
  approve: ["ok", "yes", "approve"],
  reject: ["n", "no", "reject"],
  stop: ["cancel", "stop", "abort", "nvm", "nvmd", "never mind", "nevermind"],
};

const PLEASANTRY =
  /^(?:(?:ok(?:ay)?|great|cool|nice|perfect|awesome|got it|(?:many )?thanks(?: a lot| again)?|thank you(?: so much| very much)?|thx|ty|cheers|👍|🙏|🙌|🎉|:\+1:|:pray:)[\s,.!\p{Emoji_Modifier}]*){1,4}$/iu;

/** Thanks and the like, which ask for nothing. */
export function isPleasantry(text: string): boolean {
  return PLEASANTRY.test(text);
}

export function readShortcut(text: string): Shortcut | null {
  const word = withoutFence(text).toLowerCase().replace(/\s+/g, " ");
  // Any punctuation may follow a stop word, but "ok?" is not a yes.
  const stop = word.replace(/[\p{P} ]{1,40}$/u, "");
  if (WORDS.stop.includes(stop)) return { kind: "stop", word: stop };
  const plain = word.replace(/[.!]{1,3}$/, "");
  const kind = (["approve", "reject"] as const).find((each) => WORDS[each].includes(plain));
  if (kind) return { kind, word: plain };
  if (!withoutFence(text).startsWith("{")) return null;
  const parsed = parseTypedJson(text);
  if (!parsed.ok) return { kind: "bad_json", problem: parsed.problem };
  const isObject = z.record(z.string(), z.unknown()).safeParse(parsed.value).success;
  return isObject ? { kind: "edit", changes: parsed.value as JsonObject } : null;
}
