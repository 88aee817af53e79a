import type { Action } from "../actions/action.js";
import { readAttachments } from "../actions/attachments.js";
import { SKIPPED } from "../actions/batch.js";
import { readResults } from "../actions/store.js";
import type { TurnCall } from "../db/schema.js";
import type { Part, PastTurn } from "../model/model.js";
import { readPeople } from "../people/people.js";
import type { Step, StoredTurn } from "../runs/run.js";
import { actionsOfStep } from "../runs/state.js";
import type { Agent, Scene } from "./agent.js";

const NOT_AGAIN = "Do not try it again.";

/** Only the newest pictures are worth their tokens. */
const ACTIONS_WITH_IMAGES = 2;

function outcomeOf(
  { status, number, cause, reason, endedBy }: Action,
  output: string,
  nameOf: (id: string) => string,
): string {
  const by = endedBy ? ` by ${nameOf(endedBy)}` : "";
  if (status === "succeeded") return `Result ${number}:\n${output}`;
  if (status === "failed") return `Failed: ${output}`;
  if (status === "rejected")
    return `Rejected${by}. ${reason ? `Reason: ${reason}` : "No reason was given."}\n${NOT_AGAIN}`;
  if (status === "forbidden") return `Forbidden: ${reason}\n${NOT_AGAIN}`;
  if (status === "expired") return `Expired before it was approved, so it did not run. ${NOT_AGAIN}`;
  return cause === "skipped" ? SKIPPED : `Withdrawn${by}, so it did not run. ${reason ?? NOT_AGAIN}`;
}

/** A step's turns, each call with exactly one result. Our own numbers join them, never the model's ids. */
export async function historyOf(agent: Agent, scene: Scene, step: Step, turns: StoredTurn[]): Promise<PastTurn[]> {
  const { db } = agent.database;
  const most = agent.settings.limits.resultCharacters;
  const actions = actionsOfStep(scene, step);
  const ids = actions.map(({ id }) => id);
  const results = await readResults(db, scene.run.id, ids, most);
  const images = await readAttachments(db, scene.run.id, ids.slice(-ACTIONS_WITH_IMAGES), "image");
  const people = await readPeople(
    db,
    actions.flatMap(({ endedBy, editedBy }) => [endedBy, editedBy]),
  );
  const nameOf = (id: string): string => people.get(id)?.name ?? id;

  const resultOf = (call: TurnCall): Part[] => {
    if ("refusal" in call) return [{ type: "text", text: call.refusal }];
    if ("question" in call)
      return [{ type: "text", text: `Answer: ${scene.questions.find(({ id }) => id === call.question)?.answer}` }];
    const action = actions.find(({ number }) => number === call.action);
    if (!action) throw new Error("A turn names an action that does not exist.");
    const { text = "", length = 0 } = results.get(action.id) ?? {};
    const output = length > most ? `${text}\n[Cut: this is the first ${most} of ${length} characters.]` : text;
    const edit = action.editedBy ? `\nEdited by ${nameOf(action.editedBy)}. Final arguments: ${action.args}` : "";
    const pictures = images
      .filter(({ owner }) => owner === action.id)
      .map(({ mediaType, bytes }): Part => ({ type: "image", mediaType, bytes }));
    return [{ type: "text", text: outcomeOf(action, output, nameOf) + edit }, ...pictures];
  };
  return turns.map(({ raw, calls }) => ({ raw, results: calls.map(resultOf) }));
}
