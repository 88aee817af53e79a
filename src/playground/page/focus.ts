// Keeps the keyboard's place when the element that has the focus is redrawn, hidden or removed.

/** Selectors for an element and for those of its ancestors that have a name, outermost first. */
type Trail = string[];

/** Where the focus last was outside any dialog. A dialog gives it back only if that very element is still there. */
let beforeDialog: Trail = [];

function trailOf(element: Element | null): Trail {
  if (!(element instanceof HTMLElement)) return [];
  const { focus } = element.dataset;
  const name = focus ? `[data-focus="${CSS.escape(focus)}"]` : element.id && `#${element.id}`;
  return [...trailOf(element.parentElement), ...(name ? [name] : [])];
}

const isShown = (element: Element): boolean => element.checkVisibility({ visibilityProperty: true });

/**
 * Focuses the element's successor, or else the nearest thing around it, such as its message. It never picks a
 * neighbouring button, as the next Enter would then approve something that the person had not chosen.
 */
function follow(trail: Trail): void {
  const found = [...document.querySelectorAll<HTMLElement>("#messages, #home, #replies")];
  let scope: ParentNode = document;
  for (const name of trail) {
    const next: HTMLElement | null = scope.querySelector(name);
    if (!next) break;
    found.push(next);
    scope = next;
  }
  for (const element of found.reverse()) {
    element.focus({ preventScroll: true });
    if (document.activeElement === element && isShown(element)) return;
  }
}

const isTyped = (it: unknown): it is HTMLInputElement | HTMLTextAreaElement =>
  it instanceof HTMLTextAreaElement || (it instanceof HTMLInputElement && it.type === "text");

export function keepingFocus(redraw: () => void): void {
  const before = document.activeElement;
  const trail = trailOf(before);
  const dialog = before?.closest("dialog");
  redraw();
  if (!before || before === document.body || isShown(before) || hasFocus()) return;
  follow(dialog && !dialog.open ? beforeDialog : trail);
  const after = document.activeElement;
  if (isTyped(before) && isTyped(after)) after.setSelectionRange(before.selectionStart, before.selectionEnd);
}

function hasFocus(): boolean {
  const { activeElement, body } = document;
  return activeElement !== null && activeElement !== body && isShown(activeElement);
}

export function wireFocus(): void {
  document.addEventListener("focusin", ({ target }) => {
    if (target instanceof Element && !target.closest("dialog")) beforeDialog = trailOf(target);
  });
  document.addEventListener("close", () => hasFocus() || follow(beforeDialog), { capture: true });
}
