// A step's context can grow while the step runs: the requester sends feedback, or a call returns a file. Put at the
// top, that would change the beginning of the request, and providers would charge for all the rest again. So each part
// stays where the model first saw it, and each turn records which parts were new in its request.
import { createHash } from "node:crypto";
import type { Part, PastTurn } from "../model/model.js";
import type { StoredTurn } from "../runs/run.js";

export interface Placed {
  context: Part[];
  history: PastTurn[];
  /** To be stored with the turn that this request brings. */
  newParts: string[];
}

function keyOf(part: Part): string {
  return createHash("sha256")
    .update(part.type === "text" ? part.text : part.bytes)
    .digest("base64url")
    .slice(0, 12);
}

/** Puts each of `parts` at the top, or after the last turn that was taken without it. */
export function placeParts(parts: Part[], turns: StoredTurn[], history: PastTurn[]): Placed {
  const keyed = parts.map((part) => {
    const key = keyOf(part);
    // A step that began before turns kept this record has had everything at the top.
    const seenIn = turns[0]?.newParts === null ? 0 : turns.findIndex(({ newParts }) => newParts?.includes(key));
    return { part, key, turn: seenIn < 0 ? turns.length : seenIn };
  });
  const before = (turn: number): Part[] => keyed.filter((each) => each.turn === turn).map(({ part }) => part);
  return {
    context: before(0),
    history: history.map((past, turn) => ({ ...past, news: before(turn + 1) })),
    newParts: keyed.filter(({ turn }) => turn === turns.length).map(({ key }) => key),
  };
}
