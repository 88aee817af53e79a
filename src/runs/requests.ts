import { and, desc, eq, exists, gt, inArray, isNull, lt, ne, or } from "drizzle-orm";
import { needsPeople, type Action } from "../actions/action.js";
import { inquiryCardKey, type Inquiry } from "../actions/inquiry.js";
import { requesterCardKey } from "../actions/view.js";
import type { Database } from "../db/database.js";
import { actions, cards, messages, notes, runs } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import { REQUESTER } from "../policy/policy.js";
import { conversationKey, inConversation, replyId, runsAround, type Message } from "./messages.js";
import type { Plan, Question } from "./run.js";
import { readRunState, type RunState } from "./state.js";

/** Something that a run has asked of people. */
export type Request = { state: RunState; openedAt: number; closedAt: number | null } & (
  | { kind: "plan"; plan: Plan }
  | { kind: "question"; question: Question }
  /** What a signer has asked about a call. */
  | { kind: "inquiry"; inquiry: Inquiry }
  | { kind: "action"; action: Action; isTheirs: boolean }
  /** "Did it go through?" Only a click answers it, but a typed "yes" may be meant for it. */
  | { kind: "outcome"; action: Action }
);

/** Slack's clock is not the database's. Counting a request too many only makes us ask for the click. */
const CLOCKS_DIFFER_MS = 5000;

/** The key of the card in the thread that shows a request. */
export const cardKey = {
  plan: ({ version }: Pick<Plan, "version">): string => `plan ${version}`,
  question: ({ id }: Question): string => `question ${id}`,
  action: requesterCardKey,
};

export function requestsOf(state: RunState): Request[] {
  const { run } = state;
  const span = (
    opened: Date,
    closed: Date | number | null | undefined,
  ): Pick<Request, "state" | "openedAt" | "closedAt"> => {
    return { state, openedAt: +opened, closedAt: closed ? +closed : (run.endedAt?.getTime() ?? null) };
  };
  return [
    ...state.plans
      .filter(({ status }) => status !== "adopted" && status !== "automatic")
      .map((plan): Request => ({ ...span(plan.createdAt, plan.decidedAt), kind: "plan", plan })),
    ...state.questions.map((question): Request => ({
      ...span(question.createdAt, question.closedAt),
      kind: "question",
      question,
    })),
    ...state.inquiries.flatMap((inquiry): Request[] => {
      const isOpen =
        inquiry.answer === null &&
        state.actions.some(({ number, status }) => number === inquiry.number && status === "pending");
      return isOpen ? [{ ...span(inquiry.createdAt, null), kind: "inquiry", inquiry }] : [];
    }),
    ...state.actions.filter(needsPeople).flatMap((action): Request[] => {
      const theirVote = action.votes.find(({ voter }) => voter === run.requester);
      const onTeam: Request = { ...span(action.createdAt, action.decidedAt), kind: "action", action, isTheirs: false };
      if (!action.requirement.need[REQUESTER]) return [onTeam];
      const onThem: Request = {
        ...onTeam,
        ...span(action.createdAt, theirVote?.at ?? action.decidedAt),
        isTheirs: true,
      };
      return theirVote ? [onThem, { ...onTeam, openedAt: theirVote.at }] : [onThem];
    }),
    ...state.actions.flatMap((action): Request[] => {
      const { status, sends, endedBy, createdAt, changedAt } = action;
      if (status === "unknown") return [{ state, openedAt: +changedAt, closedAt: null, kind: "outcome", action }];
      const wasSettledByAPerson = sends > 0 && endedBy !== null;
      return wasSettledByAPerson
        ? [{ state, openedAt: +createdAt, closedAt: +changedAt, kind: "outcome", action }]
        : [];
    }),
  ];
}

/** What the author of a message had going in its thread at the moment that they sent it. */
export interface Situation {
  /** Their runs that were unfinished. */
  states: RunState[];
  /** What was open then. It may have closed since. */
  requests: Request[];
}

export async function situationOf(database: Database, message: Message): Promise<Situation> {
  const sentAt = Number(message.ts) * 1000;
  const concerned = await database.snapshot(async (db) => {
    const isTheirs = and(runsAround(message), eq(runs.requester, message.author));
    const wasUnfinished = or(isNull(runs.endedAt), gt(runs.endedAt, new Date(sentAt)));
    const isInDoubt = exists(
      db
        .select({ id: actions.id })
        .from(actions)
        .where(and(eq(actions.scopeId, runs.id), eq(actions.status, "unknown"))),
    );
    const found: RunState[] = [];
    for (const { id } of await db
      .select({ id: runs.id })
      .from(runs)
      .where(and(isTheirs, or(wasUnfinished, isInDoubt)))
      .orderBy(runs.createdAt)) {
      const state = await readRunState(db, id);
      if (state) found.push(state);
    }
    return found;
  });
  const wasOpen = ({ openedAt, closedAt }: Request): boolean =>
    openedAt <= sentAt + CLOCKS_DIFFER_MS && (closedAt === null || closedAt > sentAt);
  const states = concerned.filter(({ run }) => run.endedAt === null || +run.endedAt > sentAt);
  return { states, requests: concerned.flatMap(requestsOf).filter(wasOpen) };
}

export function waitsOnRequester(request: Request): boolean {
  return request.kind !== "action" || request.isTheirs;
}

/** Why a typed "ok" or "no" might not mean what it seems to. */
export type Doubt = "not_shown" | "others_wrote" | "we_asked";

/**
 * Whether a word typed at `ts` would plainly answer this request. `othersAt` holds the times at which Slack says that
 * other people wrote, since their messages may reach us later.
 */
export async function doubtAbout(db: Db, request: Request, ts: string, othersAt: string[] = []): Promise<Doubt | null> {
  if (request.kind === "outcome") return "not_shown";
  const { run } = request.state;
  const key =
    request.kind === "plan"
      ? cardKey.plan(request.plan)
      : request.kind === "question"
        ? cardKey.question(request.question)
        : request.kind === "inquiry"
          ? inquiryCardKey(request.inquiry)
          : cardKey.action(request.action);
  const [card] = await db
    .select()
    .from(cards)
    .where(and(eq(cards.owner, run.id), eq(cards.key, key)));
  const since = card?.whole ? card.ts : null;
  if (since === null || since > ts) return "not_shown";

  const before = await db
    .select({ channel: messages.channel, ts: messages.ts, author: messages.author })
    .from(messages)
    .where(and(inConversation(conversationKey(run)), lt(messages.ts, ts)))
    .orderBy(desc(messages.ts))
    .limit(200);
  const others = [...othersAt, ...before.filter(({ author }) => author !== run.requester).map((each) => each.ts)];
  if (others.some((at) => at > since && at < ts)) return "others_wrote";
  const isSince = gt(notes.createdAt, new Date(Number(since) * 1000));
  const chat = await db
    .select({ text: notes.text })
    .from(notes)
    .where(and(inArray(notes.id, before.map(replyId)), isNull(notes.person), isSince));
  return chat.some(({ text }) => /[?？؟](?!["\w])/.test(text)) ? "we_asked" : null;
}

/** Whether an "ok" typed in the run's thread now would be taken. Only then may a card invite one. */
export async function wouldTakeTyping(db: Db, state: RunState): Promise<boolean> {
  const { id, channel, thread, requester } = state.run;
  const [request, ...more] = requestsOf(state).filter((each) => each.closedAt === null && waitsOnRequester(each));
  if (request?.kind !== "action" || more.length > 0) return false;
  const isBeside = and(
    eq(runs.channel, channel),
    eq(runs.thread, thread),
    eq(runs.requester, requester),
    ne(runs.id, id),
    isNull(runs.endedAt),
  );
  if ((await db.$count(runs, isBeside)) > 0) return false;
  // A card that is not there yet is the one being drawn.
  return ["not_shown", null].includes(await doubtAbout(db, request, "9"));
}
