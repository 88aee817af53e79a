import { z } from "zod";
import type { Action, Scope } from "../../actions/action.js";
import { withScope } from "../../actions/command.js";
import { readAction } from "../../actions/store.js";
import { refuse, type Refused } from "../../actions/vote.js";
import { storable } from "../../base/text.js";
import type { SeenPlan } from "../../runs/gate.js";
import { type AnyRefusal, EXPLANATIONS } from "../../runs/refusals.js";
import { cardKey } from "../../runs/requests.js";
import { signingKey, togetherWith } from "../approvals/approval-cards.js";
import type { Board } from "../cards/card.js";
import { readBoard } from "../delivery/board.js";
import type { SlackServices } from "../services.js";

const option = z.object({ value: z.string() });
const entry = z.object({
  value: z.string().transform(storable).nullish(),
  selected_date: z.string().nullish(),
  selected_option: option.nullish(),
  selected_options: z.array(option).nullish(),
});

/** What has been entered, by block and element. Slack may leave it out. */
export const formState = z.object({ values: z.record(z.string(), z.record(z.string(), entry)) }).nullish();
export type Entries = NonNullable<z.infer<typeof formState>>["values"];

/** A click or a submission: who made it, and the ids that it carried. */
export interface Gesture {
  slack: SlackServices;
  person: string;
  value: string;
  entries: Entries;
}

/** Something to tell the person, and nobody else. */
export interface Explained {
  explain: string;
  link?: string | null;
}

/** A gesture changed nothing, for this reason. */
export class Declined extends Error implements Explained {
  constructor(
    readonly explain: string,
    readonly link: string | null = null,
  ) {
    super(explain);
  }
}

export const UNKNOWN = "I don't know that request. Its card may be from another installation.";

export function idIn(value: string): string {
  const [id] = value.split(" ");
  if (!z.uuid().safeParse(id).success || !id) throw new Declined(UNKNOWN);
  return id;
}

export function planIn(value: string): SeenPlan {
  return { run: idIn(value), version: z.coerce.number().int().catch(0).parse(value.split(" ")[1]) };
}

export function ticksIn(selected: { value: string }[]): Scope["ticks"] {
  return (["web", "code"] as const).filter((tick) => selected.some(({ value }) => value === tick));
}

export async function boardOf({ slack }: Gesture, runId: string): Promise<Board> {
  const board = await readBoard(slack, runId);
  if (!board) throw new Declined(UNKNOWN);
  return board;
}

export async function actionIn({ slack, value }: Gesture): Promise<Action> {
  const action = await readAction(slack.database.db, idIn(value));
  if (!action) throw new Declined(UNKNOWN);
  return action;
}

/** What a gesture was about. */
export interface About {
  run: string;
  action?: Action;
}

async function newestCard(gesture: Gesture, { run, action }: About): Promise<string | null> {
  const board = await boardOf(gesture, run);
  const newest = action && board.actions.findLast(({ number }) => number === action.number);
  return (
    board.linkTo(newest ? signingKey(togetherWith(board.actions, newest)) : cardKey.plan(board.run)) ??
    board.linkTo("thread")
  );
}

/** Throws the explanation of a refusal, with a link to the new card if the one that was clicked has been replaced. */
export async function insistOn(
  gesture: Gesture,
  about: About,
  outcome: { ok: true } | Refused<AnyRefusal>,
): Promise<void> {
  if (outcome.ok) return;
  const isReplaced = outcome.refusal === "superseded" || outcome.refusal === "plan_replaced";
  throw new Declined(EXPLANATIONS[outcome.refusal], isReplaced ? await newestCard(gesture, about) : null);
}

/** Refuses to open a form that could only end in this refusal, and puts that on record. */
export async function refuseIf(
  gesture: Gesture,
  about: About,
  tried: string,
  refusal: AnyRefusal | null,
): Promise<void> {
  if (!refusal) return;
  const refused = await withScope(gesture.slack, "refuse", { scope: about.run }, (command) =>
    Promise.resolve(refuse(command, gesture.person, tried, refusal, about.action?.id)),
  );
  await insistOn(gesture, about, refused);
}
