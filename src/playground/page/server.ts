import { byId, el } from "./dom.js";
import { FIRST_PERSON } from "./route.js";
import type { Screen } from "./shapes.js";
import { go, state, update } from "./state.js";

const RETRY_MS = 700;
let watched: { as: string; source: EventSource } | undefined;

const address = (path: string): string => `/playground/${path}?as=${encodeURIComponent(state.route.as)}`;

/** Follows what the current person sees, through any number of restarts. */
export function watch(): void {
  const { as } = state.route;
  if (watched?.as === as) return;
  watched?.source.close();
  const source = new EventSource(address("screen"));
  watched = { as, source };
  source.addEventListener("message", (event: MessageEvent<string>) => {
    update({ screen: JSON.parse(event.data) as Screen, online: true });
  });
  // The browser's own retries end at the first error status, which a server that is starting may well give.
  source.addEventListener("error", () => {
    const refused = source.readyState === EventSource.CLOSED;
    source.close();
    update({ online: false });
    setTimeout(() => {
      if (watched?.source !== source) return;
      watched = undefined;
      if (refused && state.screen.me !== as && as !== FIRST_PERSON) go({ as: FIRST_PERSON });
      else watch();
    }, RETRY_MS);
  });
}

export function complain(text: string): void {
  // An open dialog covers the toast.
  const line = [...document.querySelectorAll("dialog[open] .problem")].at(-1);
  if (line) line.textContent = text;
  else {
    const note = el("p", {}, text);
    byId("toast").replaceChildren(note);
    setTimeout(() => note.remove(), 7000);
  }
}

export interface Answer {
  ts?: string;
  mentionsBot?: boolean;
  errors?: Record<string, string>;
}

/** Does something as the current person. A failure is shown to them, and gives undefined. */
export async function act(request: Record<string, unknown>): Promise<Answer | undefined> {
  for (const line of document.querySelectorAll(".problem")) line.textContent = "";
  try {
    const headers = { "content-type": "application/json" };
    const response = await fetch(address("act"), { method: "POST", headers, body: JSON.stringify(request) });
    if (response.ok) return (await response.json()) as Answer;
    complain(await response.text());
  } catch {
    complain("Countersign is not running. Start it, and try again.");
  }
  return undefined;
}
