import type { InputBlockElement, KnownBlock, ModalView, PlainTextOption } from "@slack/types";
import { z } from "zod";
import { argsOf, type Action, type Edit } from "../../actions/action.js";
import type { ArgumentProblem, Json, ToolSpec } from "../../tools/tool.js";
import { bold, code, fitsView, line, paragraph, plain, small } from "../cards/blocks.js";
import { infoModal, modal } from "../cards/modal.js";
import type { Submitted } from "../intake/gesture.js";
import { editableJson, fieldsOf, labelOf, readField, showsAll, type Field } from "./edit-fields.js";

export const VALUE = "value";

function option(choice: Json, value: number): PlainTextOption {
  return { text: plain(labelOf(choice)), value: String(value) };
}

function elementOf({ kind, value, choices }: Field): InputBlockElement {
  const initial =
    value === undefined ? undefined : typeof value === "string" && kind !== "json" ? value : editableJson(value);
  if (kind === "menu") {
    const options = choices.map(option);
    return {
      type: "static_select",
      action_id: VALUE,
      options,
      initial_option: value === undefined ? undefined : options[choices.indexOf(value)],
    };
  }
  if (kind === "checkbox")
    return {
      type: "checkboxes",
      action_id: VALUE,
      options: [option("Yes", 0)],
      initial_options: value ? [option("Yes", 0)] : undefined,
    };
  if (kind === "date") return { type: "datepicker", action_id: VALUE, initial_date: initial };
  if (kind === "number" || kind === "integer")
    return { type: "number_input", action_id: VALUE, is_decimal_allowed: kind === "number", initial_value: initial };
  return {
    type: "plain_text_input",
    action_id: VALUE,
    initial_value: initial,
    multiline: kind === "json" || /\n|.{80}/.test(initial ?? ""),
  };
}

function blockOf(field: Field): KnownBlock {
  const { id, name, kind, required, description } = field;
  if (kind === "fixed")
    return paragraph(
      [bold(line(name, 100))],
      ["Over 3,000 characters, so it cannot be edited here. It stays as it is."],
    );
  const hint = [kind === "json" ? "As JSON." : "", line(description ?? "", 300)].filter(Boolean).join(" ");
  return {
    type: "input",
    block_id: id,
    optional: !required || kind === "checkbox",
    label: plain(line(name, 100)),
    element: elementOf(field),
    ...(hint && { hint: plain(hint) }),
  };
}

/** A form built from the tool's schema. */
export function editModal(action: Action, { input }: ToolSpec, isRequester: boolean): ModalView {
  const args = argsOf(action);
  const fields = fieldsOf(input, args);
  if (fields.every(({ kind }) => kind === "fixed"))
    return infoModal("This call has no argument that can be edited here.");
  const vote = showsAll(fields, args)
    ? `Saving counts as your approval of the edited call, if you can sign it${action.facts?.shown.length ? " and its facts are the same" : ""}.`
    : "Saving is not an approval, because not all of the call is shown here.";
  const rest = `The call is judged again, and earlier signatures do not carry over.${isRequester ? "" : " The requester must sign it too."}`;
  const blocks = [paragraph([code(action.tool)], [vote]), ...fields.map(blockOf), small(rest)];
  if (!fitsView(blocks))
    return infoModal("This call is too large to edit in Slack. Reject it, and say what should change.");
  return modal("Edit", blocks, { form: "edit", label: "Save", value: action.id });
}

const input = z.object({ block_id: z.string(), label: z.object({ text: z.string() }) });

/** What was entered in the form. Null if the tool would now give another form than the one that was filled in. */
export function readEditForm(
  action: Action,
  spec: ToolSpec | undefined,
  { entries, blocks }: Submitted,
): { fields: Field[]; edit: Edit; problems: ArgumentProblem[] } | null {
  const args = argsOf(action);
  const fields = fieldsOf(spec?.input ?? {}, args);
  const shown = blocks.flatMap((block) => input.safeParse(block).data?.block_id ?? []);
  const expected = fields.flatMap(({ id, kind }) => (kind === "fixed" ? [] : id));
  if (spec?.definition !== action.definition || shown.join() !== expected.join()) return null;

  const edited = new Map<string, Json>(Object.entries(args));
  const problems: ArgumentProblem[] = [];
  for (const field of fields) {
    const read = readField(field, entries[field.id]?.[VALUE]);
    if ("problem" in read) problems.push({ argument: field.name, message: read.problem });
    else if (read.value === undefined) edited.delete(field.name);
    else edited.set(field.name, read.value);
  }
  return { fields, problems, edit: { args: Object.fromEntries(edited), isAllShown: showsAll(fields, args) } };
}

export function besideTheirFields(fields: Field[], problems: ArgumentProblem[]): Record<string, string> {
  const inputs = fields.filter(({ kind }) => kind !== "fixed");
  const errors: Record<string, string> = {};
  for (const { argument, message } of problems) {
    const id = (inputs.find(({ name }) => name === argument) ?? inputs[0])?.id ?? "";
    errors[id] = line(`${errors[id] ?? ""} ${message}`, 300);
  }
  return errors;
}
