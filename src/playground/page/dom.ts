export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

/** Strings become text nodes. Nothing on this page is parsed as HTML. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

export function button(attributes: Attributes, onClick: () => unknown, ...children: Child[]): HTMLButtonElement {
  const element = el("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", () => void onClick());
  return element;
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element as Kind;
}

/** Leaves equal text alone, so that a screen reader does not say it again. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** An element, and everything that it is drawn from. */
export type Part = [from: unknown, draw: () => Element];

const drawnFrom = new WeakMap<Element, string>();

/** Redraws only the children whose source changed, so the others keep their focus, selection and scroll. */
export function sync(parent: Element, parts: Part[]): void {
  const old = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const wanted = parts.map(([from, draw]) => {
    const key = JSON.stringify(from);
    const element = old.get(key) ?? draw();
    old.delete(key);
    drawnFrom.set(element, key);
    return element;
  });
  const kept = new Set(wanted);
  for (const child of Array.from(parent.children)) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const element of wanted) {
    if (element === next) next = element.nextElementSibling;
    else parent.insertBefore(element, next);
  }
}
