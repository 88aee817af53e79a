import { z } from "zod";
import { ASSISTANT } from "./apps.js";
import { viewProblems } from "./block-kit/problems.js";
import { NotAcknowledged, type Delivery } from "./delivery.js";
import { dmOf } from "./directory.js";
import type { Attachment } from "./files.js";
import { formErrors } from "./form.js";
import { APP, SHORTCUT, TEAM } from "./identity.js";
import type { Attached, Cell, Entry, Message, Surface, View } from "./page/shapes.js";
import { dispatches, valueOf, type Placed } from "./page/surface.js";
import { messagePayload, statePayload, valuePayload, viewPayload, type Payload } from "./payloads.js";
import { encodeTyped } from "./typing.js";
import type { ViewDraft } from "./views.js";
import type { Workspace } from "./workspace.js";

export interface Saying {
  channel: string;
  text: string;
  thread?: string;
  files?: Attachment[];
  forward?: Message;
  /** A pasted table, headings first. */
  table?: Cell[][];
  /** Posted by an app in this person's name. */
  viaApp?: boolean;
  /** The text is already in Slack's wire form, and goes without blocks. */
  raw?: boolean;
}

const submissionAnswer = z.union([
  z.object({ response_action: z.literal("errors"), errors: z.record(z.string(), z.string().min(1)) }),
  z.object({ response_action: z.enum(["update", "push"]), view: z.looseObject({ type: z.literal("modal") }) }),
  z.object({ response_action: z.literal("clear") }),
  z.object({ response_action: z.undefined().optional() }),
]);

/** What people do in Slack. It asks nobody's leave, so that tests can act on stale cards and as anyone. */
export class Gestures {
  readonly #workspace: Workspace;
  readonly #delivery: Delivery;
  readonly #triggerMs: number;

  constructor(workspace: Workspace, delivery: Delivery, triggerMs: number) {
    this.#workspace = workspace;
    this.#delivery = delivery;
    this.#triggerMs = triggerMs;
  }

  say(user: string, { channel, text, thread, files = [], forward, table, viaApp, raw }: Saying): Message {
    const { directory, messages } = this.#workspace;
    const attachments: Attached[] = [];
    if (forward) attachments.push({ kind: "forward", message: forward });
    if (table) attachments.push({ kind: "table", rows: table });
    return messages.post({
      user,
      channel: directory.channelId(channel),
      thread_ts: thread,
      ...(raw ? { text } : encodeTyped(directory, text)),
      files: files.map((file) => this.#workspace.files.add(user, file)),
      ...(attachments.length > 0 && { attachments }),
      ...(viaApp && { app: ASSISTANT }),
    });
  }

  /** Only the words change: files and attachments stay. */
  edit(message: Message, text: string, raw = false): Message {
    const { directory, messages } = this.#workspace;
    return messages.update(message, raw ? { text, blocks: [] } : encodeTyped(directory, text));
  }

  /** Picks "Ask Countersign" from a message's menu, wherever the message is. Resolves on the acknowledgement. */
  async shortcut(user: string, message: Message): Promise<void> {
    const workspace = this.#workspace;
    if (!workspace.scopes.includes("commands")) {
      throw new NotAcknowledged("Slack offers no shortcut of an app that lacks the scope `commands`.");
    }
    await this.#interact(user, {
      type: "message_action",
      callback_id: SHORTCUT,
      action_ts: workspace.messages.nextTs(),
      channel: this.#channel(message),
      message_ts: message.ts,
      message: messagePayload(workspace, message),
      response_url: `${this.#responseUrl(user, message)}?shortcut=true`,
    });
  }

  openHome(user: string): void {
    const home = this.#workspace.views.homeOf(user);
    const view = home && viewPayload(this.#workspace, home);
    const event_ts = this.#workspace.messages.nextTs();
    this.#delivery.sendEvent({ type: "app_home_opened", user, channel: dmOf(user), tab: "home", view, event_ts });
  }

  /** Presses a button, or gives a control a value. Resolves once the bot has acknowledged, if it is told. */
  async use(user: string, surface: Surface, placed: Placed, value?: Entry["value"]): Promise<void> {
    const { entries, messages } = this.#workspace;
    const { block, control } = placed;
    const ids = { block_id: block.block_id, action_id: control.action_id };
    if (value !== undefined) entries.put(user, surface, { ...ids, value });
    this.#workspace.changed();
    if (!dispatches(block)) return;

    const { type, text, style, url } = control;
    const detail =
      type === "button"
        ? { type, text, style, url, value: control.value }
        : valuePayload(control, valueOf(placed, entries.of(user, surface)));
    const actions = [{ ...ids, ...detail, action_ts: messages.nextTs() }];
    await this.#interact(user, { type: "block_actions", ...this.#container(user, surface), actions });
  }

  /** Resolves with the errors shown beside fields, by block_id: none if the form was taken. */
  async submit(user: string, view: View): Promise<Record<string, string>> {
    const { entries, views } = this.#workspace;
    const refused = formErrors(view, entries.of(user, view));
    if (Object.keys(refused).length > 0) return refused;

    const payload = { type: "view_submission", view: viewPayload(this.#workspace, view, user), response_urls: [] };
    const answer = submissionAnswer.safeParse((await this.#interact(user, payload)) ?? {}).data;
    if (!answer) throw new NotAcknowledged("The bot answered the form with something that Slack would not understand.");
    if (answer.response_action === "errors") {
      const inputs = view.blocks.filter((block) => block.type === "input").map((block) => block.block_id);
      const stray = Object.keys(answer.errors).find((id) => !inputs.includes(id));
      if (stray) throw new NotAcknowledged(`The bot put an error on "${stray}", which is not an input block.`);
      return answer.errors;
    }

    if (answer.response_action === "update" || answer.response_action === "push") {
      const problems = viewProblems(answer.view);
      if (problems.length > 0) throw new NotAcknowledged(`The bot answered with a bad view: ${problems.join("; ")}`);
      if (answer.response_action === "push") views.add(user, answer.view as ViewDraft);
      else views.replace(view, answer.view as ViewDraft);
    } else views.close(...(answer.response_action === "clear" ? views.modalsOf(user) : [view]));
    this.#workspace.changed();
    return {};
  }

  /** `all` is the cross in the corner, which closes the whole stack. */
  async close(user: string, view: View, all = false): Promise<void> {
    const { views } = this.#workspace;
    const is_cleared = all || view.clear_on_close === true;
    const payload = { type: "view_closed", view: viewPayload(this.#workspace, view, user), is_cleared };
    views.close(...(is_cleared ? views.modalsOf(user) : [view]));
    this.#workspace.changed();
    if (view.notify_on_close) await this.#interact(user, payload);
  }

  #container(user: string, surface: Surface): Payload {
    const workspace = this.#workspace;
    if (surface.type !== "message") {
      return { container: { type: "view", view_id: surface.id }, view: viewPayload(workspace, surface, user) };
    }
    const { channel, ts, thread_ts, visibleTo } = surface;
    return {
      container: { type: "message", message_ts: ts, thread_ts, channel_id: channel, is_ephemeral: Boolean(visibleTo) },
      channel: this.#channel(surface),
      // Slack keeps no copy of a private note, so it cannot send one.
      message: visibleTo ? undefined : messagePayload(workspace, surface),
      state: statePayload(surface, workspace.entries.of(user, surface)),
      response_url: this.#responseUrl(user, surface),
    };
  }

  #channel({ channel }: Message): Payload {
    return { id: channel, name: this.#workspace.directory.channels.get(channel)?.name || "directmessage" };
  }

  #responseUrl(user: string, { channel, ts }: Message): string {
    return `${this.#workspace.origin}/respond/${channel}/${ts}/${user}`;
  }

  async #interact(user: string, payload: Payload & { type: string }): Promise<unknown> {
    const { directory } = this.#workspace;
    const name = directory.people.get(user)?.name.toLowerCase();
    const answer = await this.#delivery.interact({
      ...payload,
      api_app_id: APP,
      team: { id: TEAM, domain: "playground" },
      user: { id: user, name, username: name, team_id: directory.teamOf(user) },
      trigger_id: this.#workspace.newTrigger(user, this.#triggerMs),
      is_enterprise_install: false,
    });
    this.#workspace.changed();
    return answer;
  }
}
