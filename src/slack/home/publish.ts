import type { KnownBlock } from "@slack/types";
import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { actionsWaitingOn } from "../../actions/inbox.js";
import { readControls } from "../../actions/policies.js";
import { isAdmin, signerOf } from "../../actions/signers.js";
import { people } from "../../db/schema.js";
import { readPerson } from "../../people/people.js";
import type { Signer } from "../../policy/seats.js";
import { askedOf, runsOf } from "../../runs/history.js";
import { lessonsOf } from "../../runs/lessons.js";
import { isPaused, readRunState } from "../../runs/state.js";
import { permalink } from "../api.js";
import { unknownCard } from "../approvals/action-card.js";
import { signingCard, togetherWith } from "../approvals/approval-cards.js";
import { line, link, paragraph } from "../cards/blocks.js";
import type { Board } from "../cards/card.js";
import { type HomeTab, homeView, lessonEntry, runEntry } from "./view.js";
import { planCard } from "../runs/plan-card.js";
import { questionCard } from "../runs/question-card.js";
import type { SlackServices } from "../services.js";
import { readBoard } from "../delivery/board.js";

const PER_PAGE: Record<HomeTab, number> = { waiting: 5, runs: 10, lessons: 10 };
const ROOM_FOR_ENTRIES = 85;

const place = z
  .tuple([z.enum(["waiting", "runs", "lessons"]), z.coerce.number().int().min(0).max(1000)])
  .catch(["waiting", 0]);

/** An entry is drawn only if it is on the page. */
type Entry = () => Promise<KnownBlock[]>;

function onTask(board: Board, blocks: KnownBlock[]): KnownBlock[] {
  return [
    paragraph([`For “${line(board.run.task, 150)}” · `, link(board.linkTo("thread") ?? "", "thread")]),
    ...blocks,
  ];
}

async function waiting(slack: SlackServices, signer: Signer, most: number): Promise<Entry[]> {
  const { db } = slack.database;
  const item = (at: Date, runId: string, draw: (board: Board) => KnownBlock[]): { at: number; entry: Entry } => ({
    at: at.getTime(),
    entry: async () => {
      const board = await readBoard(slack, runId);
      return board ? draw(board) : [];
    },
  });
  const actions = (await actionsWaitingOn(db, signer, most)).map(({ id, scopeId, createdAt }) =>
    item(createdAt, scopeId, (board) => {
      const action = board.actions.find((each) => each.id === id);
      if (action?.status === "unknown") return onTask(board, unknownCard(board, action).blocks);
      return action ? signingCard(board, togetherWith(board.actions, action), "elsewhere").blocks : [];
    }),
  );
  const asked = (await askedOf(db, signer.id)).map(({ run, question }) =>
    item(question?.createdAt ?? run.changedAt, run.id, (board) => {
      const plan = board.plans.find(({ status }) => status === "proposed");
      return question
        ? onTask(board, questionCard(board, question).blocks)
        : plan
          ? onTask(board, planCard(board, plan).blocks)
          : [];
    }),
  );
  return [...actions, ...asked].sort((a, b) => a.at - b.at).map(({ entry }) => entry);
}

/** The page's entries, and one more if there is a next page. */
async function entriesOf(slack: SlackServices, signer: Signer, tab: HomeTab, page: number): Promise<Entry[]> {
  const { db } = slack.database;
  const [limit, offset] = [PER_PAGE[tab] + 1, page * PER_PAGE[tab]];
  if (tab === "waiting") return (await waiting(slack, signer, offset + limit)).slice(offset, offset + limit);
  if (tab === "lessons")
    return (await lessonsOf(db, signer.id, limit, offset)).map((lesson) => () => Promise.resolve(lessonEntry(lesson)));
  return (await runsOf(db, signer.id, limit, offset)).map((run) => async () => {
    const state = run.endedAt ? undefined : await readRunState(db, run.id);
    return runEntry(
      run,
      state !== undefined && isPaused(state),
      permalink(slack.identity, { channel: run.channel, ts: run.thread }),
    );
  });
}

export async function publishHome(slack: SlackServices, id: string): Promise<void> {
  const { db } = slack.database;
  const person = await readPerson(db, id);
  const { policy, paused } = await readControls(db);
  const signer = signerOf(policy, person);
  const [tab, wanted] = place.parse(person?.homePlace?.split(" "));
  let [page, found] = [wanted, signer ? await entriesOf(slack, signer, tab, wanted) : []];
  if (signer && page > 0 && found.length === 0) [page, found] = [0, await entriesOf(slack, signer, tab, 0)];

  const drawn = await Promise.all(found.slice(0, PER_PAGE[tab]).map((entry) => entry()));
  let room = ROOM_FOR_ENTRIES;
  const entries = drawn.filter((blocks) => blocks.length > 0 && (room -= blocks.length + 1) >= 0);
  const view = homeView({
    tab,
    page,
    entries,
    hasMore: found.length > PER_PAGE[tab],
    paused,
    isAdmin: isAdmin(policy, person),
  });
  await slack.api.call("views.publish", (client) => client.views.publish({ user_id: id, view }), { waiter: id });
}

/** Notes that someone is looking at their Home, and has it drawn. Without a `homePlace` it stays where it is. */
export function openHome({ database }: SlackServices, id: string, homePlace?: string): Promise<void> {
  return database.transact("open-home", async (tx) => {
    await tx.db
      .update(people)
      .set({ homeOpenedAt: sql`now()`, homePlace })
      .where(eq(people.id, id));
    tx.schedule({ kind: "home", subject: id });
  });
}
