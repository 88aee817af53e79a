import type { KnownBlock } from "@slack/types";
import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { keptBack } from "../../actions/pause.js";
import { readControls } from "../../actions/policies.js";
import { isAdmin, signerOf } from "../../actions/signers.js";
import { people, type HomeRow } from "../../db/schema.js";
import { readPeople, readPerson, type Person } from "../../people/people.js";
import type { Policy } from "../../policy/policy.js";
import type { Signer } from "../../policy/seats.js";
import type { Again } from "../../queue/workers.js";
import { runsOf } from "../../runs/history.js";
import { lessonsOf } from "../../runs/lessons.js";
import type { Run } from "../../runs/run.js";
import { isPaused, readRunState } from "../../runs/state.js";
import { listSchedules } from "../../schedules/schedule.js";
import { accountEntry, personalServers } from "../accounts.js";
import { permalink } from "../api.js";
import { nameOf } from "../cards/card.js";
import { scheduleEntry } from "../schedules/card.js";
import type { SlackServices } from "../services.js";
import { oversightPage } from "./oversight.js";
import { coverSection } from "./cover.js";
import { grantSection } from "./grants.js";
import { drawRow, isSameRow, waitingRows } from "./rows.js";
import { homeView, lapsedView, lessonEntry, runEntry, type Home, type HomeTab } from "./view.js";

const PER_PAGE: Record<Exclude<HomeTab, "oversight">, number> = {
  waiting: 5,
  runs: 10,
  schedules: 10,
  lessons: 10,
  accounts: 20,
};
/** A view holds a hundred blocks. */
const ROOM_FOR_ENTRIES = 85;
const MOST_ROWS = 10;
/** Slack does not say when someone leaves Home, so it is kept fresh for this long after they last used it. */
const STAYS_OPEN_MS = 10 * 60_000;

const place = z
  .tuple([
    z.enum(["waiting", "runs", "schedules", "lessons", "accounts", "oversight"]),
    z.coerce.number().int().min(0).max(1000),
  ])
  .catch(["waiting", 0]);

type Page = Pick<Home, "page" | "entries" | "hasMore" | "hasChanged">;

async function waitingPage(
  slack: SlackServices,
  policy: Policy,
  person: Person,
  signer: Signer,
  wanted: number,
): Promise<Page> {
  const { db } = slack.database;
  const size = PER_PAGE.waiting;
  const all = await waitingRows(db, policy, signer, (wanted + 1) * size + 1);
  const kept = person.homeRows ?? [];
  const page = kept.length > 0 || all.length > wanted * size ? wanted : 0;
  const isAmong = (rows: HomeRow[], row: HomeRow): boolean => rows.some((each) => isSameRow(each, row));
  const due = all.slice(page * size, (page + 1) * size);
  const rows = [...kept, ...due.filter((row) => !isAmong(kept, row))].slice(0, MOST_ROWS);
  // Not if they have opened it again meanwhile, which starts a new list.
  await db
    .update(people)
    .set({ homeRows: rows })
    .where(and(eq(people.id, person.id), eq(people.homeOpenedAt, person.homeOpenedAt ?? new Date(0))));
  const entries = await Promise.all(rows.map((row) => drawRow(slack, row, person.id)));
  return { page, entries, hasMore: all.length > (page + 1) * size, hasChanged: rows.some((row) => !isAmong(all, row)) };
}

async function listPage(
  slack: SlackServices,
  id: string,
  tab: "runs" | "schedules" | "lessons",
  page: number,
): Promise<Page> {
  const { db } = slack.database;
  const [size, offset] = [PER_PAGE[tab], page * PER_PAGE[tab]];
  const entryOf = async (run: Run): Promise<KnownBlock[]> => {
    const state = run.endedAt ? undefined : await readRunState(db, run.id);
    return runEntry(
      run,
      state !== undefined && (isPaused(state) || run.modelProblem !== null),
      permalink(slack.identity, { channel: run.channel, ts: run.thread }),
    );
  };
  const entries =
    tab === "lessons"
      ? (await lessonsOf(db, id, size + 1, offset)).map(lessonEntry)
      : tab === "schedules"
        ? (await listSchedules(db, [id], size + 1, offset)).map((schedule) =>
            scheduleEntry(schedule, (ts) => permalink(slack.identity, { channel: schedule.channel, ts })),
          )
        : await Promise.all((await runsOf(db, id, size + 1, offset)).map(entryOf));
  if (page > 0 && entries.length === 0) return listPage(slack, id, tab, 0);
  return { page, entries: entries.slice(0, size), hasMore: entries.length > size, hasChanged: false };
}

async function accountsPage(slack: SlackServices, id: string, page: number): Promise<Page> {
  const servers = personalServers(slack).slice(page * PER_PAGE.accounts);
  const entryOf = async (server: string): Promise<KnownBlock[]> =>
    accountEntry(server, await slack.accounts.isConnected(server, id));
  const entries = await Promise.all(servers.slice(0, PER_PAGE.accounts).map(entryOf));
  return { page, entries, hasMore: servers.length > entries.length, hasChanged: false };
}

async function readHome(slack: SlackServices, person: Person): Promise<Home> {
  const { db } = slack.database;
  const { policy, paused } = await readControls(db);
  const signer = signerOf(policy, person);
  const [tab, wanted] = place.parse(person.homePlace?.split(" "));
  const nothing = { page: 0, entries: [], hasMore: false, hasChanged: false };
  const pageFor = async (viewer: Signer): Promise<Partial<Page>> => {
    if (tab === "waiting") return waitingPage(slack, policy, person, viewer, wanted);
    if (tab === "accounts") return accountsPage(slack, person.id, wanted);
    if (tab === "oversight") return isAdmin(policy, person) ? oversightPage(slack.database, wanted) : {};
    return listPage(slack, person.id, tab, wanted);
  };
  const found: Page = { ...nothing, ...(signer && (await pageFor(signer))) };
  const sections = signer && tab === "waiting" ? [grantSection, coverSection] : [];
  const delegations = (await Promise.all(sections.map((section) => section(db, policy, person)))).flat();
  let room = ROOM_FOR_ENTRIES - delegations.length;
  const entries = found.entries.filter((blocks) => blocks.length > 0 && (room -= blocks.length + 1) >= 0);
  const kept = paused && isAdmin(policy, person) ? await keptBack(db) : [];
  const askers = {
    people: await readPeople(
      db,
      kept.map(({ requester }) => requester),
    ),
  };
  const resumes = kept.map(({ tool, calls, requester }) => ({ tool, calls, asker: nameOf(askers, requester) }));
  const offers = { hasAccounts: personalServers(slack).length > 0, isQueueOnly: slack.isQueueOnly };
  return { ...found, ...offers, tab, entries, delegations, paused, isAdmin: isAdmin(policy, person), resumes };
}

/** Draws someone's Home. Once they have left it alone for a while, it says that it has stopped, and stops. */
export async function publishHome(slack: SlackServices, id: string): Promise<Again> {
  const { database, api } = slack;
  const person = await readPerson(database.db, id);
  const openedAt = person?.homeOpenedAt;
  if (person && !openedAt) return;
  const leftMs = openedAt ? openedAt.getTime() + STAYS_OPEN_MS - (await database.now()).getTime() : 0;
  const view = person && leftMs > 0 ? homeView(await readHome(slack, person)) : lapsedView();
  await api.call("views.publish", (client) => client.views.publish({ user_id: id, view }), { waiter: id });
  if (leftMs > 0) return leftMs;
  if (openedAt)
    await database.db
      .update(people)
      .set({ homeOpenedAt: null, homeRows: null })
      .where(and(eq(people.id, id), eq(people.homeOpenedAt, openedAt)));
}

/** Notes that someone is looking at their Home, and has it drawn. Without a `homePlace` it stays as it is, rows and all. */
export function openHome({ database }: SlackServices, id: string, homePlace?: string): Promise<void> {
  return database.transact("open-home", async (tx) => {
    const afresh = homePlace === undefined ? {} : { homePlace, homeRows: null };
    await tx.db
      .update(people)
      .set({ homeOpenedAt: sql`clock_timestamp()`, ...afresh })
      .where(eq(people.id, id));
    tx.schedule({ kind: "home", subject: id });
  });
}
