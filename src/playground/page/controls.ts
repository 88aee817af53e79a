import { confirmed } from "./dialog.js";
import { button, el } from "./dom.js";
import { draft, entriesOn } from "./drafts.js";
import { drawText, follow } from "./rich-text.js";
import { act } from "./server.js";
import type { Entry, Surface } from "./shapes.js";
import { state } from "./state.js";
import { dispatches, keyOf, valueOf, type Placed } from "./surface.js";

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
let groupsDrawn = 0;

const idsOf = ({ block, control }: Placed): Omit<Entry, "value"> => ({
  block_id: block.block_id,
  action_id: control.action_id,
});
const focusKey = (surface: Surface, { block, control }: Placed): string =>
  `${keyOf(surface)} ${block.block_id} ${control.action_id}`;

async function use(surface: Surface, placed: Placed, value?: Entry["value"]): Promise<void> {
  if (surface.type !== "modal") state.lastUsed = surface.type === "message" ? surface : undefined;
  const carried = placed.control.value;
  await act({ do: "use", surface: keyOf(surface), ...idsOf(placed), value, carried, entries: entriesOn(surface) });
}

async function change(surface: Surface, placed: Placed, value: Entry["value"], show: () => void): Promise<void> {
  if (placed.control.confirm && !(await confirmed(placed.control.confirm))) return show();
  draft(surface, { ...idsOf(placed), value });
  if (dispatches(placed.block)) await use(surface, placed, value);
}

function drawButton(surface: Surface, placed: Placed): HTMLElement {
  const { text, style = "", url, confirm, accessibility_label } = placed.control;
  const press = async (): Promise<void> => {
    if (element.ariaBusy === "true" || (confirm && !(await confirmed(confirm)))) return;
    element.ariaBusy = "true";
    const told = use(surface, placed);
    if (url) follow(url);
    await told;
    element.ariaBusy = null;
  };
  // An update renames unnamed blocks, so a button is known again by what it says and carries.
  const focus = `${placed.control.action_id} ${placed.control.value} ${text?.text}`;
  const attributes = { class: `button ${style}`, title: accessibility_label, "data-focus": focus };
  const element = button(attributes, press, text?.text);
  return element;
}

function drawBoxes(surface: Surface, placed: Placed, label?: string): HTMLElement {
  const several = placed.control.type === "checkboxes";
  const name = `group-${groupsDrawn++}`;
  const group = el("div", { class: "choices", role: several ? "group" : "radiogroup", "aria-label": label });
  const boxes = (placed.control.options ?? []).map(({ text, value, description }) => {
    const box = el("input", {
      type: several ? "checkbox" : "radio",
      name,
      value,
      "data-focus": `${focusKey(surface, placed)} ${value}`,
    });
    group.append(
      el("label", {}, box, el("div", {}, drawText(text), description && el("small", {}, drawText(description)))),
    );
    return box;
  });
  const show = (): void => {
    const chosen = [valueOf(placed, entriesOn(surface))].flat();
    for (const box of boxes) box.checked = chosen.includes(box.value);
  };
  show();
  group.addEventListener("change", () => {
    const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
    void change(surface, placed, several ? chosen : (chosen[0] ?? ""), show);
  });
  return group;
}

function emptyField({ control }: Placed): Field {
  const placeholder = control.placeholder?.text;
  if (control.type === "static_select") {
    const options = (control.options ?? []).map(({ text, value }) => el("option", { value }, text.text));
    return el("select", {}, el("option", { value: "" }, placeholder ?? "Select an item"), ...options);
  }
  if (control.type === "users_select") {
    const people = state.screen.people.map(({ id, name }) => el("option", { value: id }, name));
    return el("select", {}, el("option", { value: "" }, placeholder ?? "Select a user"), ...people);
  }
  if (control.type === "datepicker") return el("input", { type: "date" });
  if (control.multiline) return el("textarea", { placeholder, rows: 4 });
  return el("input", {
    type: "text",
    placeholder,
    autocomplete: "off",
    inputmode: control.type === "number_input" && "decimal",
  });
}

function drawField(surface: Surface, placed: Placed, label?: string): HTMLElement {
  const field = emptyField(placed);
  const show = (): void => void (field.value = String(valueOf(placed, entriesOn(surface))));
  show();
  field.className = "field";
  field.ariaLabel = label ?? placed.control.placeholder?.text ?? "Choose";
  field.dataset.focus = focusKey(surface, placed);
  if (placed.control.focus_on_load) field.dataset.first = "";
  if (!placed.control.confirm)
    field.addEventListener("input", () => draft(surface, { ...idsOf(placed), value: field.value }));
  field.addEventListener("change", () => void change(surface, placed, field.value, show));
  return field;
}

export function drawControl(surface: Surface, placed: Placed, label?: string): HTMLElement {
  const { type } = placed.control;
  if (type === "button") return drawButton(surface, placed);
  return type === "checkboxes" || type === "radio_buttons"
    ? drawBoxes(surface, placed, label)
    : drawField(surface, placed, label);
}
