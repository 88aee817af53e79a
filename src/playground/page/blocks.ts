import { drawControl } from "./controls.js";
import { el } from "./dom.js";
import { drawText, link, richText } from "./rich-text.js";
import type { Block, InputBlock, Picture, Surface } from "./shapes.js";

let notesDrawn = 0;

export function storedPicture(id: string, alt: string): HTMLElement {
  const href = `/playground/files/${encodeURIComponent(id)}`;
  return el("a", { class: "picture", href, target: "_blank", "data-focus": id }, el("img", { src: href, alt }));
}

// A picture from elsewhere is linked, not loaded: the page fetches nothing from outside this machine.
function drawPicture({ slack_file, image_url = "", alt_text }: Picture): Node {
  const id = slack_file?.id ?? /\/(F\w+)/.exec(slack_file?.url ?? "")?.[1];
  return id ? storedPicture(id, alt_text) : link(image_url, `🖼 ${alt_text}`);
}

function drawInput(surface: Surface, block: InputBlock, error?: string): HTMLElement {
  const control = drawControl(surface, { block, control: block.element }, block.label.text);
  const label = el("div", { class: "label" }, block.label.text, block.optional && el("span", {}, " (optional)"));
  label.addEventListener("click", () => control.focus());
  const notes = el(
    "div",
    { id: `notes-${notesDrawn++}` },
    error && el("p", { class: "error", role: "alert" }, error),
    block.hint && el("small", {}, block.hint.text),
  );
  control.setAttribute("aria-describedby", notes.id);
  if (error) control.ariaInvalid = "true";
  return el("div", { class: "input" }, label, control, notes);
}

export function drawBlock(surface: Surface, block: Block, error?: string): HTMLElement {
  switch (block.type) {
    case "header":
      return el("h3", {}, block.text.text);
    case "divider":
      return el("hr");
    case "rich_text":
      return richText(block.elements);
    case "input":
      return drawInput(surface, block, error);
    case "image":
      return el("figure", {}, block.title && el("figcaption", {}, block.title.text), drawPicture(block));
    case "actions":
      return el(
        "div",
        { class: "actions" },
        ...block.elements.map((control) => drawControl(surface, { block, control })),
      );
    case "context":
      return el(
        "div",
        { class: "context" },
        ...block.elements.map((it) => (it.type === "image" ? drawPicture(it) : drawText(it))),
      );
    case "section": {
      const { text, fields, accessory } = block;
      const body = el(
        "div",
        {},
        text && drawText(text),
        fields && el("div", { class: "fields" }, ...fields.map(drawText)),
      );
      const beside =
        accessory?.type === "image"
          ? drawPicture(accessory)
          : accessory && drawControl(surface, { block, control: accessory });
      return el("div", { class: "section" }, body, beside);
    }
  }
}
