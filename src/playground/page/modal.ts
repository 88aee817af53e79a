import { drawBlock } from "./blocks.js";
import { button, byId, el, setText, sync, type Part } from "./dom.js";
import { entriesOn } from "./drafts.js";
import { exampleBehind } from "./guide.js";
import { act } from "./server.js";
import type { View } from "./shapes.js";
import { changes, state, update } from "./state.js";

const dialog = byId<HTMLDialogElement>("modal");
const body = byId("modal-body");
let refused: { view: string; errors: Record<string, string> } | undefined;
let submitting = false;
/** Closed here already, whatever the stand-in has heard so far. */
const dismissed = new Set<string>();

const stack = (): View[] => state.screen.modals.filter((view) => !dismissed.has(view.id));

function close(all: boolean): void {
  const view = stack().at(-1);
  if (!view) return;
  for (const { id } of all ? stack() : [view]) dismissed.add(id);
  update();
  void act({ do: "close", surface: view.id, all });
}

async function submit(): Promise<void> {
  const view = stack().at(-1);
  if (!view?.submit || submitting) return;
  submitting = true;
  const answer = await act({ do: "submit", surface: view.id, entries: entriesOn(view) });
  submitting = false;
  refused = { view: view.id, errors: answer?.errors ?? {} };
  update();
  body.querySelector<HTMLElement>("[aria-invalid]")?.focus();
}

function suggestionParts(view: View): Part[] {
  const feedback = /feedback/i.test(view.submit?.text ?? "") && exampleBehind(state.lastUsed)?.feedback;
  if (!feedback) return [];
  const fillIn = (): void => {
    const field = body.querySelector<HTMLTextAreaElement>("textarea, input[type=text]");
    if (!field) return;
    field.value = feedback;
    field.dispatchEvent(new Event("input"));
    field.focus();
  };
  const words = [el("b", {}, "Use the suggested feedback"), el("span", {}, `“${feedback}”`)];
  return [[feedback, () => button({ class: "example" }, fillIn, ...words)]];
}

export function drawModal(): void {
  const view = stack().at(-1);
  if (!view) {
    dialog.close();
    return body.replaceChildren();
  }
  const errors = new Map(Object.entries(refused?.view === view.id ? refused.errors : {}));
  const blocks = view.blocks.map((block): Part => {
    const error = errors.get(block.block_id);
    return [[view.id, view.hash, block.block_id, error], () => drawBlock(view, block, error)];
  });
  const back = view.close?.text ?? (view.previous_view_id ? "Back" : view.submit ? "Cancel" : "Close");
  const footer: Part[] = [[["back", back], () => button({ class: "button" }, () => close(false), back)]];
  const label = view.submit?.text;
  if (label) footer.push([label, () => el("button", { class: "button primary", type: "submit" }, label)]);

  const hadFields = dialog.dataset.view === view.id && body.querySelector(".field") !== null;
  const isNew = !dialog.open || dialog.dataset.view !== view.id;
  dialog.dataset.view = view.id;
  setText(byId("modal-title"), view.title?.text ?? "");
  sync(body, [...blocks, ...suggestionParts(view)]);
  sync(byId("modal-footer"), footer);
  if (!dialog.open) dialog.showModal();
  if (isNew) body.scrollTo(0, 0);
  const field = body.querySelector<HTMLElement>("[data-first]") ?? body.querySelector<HTMLElement>(".field");
  // Without scrolling: a payload above the field is there to be read.
  if (isNew || (field && !hadFields)) (field ?? body).focus({ preventScroll: true });
}

export function wireModal(): void {
  // A link to a message would otherwise open it out of sight, behind the modal.
  changes.addEventListener("navigate", () => state.route.mark && close(true));
  byId("modal-cross").addEventListener("click", () => close(true));
  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    close(true);
  });
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    void submit();
  });
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void submit();
  });
}
