import { LRUCache } from "lru-cache";
import type { Action } from "../actions/action.js";
import { ownersOf, readAttachments } from "../actions/attachments.js";
import { SKIPPED } from "../actions/batch.js";
import { proposedBy, withoutProposed } from "../actions/scripts.js";
import { readResults, type ResultStart } from "../actions/store.js";
import { cut } from "../base/text.js";
import type { TurnCall } from "../db/schema.js";
import type { Db } from "../db/transaction.js";
import { imagesLeftOut, OLDER_IMAGE } from "../model/history.js";
import type { Part, PastTurn } from "../model/model.js";
import { readPeople } from "../people/people.js";
import type { Step, StoredTurn } from "../runs/run.js";
import { actionsOfStep } from "../runs/state.js";
import type { Agent, Scene } from "./agent.js";
import { describeProposed, inOneLine, RESULTS_SHOWN } from "./scripts.js";

const NOT_AGAIN = "Do not try it again.";

const SAMPLE_CHARACTERS = 500;

/** By action. Each turn repeats every earlier result of its step, and a turn is taken only once all of them are final. */
const recent = new LRUCache<string, ResultStart>({
  maxSize: 4_000_000,
  sizeCalculation: ({ text }): number => text.length + 200,
  ttl: 10 * 60_000,
});

async function resultsOf(db: Db, runId: string, ids: string[], most: number): Promise<Map<string, ResultStart>> {
  const known = ids.flatMap((id): [string, ResultStart][] => {
    const result = recent.get(`${id} ${most}`);
    return result ? [[id, result]] : [];
  });
  const results = new Map(known);
  for (const [id, result] of await readResults(
    db,
    runId,
    ids.filter((each) => !results.has(each)),
    most,
  )) {
    recent.set(`${id} ${most}`, result);
    results.set(id, result);
  }
  return results;
}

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
  const all = actionsOfStep(scene, step);
  const actions = withoutProposed(all);
  const ids = actions.map(({ id }) => id);
  const samplesOf = (script: Action): Action[] =>
    proposedBy(all, script)
      .filter(({ status }) => status === "succeeded")
      .slice(0, RESULTS_SHOWN);
  const results = await resultsOf(db, scene.run.id, ids, most);
  const samples = await readResults(
    db,
    scene.run.id,
    actions.flatMap(samplesOf).map(({ id }) => id),
    SAMPLE_CHARACTERS + 1,
  );
  const owners = turns.length > 0 ? await ownersOf(db, scene.run.id, "image") : new Set<string>();
  const pictured = ids.filter((id) => owners.has(id));
  // Only the newest pictures are worth their tokens, so the others are not even read.
  const older = pictured.slice(0, imagesLeftOut(pictured.length));
  const images = await readAttachments(db, scene.run.id, pictured.slice(older.length), "image");
  const people = await readPeople(
    db,
    actions.flatMap(({ endedBy, editedBy }) => [endedBy, editedBy]),
  );
  const nameOf = (id: string): string => people.get(id)?.name ?? id;

  const aboutProposed = (script: Action): string[] => {
    const calls = proposedBy(all, script);
    if (calls.length === 0) return [];
    const first = samplesOf(script).map(
      (call) => `- ${inOneLine(call)} gave: ${cut(samples.get(call.id)?.text ?? "", SAMPLE_CHARACTERS)}`,
    );
    return [
      ...describeProposed(calls, scene.policy),
      ...(first.length > 0 ? ["The first that succeeded:", ...first] : []),
      `To read every result, run a script with inputs: {"calls": ${script.number}}. Never propose again what succeeded or was refused.`,
    ];
  };

  const resultOf = (call: TurnCall): Part[] => {
    if ("refusal" in call) return [{ type: "text", text: call.refusal }];
    if ("found" in call) return [{ type: "text", text: call.found }];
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
    return [
      { type: "text", text: outcomeOf(action, [output, ...aboutProposed(action)].join("\n"), nameOf) + edit },
      ...(older.includes(action.id) ? [OLDER_IMAGE] : pictures),
    ];
  };
  return turns.map(({ raw, calls }) => ({ raw, results: calls.map(resultOf) }));
}
