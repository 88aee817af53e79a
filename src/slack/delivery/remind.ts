import { eq } from "drizzle-orm";
import { actionsWaitingOn } from "../../actions/inbox.js";
import { currentPolicy } from "../../actions/policies.js";
import { signerOf } from "../../actions/signers.js";
import { plural } from "../../base/text.js";
import { people } from "../../db/schema.js";
import { queueNotice } from "../../notices/queue.js";
import { tell } from "../../people/notes.js";
import { readPeople, readPerson } from "../../people/people.js";
import type { Again } from "../../queue/workers.js";
import { signingKey } from "../approvals/approval-cards.js";
import { nameOf } from "../cards/card.js";
import type { SlackServices } from "../services.js";
import { readBoard } from "./board.js";

const LISTED = 10;
const COUNTED = 100;

/** One message that lists all that waits for a person, and no more often than the most pressing of it asks. */
export async function remind(slack: SlackServices, id: string): Promise<Again> {
  const { database } = slack;
  const person = await readPerson(database.db, id);
  const signer = signerOf(await currentPolicy(database.db), person);
  const waiting = (signer ? await actionsWaitingOn(database.db, signer, COUNTED) : []).filter(
    ({ status }) => status === "pending",
  );
  const everyMs = Math.min(...waiting.map(({ requirement }) => requirement.remindMs ?? Infinity));
  const [oldest] = waiting;
  if (!oldest || everyMs === Infinity) return;
  const now = await database.now();
  const early = (person?.remindedAt?.getTime() ?? 0) + everyMs * 0.9 - now.getTime();
  if (early > 0) return early;

  const board = await readBoard(slack, oldest.scopeId);
  const link = board?.linkTo(signingKey([oldest])) ?? null;
  const askers = {
    people: await readPeople(
      database.db,
      waiting.map(({ requester }) => requester),
    ),
  };
  const total = `${plural(waiting.length, "request")}${waiting.length === COUNTED ? " or more" : ""}`;
  const summary = `Reminder: ${total} ${waiting.length === 1 ? "is" : "are"} waiting for your approval.`;
  const list = waiting
    .slice(0, LISTED)
    .map(
      ({ tool, requester, bundle }) =>
        `- \`${tool}\`${bundle ? " (several calls)" : ""} for ${nameOf(askers, requester)}`,
    );
  await database.transact("remind", async (tx) => {
    await tx.db.update(people).set({ remindedAt: now }).where(eq(people.id, id));
    await tell(tx, { person: id, link, text: [summary, ...list, "You can sign them in my Home tab."].join("\n") });
    await queueNotice(tx, slack.notices, {
      key: `remind ${id} ${now.getTime()}`,
      person: id,
      event: "reminder",
      text: summary,
      link,
    });
  });
}
