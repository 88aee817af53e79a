import { setTimeout as delay } from "node:timers/promises";
import { eq } from "drizzle-orm";
import { type Action, argsOf } from "../actions/action.js";
import { editAction } from "../actions/edit.js";
import { castVotes } from "../actions/vote.js";
import { notes, runs } from "../db/schema.js";
import type { Message } from "../playground/playground.js";
import { cancelRun } from "../runs/end.js";
import { requestChanges } from "../runs/feedback.js";
import { approvePlan } from "../runs/gate.js";
import { replyId } from "../runs/messages.js";
import { answerQuestion } from "../runs/questions.js";
import { PLEASE_CLICK } from "../runs/replies.js";
import { currentActions, openQuestions, readRunState, type RunState } from "../runs/state.js";
import type { Case, Outcome, Response } from "./case.js";
import type { Stage } from "./stage.js";

const COLLEAGUE = "U0OMAR";
const MOST_MOVES = 20;
const LOOK_EVERY_MS = 150;

// Work is scheduled in the transaction that calls for it, so one look that finds none finds the thread at rest.
const AT_REST = `
  with here as (select id from runs where channel = $1 and thread = $2)
  select from messages where channel = $1 and ts = $3 and status <> 'new' and not exists (
    select from work where kind in ('plan', 'review', 'step', 'batch', 'show') and split_part(subject, ' ', 1) in (
      select id::text from here union all select id::text from steps where run_id in (select id from here)
    )
  )`;

/** One case's sample requester. They write in the Slack stand-in, and decide through the commands behind the buttons. */
class Requester {
  readonly #id: string;
  #root: Message | undefined;
  #reply: Message | undefined;
  /** The call that they did not simply approve. */
  #firstCall: string | undefined;
  #hasFollowedUp = false;

  constructor(
    readonly stage: Stage,
    readonly played: Case,
    readonly signal: AbortSignal,
  ) {
    // Someone new each time, so that no lesson carries over from another case.
    this.#id = stage.playground.directory.addPerson({ name: `Sample ${stage.playground.directory.people.size}` }).id;
  }

  /** Null, or why the case had to be broken off. */
  async play(): Promise<string | null> {
    const { thread, task, file } = this.played;
    if (thread) this.#say(thread, [], COLLEAGUE);
    let last = this.#say(`@Countersign ${task}`, file ? [file] : []);
    for (let moves = 0; moves < MOST_MOVES; moves++) {
      const values = [last.channel, last.thread_ts ?? last.ts, last.ts];
      while ((await this.stage.services.database.pool.query(AT_REST, values)).rowCount === 0) {
        await delay(LOOK_EVERY_MS, undefined, { signal: this.signal });
      }
      const move = await this.#move(await this.states());
      if (move === "none") return null;
      if (move !== "click") last = move;
    }
    return `It was not over after ${MOST_MOVES} approvals and answers.`;
  }

  async states(): Promise<RunState[]> {
    const { db } = this.stage.services.database;
    const found = await db
      .select({ id: runs.id })
      .from(runs)
      .where(eq(runs.requester, this.#id))
      .orderBy(runs.createdAt);
    return (await Promise.all(found.map(({ id }) => readRunState(db, id)))).filter((state) => state !== undefined);
  }

  async response(): Promise<Response | null> {
    if (!this.#reply) return null;
    const [note] = await this.stage.services.database.db
      .select()
      .from(notes)
      .where(eq(notes.id, replyId(this.#reply)));
    if (!note) return "with no words";
    if (!note.person) return "in the thread";
    return note.text === PLEASE_CLICK ? "by asking for the click" : "with a private note";
  }

  #say(text: string, files: NonNullable<Case["file"]>[] = [], author = this.#id): Message {
    const said = this.stage.playground.gestures.say(author, {
      channel: "#general",
      thread: this.#root?.ts,
      text,
      files,
    });
    this.#root ??= said;
    return said;
  }

  async #move(states: RunState[]): Promise<Message | "click" | "none"> {
    const { services } = this.stage;
    const { feedback, answer = "Use your best judgement.", followUp } = this.played;
    for (const state of states) {
      const { run } = state;
      const seen = { run: run.id, version: run.version };
      const [question] = openQuestions(state);
      const action = state.actions.find(({ id, status }) => status === "pending" && id !== this.#firstCall);
      if (question) await answerQuestion(services, question, this.#id, answer);
      else if (action) return this.#decide(action);
      else if (run.status !== "awaiting_approval") continue;
      else if (feedback && run.version === 1) await requestChanges(services, seen, this.#id, feedback);
      else await approvePlan(services, seen, this.#id);
      return "click";
    }
    if (!followUp || this.#hasFollowedUp) return "none";
    this.#hasFollowedUp = true;
    return this.#say(`@Countersign ${followUp}`);
  }

  async #decide(action: Action): Promise<Message | "click"> {
    const { services } = this.stage;
    const special = this.#firstCall ? undefined : this.played.atFirstCall;
    if (special && "aside" in special && !this.#reply)
      return (this.#reply = this.#say(special.aside, special.file ? [special.file] : []));
    if (special) this.#firstCall = action.id;
    if (!special || "aside" in special) await castVotes(services, this.#id, [{ action: action.id, choice: "approve" }]);
    else if ("reply" in special) return (this.#reply = this.#say(special.reply));
    else if ("reject" in special)
      await castVotes(services, this.#id, [{ action: action.id, choice: "reject", reason: special.reject }]);
    else
      await editAction(services, action, this.#id, { args: { ...argsOf(action), ...special.edit }, isAllShown: true });
    return "click";
  }
}

/** Plays one case, and reads what it left on record. */
export async function play(stage: Stage, played: Case, longestMs: number, signal: AbortSignal): Promise<Outcome> {
  const inTime = AbortSignal.timeout(longestMs);
  const requester = new Requester(stage, played, AbortSignal.any([signal, inTime]));
  const brokenOff = await requester.play().catch((error: unknown) => {
    if (signal.aborted || !inTime.aborted) throw error;
    return `It was not over after ${longestMs / 1000} seconds.`;
  });
  const states = await requester.states();
  // What is left must not go on spending tokens.
  for (const { run } of states) await cancelRun(stage.services, run.id, { id: null, name: "the eval" });
  return {
    calls: states
      .flatMap(currentActions)
      .filter(({ readOnly }) => !readOnly)
      .map((action) => ({ tool: action.tool, args: argsOf(action), status: action.status })),
    runs: states.map(({ run: { status, ending, tokens } }) => ({ status, ending, tokens })),
    questions: states.flatMap(({ questions }) => questions).length,
    response: await requester.response(),
    brokenOff,
  };
}
