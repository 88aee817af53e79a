import type { InputBlockElement, KnownBlock, ModalView, PlainTextOption } from "@slack/types";
import { type Action, argsOf } from "../../actions/action.js";
import type { Json, ToolSpec } from "../../tools/tool.js";
import { bold, code, fitsView, line, paragraph, plain, small } from "../cards/blocks.js";
import { editableJson, type Field, fieldsOf, labelOf, showsAll } from "./edit-fields.js";
import { modal, infoModal } from "../cards/modal.js";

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
    ? "Saving counts as your approval of the edited call, if you can sign it."
    : "Saving is not an approval, because not all of the call is shown here.";
  const rest = `The call is judged again, and earlier signatures do not carry over.${isRequester ? "" : " The requester must sign it too."}`;
  const blocks = [paragraph([code(action.tool)], [vote]), ...fields.map(blockOf), small(rest)];
  if (!fitsView(blocks))
    return infoModal("This call is too large to edit in Slack. Reject it, and say what should change.");
  return modal("Edit", blocks, { form: "edit", label: "Save", value: action.id });
}
