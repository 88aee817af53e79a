import { and, eq, inArray, sql } from "drizzle-orm";
import { readControls } from "../../actions/policies.js";
import { activeMembers } from "../../actions/signers.js";
import { attachments, cards, runs } from "../../db/schema.js";
import { type Db, prepared } from "../../db/transaction.js";
import { readPeople } from "../../people/people.js";
import { groupSeats } from "../../policy/need.js";
import type { Policy } from "../../policy/policy.js";
import { reach } from "../../policy/reach.js";
import { messagesHolding } from "../../runs/messages.js";
import { wouldTakeTyping } from "../../runs/requests.js";
import { retryOrigin } from "../../runs/start.js";
import { readRunState, type RunState } from "../../runs/state.js";
import { permalink } from "../api.js";
import type { Board, Sent } from "../cards/card.js";
import type { SlackServices } from "../services.js";

const cardsOf = prepared("board-cards-of", (db) =>
  db
    .select()
    .from(cards)
    .where(eq(cards.owner, sql.placeholder("owner"))),
);

export async function readSent(db: Db, owner: string): Promise<Map<string, Sent>> {
  return new Map((await cardsOf(db, { owner })).map((sent) => [sent.key, sent]));
}

function groupsInvolved({ tools }: SlackServices, policy: Policy, { plans, actions }: RunState): string[] {
  const planned = new Set(plans.flatMap(({ steps }) => steps.flatMap((step) => step.tools)));
  const needs = [...planned].flatMap((name) =>
    reach(policy, { name, readOnly: tools.find(name)?.spec.readOnly ?? false }),
  );
  const asked = [...needs, ...actions.map(({ requirement }) => requirement)].flatMap(({ need }) => groupSeats(need));
  return [...new Set([...asked, ...actions.flatMap(({ escalatedTo }) => escalatedTo ?? [])])];
}

function peopleInvolved({ run, actions, questions }: RunState): (string | null)[] {
  const acted = actions.flatMap(({ votes, endedBy, editedBy }) => [
    ...votes.map(({ voter }) => voter),
    endedBy,
    editedBy,
  ]);
  return [run.requester, run.endedBy, ...acted, ...questions.map(({ answeredBy }) => answeredBy)];
}

async function readPictures(db: Db, { run, actions }: RunState): Promise<Map<string, string>> {
  const waiting = actions.filter(({ status, editable }) => status === "pending" && !editable).map(({ id }) => id);
  if (waiting.length === 0) return new Map();
  const found = await db
    .select({ owner: attachments.owner, file: attachments.slackFile })
    .from(attachments)
    .where(and(eq(attachments.scopeId, run.id), eq(attachments.role, "picture"), inArray(attachments.owner, waiting)));
  return new Map(found.flatMap(({ owner, file }) => (file ? [[owner, file]] : [])));
}

/** All that a run's cards are drawn from, as of one moment. */
export function readBoard(slack: SlackServices, runId: string): Promise<Board | undefined> {
  return slack.database.snapshot(async (db) => {
    const state = await readRunState(db, runId);
    if (!state) return undefined;
    const { run } = state;
    const { policy, paused } = await readControls(db);
    const members = await activeMembers(db, policy, groupsInvolved(slack, policy, state));
    const people = new Map([
      ...members.map((person) => [person.id, person] as const),
      ...(await readPeople(db, peopleInvolved(state))),
    ]);
    const sent = await readSent(db, runId);
    const retries =
      run.status === "failed"
        ? await db
            .select({ id: runs.id })
            .from(runs)
            .where(eq(runs.origin, retryOrigin(runId)))
        : [];
    return {
      ...state,
      policy,
      paused,
      people,
      sent,
      pictures: await readPictures(db, state),
      holding: await messagesHolding(db, state.scope),
      takesTyping: await wouldTakeTyping(db, state),
      isRetried: retries.length > 0,
      specOf: (tool) => slack.tools.find(tool)?.spec,
      linkTo: (key) => {
        const { channel, ts, thread } =
          key === "thread" ? { channel: run.channel, ts: run.thread, thread: null } : (sent.get(key) ?? {});
        return channel && ts ? permalink(slack.identity, { channel, ts, thread }) : null;
      },
    };
  });
}
