import { readRoute, writeRoute, type Route } from "./route.js";
import type { Member, Message, Screen } from "./shapes.js";

interface State {
  route: Route;
  screen: Screen;
  online: boolean;
  /** A message just sent, whose thread opens when the first reply comes. */
  awaited?: string;
  /** The message whose control was last used: a modal that opens next belongs to its thread. */
  lastUsed?: Message;
}

export const state: State = {
  route: readRoute(),
  online: false,
  screen: {
    me: "",
    bot: "",
    botConnected: false,
    scripted: false,
    examples: [],
    people: [],
    groups: [],
    channels: [],
    messages: [],
    statuses: [],
    modals: [],
    dmTimes: {},
    entries: {},
  },
};

export const changes = new EventTarget();

export function update(change: Partial<State> = {}): void {
  Object.assign(state, change);
  changes.dispatchEvent(new Event("change"));
}

export function go(to: Partial<Route>): void {
  const route = { ...state.route, mark: undefined, ...(to.place && { thread: undefined }), ...to };
  writeRoute(route);
  update({ route, awaited: undefined });
  changes.dispatchEvent(new Event("navigate"));
}

export function personOf(id: string): Member | undefined {
  return state.screen.people.find((person) => person.id === id);
}

export function nameOf(id: string): string {
  return personOf(id)?.name ?? id;
}

export function authorOf({ user, app }: Message): string {
  return user === app?.bot_id ? app.name : nameOf(user);
}

/** Such as "Countersign is thinking…". */
export function statusIn(channel: string, thread: string): string | undefined {
  const status = state.screen.statuses.find((it) => it.channel === channel && it.thread === thread);
  return status && `${nameOf(state.screen.bot)} ${status.text}`;
}

export function placeName(id: string): string {
  const channel = state.screen.channels.find((it) => it.id === id);
  if (!channel) return "🔒 private channel";
  return channel.kind === "dm" ? nameOf(state.screen.bot) : `#${channel.name}`;
}
