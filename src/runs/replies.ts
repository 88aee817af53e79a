import { argsOf } from "../actions/action.js";
import { editAction } from "../actions/edit.js";
import type { Services } from "../actions/services.js";
import { castVotes, type Refused, withdraw } from "../actions/vote.js";
import { cut } from "../base/text.js";
import type { ArgumentProblem, ToolFile } from "../tools/tool.js";
import { cancelRun } from "./end.js";
import { approvePlan, requestChanges } from "./gate.js";
import { type Message, othersWrote, weAsked } from "./messages.js";
import { answerQuestion } from "./questions.js";
import { type AnyRefusal, EXPLANATIONS } from "./refusals.js";
import { type Request, shownAt, type Situation, waitsOnRequester } from "./requests.js";
import type { Shortcut } from "./typed.js";

/** What to tell the author privately; null when it worked and the cards will say so. */
export type Explanation = string | null;

export const WHICH =
  "More than one thing is waiting here, so I can't tell which you mean. Please use the buttons on its card.";
export const PLEASE_CLICK = "To be sure that you mean it, I need the click. Please use the buttons on the card.";
export const NOT_HERE = "Nothing of yours is waiting in this thread. Please use the buttons on the card that you mean.";
export const NOTHING_WAITS = "Nothing here is waiting for you right now.";

/** As much as a form takes. */
export const LONGEST_WORDS = 3000;

function explain(outcome: { ok: true } | Refused<AnyRefusal>): Explanation {
  return outcome.ok ? null : EXPLANATIONS[outcome.refusal];
}

export function describeProblems(problems: ArgumentProblem[]): string {
  const named = ({ argument, message }: ArgumentProblem): string =>
    argument === null || message.startsWith(argument) ? message : `${argument}: ${message}`;
  return problems.map(named).join(" ");
}

async function vote(
  services: Services,
  by: string,
  action: string,
  choice: "approve" | "reject",
  reason?: string,
): Promise<Explanation> {
  const [outcome] = await castVotes(services, by, [{ action, choice, reason }]);
  return outcome ? explain(outcome.decision) : null;
}

export async function cancel(services: Services, run: string, by: string): Promise<Explanation> {
  return explain(await cancelRun(services, run, { id: by }));
}

/** Says no to a request. No to a plan ends the run. */
export async function reject(
  services: Services,
  request: Request,
  by: string,
  words: string,
  reason?: string,
): Promise<Explanation> {
  if (request.kind === "outcome") return PLEASE_CLICK;
  if (request.kind === "action") return vote(services, by, request.action.id, "reject", reason);
  if (request.kind === "question") return explain(await answerQuestion(services, request.question, by, words));
  return cancel(services, request.state.run.id, by);
}

/** Gives a request the author's own words: feedback on a plan, an answer, or changes to a call. */
export async function respond(
  services: Services,
  request: Request,
  by: string,
  words: string,
  files: ToolFile[] = [],
): Promise<Explanation> {
  if (request.kind === "outcome") return PLEASE_CLICK;
  if (request.kind === "question") return explain(await answerQuestion(services, request.question, by, words, files));
  if (request.kind === "plan") {
    return explain(
      await requestChanges(services, { run: request.state.run.id, version: request.plan.version }, by, words),
    );
  }
  return explain(
    await withdraw(
      services,
      request.action.id,
      by,
      `The requester asked for it to be proposed again with changes: ${words}`,
    ),
  );
}

async function approve(services: Services, request: Request, by: string, word: string): Promise<Explanation> {
  if (request.kind === "outcome") return PLEASE_CLICK;
  if (request.kind === "action") return vote(services, by, request.action.id, "approve");
  if (request.kind === "question") return respond(services, request, by, word);
  return explain(await approvePlan(services, { run: request.state.run.id, version: request.plan.version }, by));
}

async function edit(services: Services, request: Request, message: Message, shortcut: Shortcut): Promise<Explanation> {
  if (request.kind !== "action") return respond(services, request, message.author, cut(message.text, LONGEST_WORDS));
  if (shortcut.kind !== "edit") return `${"problem" in shortcut ? shortcut.problem : ""} The action is unchanged.`;
  const args = { ...argsOf(request.action), ...shortcut.changes };
  const outcome = await editAction(services, request.action, message.author, { args, isAllShown: true });
  if (!("problems" in outcome)) return explain(outcome);
  return `${describeProblems(outcome.problems)} The action is unchanged.`;
}

/**
 * Acts on `ok`, `n` and the like, only if there is no doubt what they answer. `othersAt` holds the times at which
 * Slack says that other people wrote, since their messages may reach us later than this one.
 */
export async function applyShortcut(
  services: Services,
  message: Message,
  { states, requests }: Situation,
  shortcut: Shortcut,
  othersAt: string[],
): Promise<Explanation> {
  const { db } = services.database;
  const by = message.author;
  const [onlyRun] = states.length === 1 ? states : [];
  // A mention leaves no doubt whom it is for, and one run none about what to cancel.
  if (shortcut.kind === "cancel" && message.addressed && onlyRun) return cancel(services, onlyRun.run.id, by);

  const [request, ...more] = requests.filter(waitsOnRequester);
  if (!request) return shortcut.kind === "cancel" ? WHICH : NOTHING_WAITS;
  if (more.length > 0) return WHICH;
  const since = await shownAt(db, request);
  if (since === null || since > message.ts) return PLEASE_CLICK;
  if (othersAt.some((ts) => ts > since && ts < message.ts) || (await othersWrote(db, message, since))) {
    return `Someone else has written since I asked, so that may not be meant for me. ${PLEASE_CLICK}`;
  }
  if ((shortcut.kind === "approve" || shortcut.kind === "reject") && (await weAsked(db, message, since))) {
    return `I have asked you something else since, so that may be your answer to it. ${PLEASE_CLICK}`;
  }

  if (shortcut.kind === "approve") return approve(services, request, by, shortcut.word);
  if (shortcut.kind === "reject") return reject(services, request, by, shortcut.word);
  if (shortcut.kind === "cancel") return cancel(services, request.state.run.id, by);
  return edit(services, request, message, shortcut);
}
