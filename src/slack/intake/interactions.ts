import type { RespondFn } from "@slack/bolt";
import type { ModalView } from "@slack/types";
import { z } from "zod";
import { NoSuchScope } from "../../actions/command.js";
import { within } from "../../base/time.js";
import { causeOf } from "../../db/errors.js";
import { tell } from "../../people/notes.js";
import { ACCOUNT_LISTENERS } from "../accounts.js";
import { codeOf } from "../api.js";
import { APPROVAL_LISTENERS } from "../approvals/listeners.js";
import { infoModal } from "../cards/modal.js";
import { COVER_LISTENERS } from "../home/cover.js";
import { HOME_LISTENERS } from "../home/listeners.js";
import { openHome } from "../home/publish.js";
import { RUN_LISTENERS } from "../runs/listeners.js";
import { SCHEDULE_LISTENERS } from "../schedules/listeners.js";
import type { SlackServices } from "../services.js";
import { slackId, timestamp } from "./events.js";
import { Declined, formState, UNKNOWN, type Click, type FormResponse } from "./gesture.js";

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

const PARTS = [
  APPROVAL_LISTENERS,
  RUN_LISTENERS,
  SCHEDULE_LISTENERS,
  HOME_LISTENERS,
  COVER_LISTENERS,
  ACCOUNT_LISTENERS,
];
const CLICKS = new Map(PARTS.flatMap(({ clicks }) => Object.entries(clicks)));
const OPENINGS = new Map(PARTS.flatMap(({ openings }) => Object.entries(openings)));
const FORMS = new Map(PARTS.flatMap(({ forms }) => Object.entries(forms)));

function asDeclined({ log }: SlackServices, error: unknown): Declined {
  if (error instanceof Declined) return error;
  if (error instanceof NoSuchScope) return new Declined(UNKNOWN);
  if (codeOf(error)?.endsWith("trigger_id")) return new Declined("I was too slow to open that. Please click again.");
  log.error({ cause: causeOf(error) }, "a click failed");
  return new Declined(
    "Something went wrong on my side, so that may not have counted. Look at the card, and try again.",
    { mayRetry: true },
  );
}

function show({ api }: SlackServices, { trigger_id, view: from }: Clicked, view: ModalView): Promise<unknown> {
  return from?.type === "modal"
    ? api.call("views.update", (client) => client.views.update({ view_id: from.id, view }))
    : api.call("views.open", (client) => client.views.open({ trigger_id, view }));
}

/** Says why a click did not count, where the person is looking. */
async function explain(slack: SlackServices, body: Clicked, { message: text, link }: Declined): Promise<void> {
  const { user, container, message, view } = body;
  // Home and modals have no place for a message, so they get a modal. If that fails, a direct message will do.
  if (view && (await within(500, show(slack, body, infoModal(text, link))).catch(() => false))) return;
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
  const opening = OPENINGS.get(name);
  // Opening a modal decides nothing, and its trigger needs all the time there is.
  if (opening) await ack();
  try {
    await (opening ? show(slack, body, await opening(click)) : CLICKS.get(name)?.(click));
  } catch (error) {
    await explain(slack, body, asDeclined(slack, error));
  }
  if (!opening) await ack();
  if (click.isAtHome && name !== "home") await openHome(slack, click.person);
}

export async function onSubmit(slack: SlackServices, payload: unknown): Promise<FormResponse | void> {
  const { user, view } = submitted.parse(payload);
  const entries = view.state?.values ?? {};
  try {
    return await FORMS.get(view.callback_id)?.({
      slack,
      person: user.id,
      value: view.private_metadata,
      entries,
      blocks: view.blocks,
    });
  } catch (error) {
    const { message: text, link, mayRetry } = asDeclined(slack, error);
    // If trying again may work, the form stays open, so that nothing that was typed is lost.
    const [field] = mayRetry ? Object.keys(entries) : [];
    return field
      ? { response_action: "errors", errors: { [field]: text } }
      : { response_action: "update", view: infoModal(text, link) };
  }
}
