// Objects are strict because Slack refuses a property that it does not know.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";

export const words = (max: number): z.ZodString => z.string().min(1).max(max);

export const plain = (max: number): z.ZodObject =>
  z.strictObject({ type: z.literal("plain_text"), text: words(max), emoji: z.boolean().optional() });

const mrkdwn = (max: number): z.ZodObject =>
  z.strictObject({ type: z.literal("mrkdwn"), text: words(max), verbatim: z.boolean().optional() });

export const text = (max: number): z.ZodType => z.discriminatedUnion("type", [plain(max), mrkdwn(max)]);

const url = z.url().max(3000);
const style = z.enum(["primary", "danger"]).optional();
const decimal = z.string().regex(/^-?\d+(\.\d+)?$/, "must be a number in a string");

const confirm = z
  .strictObject({ title: plain(100).optional(), text: text(300), confirm: plain(30), deny: plain(30), style })
  .partial({ confirm: true, deny: true })
  .optional();

const option = (label: z.ZodType): z.ZodType<{ value: string }> =>
  z.strictObject({ text: label, value: words(75), description: label.optional() });

const options = (label: z.ZodType, max: number): z.ZodType<{ value: string }[]> =>
  z
    .array(option(label))
    .min(1)
    .max(max)
    .refine((all) => new Set(all.map((it) => it.value)).size === all.length, "option values must differ");

function startsOnAnOption(it: { options: unknown[]; initial_option?: unknown; initial_options?: unknown[] }): boolean {
  const initial = it.initial_options ?? (it.initial_option ? [it.initial_option] : []);
  return initial.every((chosen) => it.options.some((offered) => isDeepStrictEqual(offered, chosen)));
}

const NOT_AN_OPTION = "an initial option must be exactly one of the options";
const action_id = words(255).optional();
const field = { action_id, focus_on_load: z.boolean().optional() };
const placeholder = plain(150).optional();

export const button = z.strictObject({
  type: z.literal("button"),
  action_id,
  text: plain(75),
  value: words(2000).optional(),
  url: url.optional(),
  style,
  confirm,
  accessibility_label: words(75).optional(),
});

export const choices = [
  z
    .strictObject({
      type: z.literal("checkboxes"),
      ...field,
      confirm,
      options: options(text(75), 10),
      initial_options: options(text(75), 10).optional(),
    })
    .refine(startsOnAnOption, NOT_AN_OPTION),
  z
    .strictObject({
      type: z.literal("radio_buttons"),
      ...field,
      confirm,
      options: options(text(75), 10),
      initial_option: option(text(75)).optional(),
    })
    .refine(startsOnAnOption, NOT_AN_OPTION),
  z
    .strictObject({
      type: z.literal("static_select"),
      ...field,
      confirm,
      placeholder,
      options: options(plain(75), 100),
      initial_option: option(plain(75)).optional(),
    })
    .refine(startsOnAnOption, NOT_AN_OPTION),
  z.strictObject({ type: z.literal("users_select"), ...field, confirm, placeholder }),
  z.strictObject({
    type: z.literal("datepicker"),
    ...field,
    confirm,
    placeholder,
    initial_date: z.iso.date().optional(),
  }),
] as const;

export const typedInputs = [
  z.strictObject({
    type: z.literal("plain_text_input"),
    ...field,
    placeholder,
    initial_value: z.string().max(3000).optional(),
    multiline: z.boolean().optional(),
    min_length: z.int().min(0).max(3000).optional(),
    max_length: z.int().min(1).max(3000).optional(),
  }),
  z.strictObject({
    type: z.literal("number_input"),
    ...field,
    placeholder,
    is_decimal_allowed: z.boolean(),
    initial_value: decimal.optional(),
    min_value: decimal.optional(),
    max_value: decimal.optional(),
  }),
] as const;

export const picture = z
  .strictObject({
    type: z.literal("image"),
    alt_text: words(2000),
    image_url: url.optional(),
    slack_file: z.union([z.strictObject({ id: words(255) }), z.strictObject({ url })]).optional(),
  })
  .refine((it) => !it.image_url !== !it.slack_file, "needs either image_url or slack_file");

export const contextElement = z.discriminatedUnion("type", [plain(3000), mrkdwn(3000), picture]);
