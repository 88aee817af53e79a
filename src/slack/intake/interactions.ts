import type { RespondFn } from "@slack/bolt";
import { z } from "zod";
import { NoSuchScope } from "../../actions/command.js";
import { within } from "../../base/time.js";
import { causeOf } from "../../db/errors.js";
import { tell } from "../../people/notes.js";
import { codeOf } from "../api.js";
import { openHome } from "../home/publish.js";
import { type Form, infoModal } from "../cards/modal.js";
import type { SlackServices } from "../services.js";
import { type Click, CLICKS } from "./clicks.js";
import { slackId, timestamp } from "./events.js";
import { Declined, type Explained, formState, UNKNOWN } from "./gesture.js";
import { OPENINGS } from "./openings.js";
import { type Response, SUBMISSIONS } from "./submissions.js";

const clicked = z.object({
  user: z.object({ id: slackId }),
  trigger_id: z.string(),
  container: z.object({ channel_id: slackId.nullish(), thread_ts: timestamp.nullish() }).nullish(),
  message: z.object({ ts: timestamp.nullish(), thread_ts: timestamp.nullish() }).nullish(),
  view: z.object({ id: z.string(), type: z.string(), state: formState }).nullish(),
  state: formState,
  actions: z.tuple(
    [
      z.object({
        action_id: z.string(),
        block_id: z.string(),
        value: z.string().nullish(),
        selected_options: z.array(z.object({ value: z.string() })).nullish(),
      }),
    ],
    z.unknown(),
  ),
});
type Clicked = z.infer<typeof clicked>;

const submitted = z.object({
  user: z.object({ id: slackId }),
  view: z.object({
    callback_id: z.string(),
    private_metadata: z.string(),
    blocks: z.array(z.unknown()),
    state: formState,
  }),
});

function explanationOf({ log }: SlackServices, error: unknown): Explained {
  if (error instanceof Declined) return error;
  if (error instanceof NoSuchScope) return { explain: UNKNOWN };
  if (codeOf(error)?.endsWith("trigger_id")) return { explain: "I was too slow to open that. Please click again." };
  log.error({ cause: causeOf(error) }, "a click failed");
  return { explain: "Something went wrong on my side, so that may not have counted. Look at the card, and try again." };
}

async function explain(
  slack: SlackServices,
  { user, container, message }: Clicked,
  { explain: text, link }: Explained,
): Promise<void> {
  const root = container?.thread_ts ?? message?.thread_ts;
  // Whoever clicks the first message of a thread is looking at the channel.
  const [channel, thread] = [container?.channel_id, root === message?.ts ? null : root];
  try {
    await slack.database.transact("explain", (tx) => tell(tx, { person: user.id, channel, thread, text, link }));
  } catch {
    // With the database away, this is the only way left to say that the click did not count.
    const direct = { channel: channel ?? user.id, user: user.id, thread_ts: thread ?? undefined, text };
    await slack.api.call("chat.postEphemeral", (client) => client.chat.postEphemeral(direct));
  }
}

async function open(click: Click, name: string, { trigger_id, view: from }: Clicked): Promise<void> {
  const view = await OPENINGS[name]?.(click);
  if (!view) return;
  const { api } = click.slack;
  if (from?.type === "modal")
    await api.call("views.update", (client) => client.views.update({ view_id: from.id, view }));
  else await api.call("views.open", (client) => client.views.open({ trigger_id, view }));
}

/** Slack never sends a click twice, so one is acknowledged only once it, or why it did not count, is stored. */
export async function onClick(
  slack: SlackServices,
  payload: unknown,
  ack: () => Promise<void>,
  respond: RespondFn,
): Promise<void> {
  const body = clicked.parse(payload);
  const [{ action_id, block_id, value, selected_options }] = body.actions;
  const [name = ""] = action_id.split(" ");
  const click: Click = {
    slack,
    person: body.user.id,
    // A checkbox has no value of its own, so its block's id carries the plan.
    value: value ?? block_id.replace(/^ticks /, ""),
    entries: (body.state ?? body.view?.state)?.values ?? {},
    selected: selected_options ?? [],
    isAtHome: body.view?.type === "home",
    replace: (content) => within(1000, respond({ ...content, replace_original: true })),
  };
  const isOpening = Object.hasOwn(OPENINGS, name);
  // Opening a modal decides nothing, and its trigger needs all the time there is.
  if (isOpening) await ack();
  const act = isOpening ? open(click, name, body) : Object.hasOwn(CLICKS, name) ? CLICKS[name]?.(click) : undefined;
  const explained = await Promise.resolve(act).catch((error: unknown) => explanationOf(slack, error));
  if (explained) await explain(slack, body, explained);
  if (!isOpening) await ack();
  if (click.isAtHome && name !== "home") await openHome(slack, click.person);
}

export async function onSubmit(slack: SlackServices, payload: unknown): Promise<Response | void> {
  const { user, view } = submitted.parse(payload);
  if (!Object.hasOwn(SUBMISSIONS, view.callback_id)) return;
  const entries = view.state?.values ?? {};
  try {
    return await SUBMISSIONS[view.callback_id as Form]({
      slack,
      person: user.id,
      value: view.private_metadata,
      entries,
      blocks: view.blocks,
    });
  } catch (error) {
    const { explain: text, link } = explanationOf(slack, error);
    // If trying again may work, the form stays open, so that nothing that was typed is lost.
    const [field] = text.endsWith("try again.") ? Object.keys(entries) : [];
    return field
      ? { response_action: "errors", errors: { [field]: text } }
      : { response_action: "update", view: infoModal(text, link) };
  }
}
