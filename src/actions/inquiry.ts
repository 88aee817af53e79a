import { randomUUID } from "node:crypto";
import { and, eq, isNull, sql } from "drizzle-orm";
import { cut } from "../base/text.js";
import { only } from "../db/database.js";
import { actions, inquiries } from "../db/schema.js";
import { prepared, type Db } from "../db/transaction.js";
import { readPerson } from "../people/people.js";
import { isEligible, type Signer } from "../policy/seats.js";
import { quorumOf, type Action, type Scope } from "./action.js";
import { refuse, withScope, type Refused } from "./command.js";
import { whyClosed, type Refusal } from "./decide-vote.js";
import type { Services } from "./services.js";
import { signerOf } from "./signers.js";
import { actionsWithIds, readActions } from "./store.js";

// Someone who may sign can ask the requester a question without rejecting. Votes stay as they are.

export type Inquiry = typeof inquiries.$inferSelect;

/** Each is shown on the card, which holds only so much. */
export const MOST_INQUIRIES = 5;
export const LONGEST_INQUIRY = 500;

export type InquiryRefusal = Refusal | "too_many_inquiries" | "may_not_reply" | "answered";

export function inquiryCardKey({ id }: Inquiry): string {
  return `inquiry ${id}`;
}

const ofScope = prepared("inquiries-of-scope", (db) =>
  db
    .select()
    .from(inquiries)
    .where(eq(inquiries.scopeId, sql.placeholder("id")))
    .orderBy(inquiries.createdAt),
);

export function inquiriesOf(db: Db, scopeId: string): Promise<Inquiry[]> {
  return ofScope(db, { id: scopeId });
}

export async function readInquiry(db: Db, id: string): Promise<Inquiry | undefined> {
  return (await db.select().from(inquiries).where(eq(inquiries.id, id)))[0];
}

/** Those that a requester has yet to answer, about calls that still wait. */
export async function inquiriesFor(db: Db, requester: string): Promise<Inquiry[]> {
  const isAboutIt = and(eq(actions.scopeId, inquiries.scopeId), eq(actions.number, inquiries.number));
  const found = await db
    .select({ inquiry: inquiries })
    .from(inquiries)
    .innerJoin(actions, isAboutIt)
    .where(and(isNull(inquiries.answer), eq(actions.requester, requester), eq(actions.status, "pending")));
  return found.map(({ inquiry }) => inquiry);
}

export function whyNotAsk(action: Action, asker: Signer | null, now: Date): InquiryRefusal | null {
  if (!asker) return "not_allowed";
  if (asker.id === action.requester || !isEligible(quorumOf(action), asker)) return "no_seat";
  return whyClosed(action, now);
}

export function askRequester(
  services: Services,
  id: string,
  asker: string,
  words: string,
): Promise<{ ok: true } | Refused<InquiryRefusal>> {
  return withScope(services, "ask", { action: id }, async (command) => {
    const { tx, scope, policy, now } = command;
    const action = only(await actionsWithIds(tx.db, [id]));
    const earlier = (await inquiriesOf(tx.db, scope.id)).filter(({ number }) => number === action.number);
    const refusal =
      whyNotAsk(action, signerOf(policy, await readPerson(tx.db, asker)), now) ??
      (earlier.length >= MOST_INQUIRIES ? "too_many_inquiries" : null);
    if (refusal) return refuse(command, asker, "ask", refusal, id);
    const [inquiry, question] = [randomUUID(), cut(words, LONGEST_INQUIRY)];
    tx.write(
      tx.db
        .insert(inquiries)
        .values({ id: inquiry, scopeId: scope.id, number: action.number, asker, question, createdAt: now }),
    );
    command.record({ kind: "inquiry.asked", actionId: id, actor: asker, data: { inquiry, question } });
    command.changed();
    return { ok: true };
  });
}

export function whyNotAnswer({ answer }: Inquiry, scope: Pick<Scope, "requester">, by: string): InquiryRefusal | null {
  if (by !== scope.requester) return "may_not_reply";
  return answer === null ? null : "answered";
}

export function answerInquiry(
  services: Services,
  { id, scopeId, number }: Inquiry,
  by: string,
  words: string,
): Promise<{ ok: true } | Refused<InquiryRefusal>> {
  return withScope(services, "answer-inquiry", { scope: scopeId }, async (command) => {
    const { tx, scope } = command;
    const action = (await readActions(tx.db, and(eq(actions.scopeId, scopeId), eq(actions.number, number)))).at(-1);
    const refusal = whyNotAnswer(only(await tx.db.select().from(inquiries).where(eq(inquiries.id, id))), scope, by);
    if (refusal) return refuse(command, by, "answer", refusal, action?.id);
    const answer = cut(words, LONGEST_INQUIRY);
    tx.write(tx.db.update(inquiries).set({ answer }).where(eq(inquiries.id, id)));
    command.record({ kind: "inquiry.answered", actionId: action?.id, actor: by, data: { inquiry: id, answer } });
    command.changed();
    return { ok: true };
  });
}
