import { counted } from "./page/counted.js";
import type { Control, Entry, InputBlock, View } from "./page/shapes.js";
import { valueOf } from "./page/surface.js";

function numberError({ is_decimal_allowed, min_value, max_value }: Control, value: string): string | undefined {
  if (!/^-?(\d+|\d*\.\d+)$/.test(value)) return "Please enter a number.";
  if (!is_decimal_allowed && value.includes(".")) return "Please enter a whole number.";
  if (min_value && Number(value) < Number(min_value)) return `Please enter a number of at least ${min_value}.`;
  if (max_value && Number(value) > Number(max_value)) return `Please enter a number of at most ${max_value}.`;
  return undefined;
}

function inputError({ element, optional }: InputBlock, value: Entry["value"]): string | undefined {
  if (String(value).trim() === "") return optional ? undefined : "Please complete this required field.";
  if (element.type === "number_input") return numberError(element, String(value));
  if (element.type === "datepicker" && !/^\d{4}-\d\d-\d\d$/.test(String(value))) return "Please pick a date.";
  if (element.type !== "plain_text_input") return undefined;
  const { min_length = 0, max_length = 3000 } = element;
  if (value.length < min_length) return `Please enter at least ${counted(min_length, "character")}.`;
  return value.length > max_length ? `Please enter at most ${counted(max_length, "character")}.` : undefined;
}

/** What Slack's own client refuses before the bot hears of a submission, by block_id. */
export function formErrors(view: View, entries: Entry[]): Record<string, string> {
  return Object.fromEntries(
    view.blocks.flatMap((block) => {
      const error = block.type === "input" && inputError(block, valueOf({ block, control: block.element }, entries));
      return error ? [[block.block_id, error]] : [];
    }),
  );
}
