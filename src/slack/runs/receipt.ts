// The file that lists every call of a long run, from the records.
import { and, eq } from "drizzle-orm";
import type { Action } from "../../actions/action.js";
import { grantName } from "../../actions/grant-store.js";
import { readResults } from "../../actions/store.js";
import { distinctNames } from "../../base/lists.js";
import { attachments } from "../../db/schema.js";
import { toCsv, type Cell } from "../../files/csv.js";
import { currentActions } from "../../runs/state.js";
import { argumentColumns } from "../approvals/argument-columns.js";
import { signedNames } from "../approvals/signers.js";
import { nameOf, namesOf } from "../cards/card.js";
import type { SlackServices } from "../services.js";
import type { RunBoard } from "./board.js";

const RECEIPT_OVER = 10;
const RESULT_CHARACTERS = 2000;

/** Null while there is to be none. A receipt with calls in doubt is followed by another once they are settled. */
export function receiptName(board: RunBoard): string | null {
  const actions = currentActions(board);
  const has = (status: Action["status"]): boolean => actions.some((action) => action.status === status);
  if (!board.run.endedAt || actions.length <= RECEIPT_OVER || has("running")) return null;
  return has("unknown") ? "receipt-provisional.csv" : "receipt.csv";
}

/** Stores the receipt among the files to be posted in the thread. False if none is due. */
export async function addReceipt({ database: { db } }: SlackServices, board: RunBoard): Promise<boolean> {
  const [name, { id, prunedAt }] = [receiptName(board), board.scope];
  if (!name || prunedAt) return false;
  const isIt = and(
    eq(attachments.scopeId, id),
    eq(attachments.owner, id),
    eq(attachments.role, "file"),
    eq(attachments.name, name),
  );
  if ((await db.$count(attachments, isIt)) > 0) return false;

  const actions = currentActions(board);
  // What a read returned is left out, since the thread may have readers for whom its tool does not exist.
  const writes = actions.filter(({ readOnly }) => !readOnly).map((action) => action.id);
  const results = await readResults(db, id, writes, RESULT_CHARACTERS);
  const args = argumentColumns(actions);
  const rowOf = (action: Action): Cell[] => {
    const { text = "", length = 0 } = results.get(action.id) ?? {};
    const { underGrant } = action;
    const signers = underGrant
      ? `${grantName(underGrant)} from ${namesOf(board, underGrant.signers, Infinity)}`
      : signedNames(board, [action], Infinity);
    const result = length > RESULT_CHARACTERS ? `${text}…` : text || action.reason;
    const endedBy = action.endedBy && nameOf(board, action.endedBy);
    return [action.number, action.tool, ...args.cellsOf(action), action.status, result, signers, endedBy];
  };
  const header = distinctNames(["call", "tool", ...args.names, "outcome", "result", "signed_by", "ended_by"]);
  const file = { name, mediaType: "text/csv", bytes: toCsv([header, ...actions.map(rowOf)]) };
  await db.insert(attachments).values({ ...file, scopeId: id, owner: id, role: "file", position: 0 });
  return true;
}
