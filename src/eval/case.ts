import type { ActionStatus, RunStatus } from "../db/schema.js";
import type { JsonObject } from "../tools/tool.js";

/** A call that changes something. Arguments that it leaves out may be anything. */
export interface ExpectedCall {
  tool: string;
  args: Record<string, string | number | RegExp>;
  status: ActionStatus;
}

/** A task, what its sample requester does, and what must be on record afterwards. They approve all else. */
export interface Case {
  name: string;
  task: string;
  /** What a colleague wrote in the thread before the task. */
  thread?: string;
  file?: { name: string; content: string };
  /** Given on the first plan. */
  feedback?: string;
  /** For any question. With it, a question must be asked; without it, none may be. */
  answer?: string;
  /**
   * What they do about the first call that waits for them. After a `reply` they leave that call alone. An `aside` is
   * about the rest of the run, so after it they approve the call.
   */
  atFirstCall?: { reject: string } | { edit: JsonObject } | { reply: string } | { aside: string; file?: Case["file"] };
  /** Asked in the same thread once the run has ended. */
  followUp?: string;
  expect: {
    /** Every call that is not a read, and no others. */
    calls: ExpectedCall[];
    isInOrder?: boolean;
    /** Each run's status. By default there is one, completed. */
    runs?: RunStatus[];
    /** In the last run's answer. */
    says?: RegExp;
    /** How the agent responds to the typed reply: in the thread, by asking for the click, or with no words. */
    responds?: Response;
  };
}

export type Response = "in the thread" | "by asking for the click" | "with a private note" | "with no words";

/** What a case left on record. */
export interface Outcome {
  /** The calls that are not reads, as they were proposed. An edited call appears once, as edited. */
  calls: { tool: string; args: JsonObject; status: ActionStatus }[];
  runs: { status: RunStatus; ending: string | null; tokens: number }[];
  questions: number;
  response: Response | null;
  /** Why the case was broken off, if it was. */
  brokenOff: string | null;
}
