import { byId, setText } from "./dom.js";
import { keepingFocus, wireFocus } from "./focus.js";
import { openGuide } from "./guide.js";
import { drawModal, wireModal } from "./modal.js";
import { drawPanes, followEnd } from "./panes.js";
import { readRoute, writeRoute, type Route } from "./route.js";
import { act, watch } from "./server.js";
import { actors, drawSidebar } from "./sidebar.js";
import { changes, go, nameOf, state, update } from "./state.js";
import { loadUnsentFiles } from "./unsent.js";

let homeOpenedBy: string | undefined;
/** The newest private note that the current person had at the last drawing. */
let noted: { person: string; ts: string } | undefined;
/** A button that is redrawn between press and release never gets its click, so drawing waits for the release. */
let isPressing = false;

function drawStatus(): void {
  const { online, screen } = state;
  const trouble = !online ? "Reconnecting…" : !screen.botConnected && "Waiting for the bot…";
  setText(byId("status"), trouble || `You are ${nameOf(screen.me)}`);
  byId("status").classList.toggle("trouble", Boolean(trouble));
  byId("scripted").hidden = !screen.scripted;
}

/** A private note answers what the person just did, so one that would land out of sight is gone to. */
function wayToNewNote(): Partial<Route> | undefined {
  const { route, screen } = state;
  const note = screen.messages.findLast((it) => it.visibleTo);
  const isNew = note && noted?.person === screen.me && note.ts > noted.ts;
  noted = { person: screen.me, ts: note?.ts ?? "" };
  if (!isNew || note.channel !== route.place || note.thread_ts === route.thread) return undefined;
  const isBeside = !note.thread_ts && matchMedia("(width >= 1000px)").matches;
  return isBeside ? undefined : { thread: note.thread_ts };
}

function draw(): void {
  watch();
  drawStatus();
  const { route, screen, awaited } = state;
  if (screen.me !== route.as || isPressing) return;

  // One person's DM stands in for another's, so that switching shows what the bot sent to each.
  const dm = screen.channels.find((it) => it.kind === "dm")?.id;
  if (dm && route.place.startsWith("D") && route.place !== dm && !route.mark) return go({ place: dm });
  if (awaited && screen.messages.some((it) => it.thread_ts === awaited)) return go({ thread: awaited });
  const toNote = wayToNewNote();
  if (toNote) return go(toNote);
  // A link to a thread points at its first message.
  if (route.mark && !route.thread && screen.messages.some((it) => it.thread_ts === route.mark)) {
    route.thread = route.mark;
    writeRoute(route, "replace");
  }

  const atHome = route.place === "home" && state.online ? route.as : undefined;
  if (atHome && atHome !== homeOpenedBy) void act({ do: "openHome" });
  homeOpenedBy = atHome;
  keepingFocus(() => {
    drawPanes();
    drawSidebar();
    drawModal();
  });
}

function showMenu(open: boolean): void {
  keepingFocus(() => document.body.classList.toggle("menu-open", open));
  byId("menu").ariaExpanded = String(open);
}

function closeThread(): void {
  const { thread } = state.route;
  go({ thread: undefined });
  byId("messages")
    .querySelector<HTMLElement>(`[data-focus$="${CSS.escape(`${thread} thread`)}"]`)
    ?.focus();
}

function onKey(event: KeyboardEvent): void {
  if (document.querySelector("dialog[open]")) return;
  const person = event.altKey && actors()[Number(/^Digit(\d)$/.exec(event.code)?.[1]) - 1];
  const step = event.altKey && { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (event.key === "Escape" && document.body.classList.contains("menu-open")) showMenu(false);
  else if (event.key === "Escape" && state.route.thread) closeThread();
  // On some keyboards Alt and a digit types a sign such as @ or #, which must stay typed.
  else if (person && (/^\d$/.test(event.key) || !(event.target instanceof HTMLTextAreaElement))) go({ as: person.id });
  else if (step) {
    const places = [...byId("sidebar").querySelectorAll<HTMLElement>(".place")];
    places.at((places.findIndex((it) => it.ariaCurrent) + step) % places.length)?.click();
  } else return;
  event.preventDefault();
}

function wireTheme(): void {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  byId("theme").addEventListener("click", () => {
    const isDark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  });
}

function wirePresses(): void {
  document.addEventListener("pointerdown", ({ button, target }) => {
    const pressed = button === 0 && target instanceof Element && target.closest("button, a, .choices label");
    isPressing = Boolean(pressed);
  });
  const release = (): void => {
    if (!isPressing) return;
    isPressing = false;
    // The click follows in the same task.
    setTimeout(draw);
  };
  for (const type of ["pointerup", "pointercancel", "blur"]) window.addEventListener(type, release);

  // The first click of a double click may move another button under the pointer, so the second is for nothing.
  const ignoreRepeat = (event: MouseEvent): void => {
    if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("button, a, dialog.menu"))
      return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("click", ignoreRepeat, { capture: true });
}

wirePresses();
wireFocus();
wireTheme();
wireModal();
for (const id of ["messages", "replies"]) followEnd(byId(id));
for (const id of ["open-guide", "scripted"]) byId(id).addEventListener("click", openGuide);
byId("close-guide").addEventListener("click", () => byId<HTMLDialogElement>("guide").close());
byId("close-thread").addEventListener("click", closeThread);
byId("menu").addEventListener("click", () => showMenu(!document.body.classList.contains("menu-open")));
document.body.addEventListener("click", (event) => event.target === document.body && showMenu(false));
document.addEventListener("keydown", onKey);
window.addEventListener("popstate", () => update({ route: readRoute() }));
await loadUnsentFiles();
changes.addEventListener("change", draw);
changes.addEventListener("navigate", () => showMenu(false));
watch();
