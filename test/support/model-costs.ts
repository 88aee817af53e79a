// What requests to the model cost, as tests and the benchmark both count it. They are Chat Completions requests.
import type { ModelRequest } from "../../src/playground/model/server.js";

/** The whole body as JSON. Pictures are left out, since providers do not charge for them by the character. */
export function charactersOf({ body }: ModelRequest): number {
  return JSON.stringify(body).replace(/"data:image\/[^"]*"/g, '""').length;
}

/** In the order in which providers cache it: the functions, then each message. */
function piecesOf({ body }: ModelRequest): string[] {
  return [body.tools, ...(body.messages as unknown[])].map((piece) => JSON.stringify(piece));
}

const trimsIn = ({ text, results }: ModelRequest) =>
  [text, ...results]
    .join()
    .match(/left out to save room: \d+|An older image is left out/g)
    ?.join();

/** For each executor request but a step's first: how it relates to the one before it in that step. */
export function continuations(requests: ModelRequest[]): ("extends" | "trimmed" | "differs")[] {
  const turns = requests.filter(({ kind }) => kind === "step");
  return turns.flatMap((turn, at) => {
    const before = turns.slice(0, at).findLast(({ title }) => title === turn.title);
    if (!before) return [];
    const pieces = piecesOf(turn);
    if (piecesOf(before).every((piece, index) => piece === pieces[index])) return "extends";
    return trimsIn(before) === trimsIn(turn) ? "differs" : "trimmed";
  });
}
