import { and, eq, inArray } from "drizzle-orm";
import type { Action, Scope } from "../../actions/action.js";
import { grantsWithIds, type Grant } from "../../actions/grant-store.js";
import { inquiriesOf, type Inquiry } from "../../actions/inquiry.js";
import { readControls } from "../../actions/policies.js";
import { readRoster } from "../../actions/signers.js";
import { actionsOf } from "../../actions/store.js";
import {
  BIG_OVER,
  bundleIdOf,
  bundleOf,
  isForTheTeam,
  requesterCardKey,
  waitingOf,
  type Bundle,
  type Roster,
} from "../../actions/view.js";
import { readClock } from "../../db/database.js";
import { attachments, lists, scopes } from "../../db/schema.js";
import type { Db } from "../../db/transaction.js";
import { ADMINS } from "../../policy/policy.js";
import { permalink } from "../api.js";
import type { Sent } from "../cards/card.js";
import { readSent } from "../delivery/sent.js";
import type { SlackServices } from "../services.js";

/** All that a scope's approval cards are drawn from. */
export interface Board extends Roster {
  scope: Scope;
  actions: Action[];
  inquiries: Inquiry[];
  /** Those that its actions have earned. */
  grants: Grant[];
  paused: boolean;
  /** By the database's clock. */
  readAt: Date;
  /** By card key. */
  sent: Map<string, Sent>;
  /** The address of a card, or with "thread" of the scope's thread. */
  linkTo: (key: string) => string | null;
  /** Slack's file ids, by action. */
  pictures: Map<string, string>;
  /** The addresses of big batches' files, by bundle and place. Null where Slack refused one. */
  lists: Map<string, string | null>;
  /** Whether a typed "ok" would be taken now. */
  takesTyping: boolean;
}

async function readPictures(db: Db, scope: Scope, actions: Action[]): Promise<Map<string, string>> {
  const waiting = waitingOf(actions)
    .filter(({ editable }) => !editable)
    .map(({ id }) => id);
  if (waiting.length === 0) return new Map();
  const found = await db
    .select({ owner: attachments.owner, file: attachments.slackFile })
    .from(attachments)
    .where(
      and(eq(attachments.scopeId, scope.id), eq(attachments.role, "picture"), inArray(attachments.owner, waiting)),
    );
  return new Map(found.flatMap(({ owner, file }) => (file ? [[owner, file]] : [])));
}

type Basics = Pick<Board, "policy" | "paused" | "sent" | "readAt">;

/** The part of a board that needs only the scope's id, and so can share a round trip with the scope itself. */
export async function readBasics(db: Db, id: string): Promise<Basics> {
  const [{ policy, paused }, sent, readAt] = await Promise.all([readControls(db), readSent(db, id), readClock(db)]);
  return { policy, paused, sent, readAt };
}

/** `more` names groups and people that the caller's own cards show. */
export async function boardFor(
  { identity }: SlackServices,
  db: Db,
  { scope, actions, inquiries, policy, paused, sent, readAt }: Basics & Pick<Board, "scope" | "actions" | "inquiries">,
  more: { groups: string[]; ids: (string | null)[] } = { groups: [], ids: [] },
): Promise<Board> {
  const givers = actions.filter(({ votes }) => votes.some(({ isForGrant }) => isForGrant)).map(({ id }) => id);
  const [pictures, grants, shared] = await Promise.all([
    readPictures(db, scope, actions),
    grantsWithIds(db, givers),
    actions.length > BIG_OVER ? db.select().from(lists).where(eq(lists.scopeId, scope.id)) : [],
  ]);
  // Admins' Home tabs list what a pause keeps back, and calls of unknown outcome.
  const admins = paused || actions.some(({ audience }) => audience.includes(ADMINS)) ? [ADMINS] : [];
  const roster = await readRoster(
    db,
    policy,
    actions,
    [...more.groups, ...admins],
    [scope.requester, ...inquiries.map(({ asker }) => asker), ...grants.map(({ endedBy }) => endedBy), ...more.ids],
  );
  const linkTo = (key: string): string | null => {
    const { channel, ts, thread } =
      key === "thread" ? { channel: scope.channel, ts: scope.thread, thread: null } : (sent.get(key) ?? {});
    return channel && ts ? permalink(identity, { channel, ts, thread }) : null;
  };
  const files = new Map(shared.map(({ key, url }) => [key, url]));
  return {
    ...roster,
    scope,
    actions,
    inquiries,
    grants,
    paused,
    readAt,
    sent,
    pictures,
    lists: files,
    linkTo,
    takesTyping: false,
  };
}

/** As of one moment. */
export function readBoard(slack: SlackServices, id: string): Promise<Board | undefined> {
  return slack.database.snapshot(async (db) => {
    const [[scope], actions, inquiries, basics] = await Promise.all([
      db.select().from(scopes).where(eq(scopes.id, id)),
      actionsOf(db, id),
      inquiriesOf(db, id),
      readBasics(db, id),
    ]);
    return scope && boardFor(slack, db, { scope, actions, inquiries, ...basics });
  });
}

/** The bundle with this id, or the one that the action with this id is in. */
export function bundleOn(board: Board, id: string): Bundle | undefined {
  const wanted = board.actions.find((action) => action.id === id)?.bundle ?? id;
  const [first, ...rest] = board.actions.filter((action) => bundleIdOf(action) === wanted);
  return first && bundleOf([first, ...rest], board);
}

/** The key of the card on which an action is signed: in the team's channel if it has one, or else the requester's. */
export function signingKey(action: Action): string {
  return isForTheTeam(action) && action.requirement.channel ? `team ${bundleIdOf(action)}` : requesterCardKey(action);
}

/** The action that stands for this call now, after any edits and supersessions. */
export function newestOf(board: Board, action: Action): Action {
  return action.status === "superseded"
    ? (board.actions.findLast(({ number }) => number === action.number) ?? action)
    : action;
}
