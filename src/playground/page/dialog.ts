// The dialogs that Slack itself would draw, as opposed to the bot's modals.
import { button, el, type Child } from "./dom.js";
import { drawText } from "./rich-text.js";
import type { Confirm } from "./shapes.js";

/** Shows a dialog, which leaves the page when it closes. */
export function showDialog(attributes: Record<string, string>, ...children: Child[]): HTMLDialogElement {
  const dialog = el("dialog", attributes, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function confirmed({ title, text, confirm, deny, style = "primary" }: Confirm): Promise<boolean> {
  const heading = title?.text ?? "Are you sure?";
  const dialog = showDialog(
    { role: "alertdialog", class: "confirm", "aria-label": heading },
    el("header", {}, el("h2", {}, heading)),
    el("div", { class: "scroll" }, drawText(text)),
    el(
      "footer",
      {},
      button({ class: "button", autofocus: true }, () => dialog.close(), deny?.text ?? "Cancel"),
      button({ class: `button ${style}` }, () => dialog.close("yes"), confirm?.text ?? "Yes"),
    ),
  );
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}
