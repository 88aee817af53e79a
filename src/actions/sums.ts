// What calls come to. Code adds them up, in exact decimals, because a model's arithmetic cannot be signed for.
import { addDecimals, SUMMED } from "../base/decimal.js";
import { groupBy } from "../base/lists.js";
import { cut, visible } from "../base/text.js";
import { amountOf } from "../policy/amounts.js";
import { pathsUsed } from "../policy/facts.js";
import type { Policy } from "../policy/policy.js";
import type { Json, JsonObject } from "../tools/tool.js";
import { argsOf, type Action } from "./action.js";

const MOST_SENTENCES = 6;

type Call = Pick<Action, "tool" | "args">;

export interface Sum {
  tool: string;
  argument: string;
  /** The calls' `currency` argument, if they have one. */
  currency: string | null;
  /** Negative values are added up apart, or one of them could hide the rest. */
  positive: string;
  negative: string | null;
}

/** The arguments that hold money or goods, by their names or because a rule totals them. */
export function summedArguments(tool: string, args: JsonObject, policy?: Policy): string[] {
  const totalled = (policy ? pathsUsed(policy, tool) : []).filter(([variable]) => variable === "totals");
  return Object.keys(args).filter((name) => SUMMED.test(name) || totalled.some((path) => path[2] === name));
}

function currencyOf({ currency }: JsonObject): string | null {
  if (currency === undefined || currency === null) return null;
  return typeof currency === "string" ? currency.toUpperCase() : JSON.stringify(currency);
}

/** Null if one value is missing or is no number, since a sum of the others would pass for the whole. */
function addUp(values: (Json | undefined)[]): Pick<Sum, "positive" | "negative"> | null {
  const sums: Pick<Sum, "positive" | "negative"> = { positive: "0", negative: null };
  for (const value of values) {
    const amount = amountOf(value);
    if (amount === null) return null;
    const side = amount < 0 ? "negative" : "positive";
    const sum = addDecimals(sums[side] ?? "0", typeof value === "string" ? value : String(amount));
    if (sum === null) return null;
    sums[side] = sum;
  }
  return sums;
}

/** By tool, currency and argument. */
export function sumsOf(calls: Call[], policy?: Policy): Sum[] {
  const parsed = calls.map((call) => ({ tool: call.tool, args: argsOf(call) }));
  return [...groupBy(parsed, ({ tool, args }) => `${tool} ${currencyOf(args)}`).values()].flatMap((alike) => {
    const [{ tool, args: first }] = alike;
    return summedArguments(tool, first, policy).flatMap((argument) => {
      const sums = addUp(alike.map(({ args }) => args[argument]));
      return sums ? [{ tool, argument, currency: currencyOf(first), ...sums }] : [];
    });
  });
}

function withSeparators(decimal: string): string {
  return decimal.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en-US"));
}

/** "amount adds up to 1,641.50 USD". The tool is named if there are several. One call needs no sum. */
export function describeSums(calls: Call[], policy?: Policy): string[] {
  if (calls.length < 2) return [];
  const isMixed = calls.some(({ tool }) => tool !== calls[0]?.tool);
  const sums = sumsOf(calls, policy);
  const sentences = sums.slice(0, MOST_SENTENCES).map(({ tool, argument, currency, positive, negative }) => {
    const unit = currency === null ? "" : ` ${visible(cut(currency, 12))}`;
    const below = negative === null ? "" : `, and its negative values to ${withSeparators(negative)}${unit}`;
    const name = `${isMixed ? `${tool} ` : ""}${visible(cut(argument, 40))}`;
    return `${name} adds up to ${withSeparators(positive)}${unit}${below}`;
  });
  return sums.length > sentences.length ? [...sentences, `and ${sums.length - sentences.length} more sums`] : sentences;
}
