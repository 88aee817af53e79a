import { and, eq, inArray } from "drizzle-orm";
import type { Action } from "../../actions/action.js";
import { inboxOf } from "../../actions/inbox.js";
import { currentPolicy } from "../../actions/policies.js";
import { isAway, signerOf } from "../../actions/signers.js";
import { plural } from "../../base/text.js";
import { people, scopes } from "../../db/schema.js";
import type { Db } from "../../db/transaction.js";
import { queueNotice } from "../../notices/queue.js";
import { readPeople, readPerson, type Person } from "../../people/people.js";
import { Lease } from "../../queue/lease.js";
import type { Again } from "../../queue/workers.js";
import { permalink } from "../api.js";
import { line, link, paragraph, type Line } from "../cards/blocks.js";
import { type Content } from "../cards/card.js";
import { Delivery } from "../delivery/deliver.js";
import { placeOf, readSent } from "../delivery/sent.js";
import type { SlackServices } from "../services.js";
import { signingKey } from "./board.js";
import { inBrief } from "./cards.js";
import { askerOf } from "./wording.js";

// One message lists all that waits for a person. It is a card like any other, so it changes as things are decided.

const LISTED = 10;
const COUNTED = 100;

async function waitingFor(db: Db, person: Person | undefined): Promise<Action[][]> {
  const policy = await currentPolicy(db);
  const signer = isAway(policy, person) ? null : signerOf(policy, person);
  const bundles = signer ? (await inboxOf(db, policy, signer, COUNTED)).bundles.slice(0, COUNTED) : [];
  return bundles.map(({ awaited }) => awaited.get(signer?.id ?? "") ?? []);
}

function summaryLine({ length }: Action[][]): string {
  const total = `${plural(length, "request")}${length === COUNTED ? " or more" : ""}`;
  return `Reminder: ${total} ${length === 1 ? "is" : "are"} waiting for your approval.`;
}

async function linkTo({ database, identity }: SlackServices, action: Action | undefined): Promise<string | null> {
  const place = action && placeOf((await readSent(database.db, action.scopeId)).get(signingKey(action)));
  return place ? permalink(identity, place) : null;
}

/** Starts a new reminder, no more often than the most pressing of what waits asks. */
export async function remind(slack: SlackServices, id: string): Promise<Again> {
  const { database } = slack;
  const person = await readPerson(database.db, id);
  const waiting = await waitingFor(database.db, person);
  const everyMs = Math.min(...waiting.map(([first]) => first?.requirement.remindMs ?? Infinity));
  if (everyMs === Infinity) return;
  const now = await database.now();
  const early = (person?.remindedAt?.getTime() ?? 0) + everyMs * 0.9 - now.getTime();
  if (early > 0) return early;

  const link = await linkTo(slack, waiting[0]?.[0]);
  await database.transact("remind", async (tx) => {
    await tx.db.update(people).set({ remindedAt: now }).where(eq(people.id, id));
    tx.schedule({ kind: "reminder", subject: id });
    await queueNotice(tx, slack.notices, {
      key: `remind ${id} ${now.getTime()}`,
      person: id,
      event: "reminder",
      text: summaryLine(waiting),
      link,
    });
  });
}

function closed(text: string): Content {
  return { text, blocks: [paragraph([text])], phase: text };
}

async function reminderContent(slack: SlackServices, waiting: Action[][]): Promise<Content> {
  const listed = waiting.slice(0, LISTED);
  const askers = {
    people: await readPeople(
      slack.database.db,
      listed.map(([first]) => first?.requester ?? null),
    ),
  };
  const ids = listed.flatMap(([first]) => first?.scopeId ?? []);
  const theirScopes = await slack.database.db.select().from(scopes).where(inArray(scopes.id, ids));
  const rows = listed.flatMap((actions): Line[] => {
    const scope = theirScopes.find(({ id }) => id === actions[0]?.scopeId);
    return scope ? [[`• ${line(inBrief(actions), 200)} for ${askerOf({ ...askers, scope })}`]] : [];
  });
  const url = await linkTo(slack, waiting[0]?.[0]);
  const end: Line = ["You can sign them in my Home tab.", ...(url ? [" ", link(url, "Open the card")] : [])];
  return {
    text: summaryLine(waiting),
    blocks: [paragraph([summaryLine(waiting)], ...rows, end)],
    phase: `${waiting.length}`,
  };
}

/** Brings a person's newest reminder up to date, and closes those before it. */
export async function showReminder(slack: SlackServices, id: string, lease: Lease): Promise<Again> {
  const { database } = slack;
  const person = await readPerson(database.db, id);
  const at = person?.remindedAt;
  const waiting = at ? (await waitingFor(database.db, person)).filter(([first]) => first && first.createdAt <= at) : [];
  const delivery = new Delivery(slack, lease, await readSent(database.db, id), (await database.now()).getTime());
  const key = at && waiting.length > 0 ? `reminder ${at.getTime()}` : null;
  const ending = closed(
    key ? "This reminder has been replaced by a newer one." : "Nothing in this reminder waits for you any more.",
  );
  const over = [...delivery.sent.keys()]
    .filter((each) => each !== key)
    .map((each) => ({ ...ending, key: each, channel: id }));
  const drawn = [...(key ? [{ ...(await reminderContent(slack, waiting)), key, channel: id }] : []), ...over];
  for (let card = delivery.next(drawn); card; card = delivery.next(drawn)) await delivery.send(card);
  await delivery.mend();
  const again = delivery.conclude();
  if (again !== undefined) return again;
  for (const card of over) await delivery.forget(card.key);
  if (at && !key)
    await database.db
      .update(people)
      .set({ remindedAt: null })
      .where(and(eq(people.id, id), eq(people.remindedAt, at)));
}
