import { argsOf } from "../actions/action.js";
import type { Refused } from "../actions/command.js";
import { editAction } from "../actions/edit.js";
import { answerInquiry, LONGEST_INQUIRY } from "../actions/inquiry.js";
import { EDIT_WAITS } from "../actions/refusals.js";
import type { Services } from "../actions/services.js";
import { castVotes } from "../actions/vote.js";
import { cut } from "../base/text.js";
import { Postponed } from "../queue/workers.js";
import type { ArgumentProblem } from "../tools/tool.js";
import { cancelRun } from "./end.js";
import { giveFeedback, requestChangedCall, type Feedback } from "./feedback.js";
import { approvePlan } from "./gate.js";
import { isInMainBox, type Message } from "./messages.js";
import { answerQuestion } from "./questions.js";
import { EXPLANATIONS, type AnyRefusal } from "./refusals.js";
import { doubtAbout, waitsOnRequester, type Doubt, type Request, type Situation } from "./requests.js";
import type { Shortcut } from "./typed.js";

/** What to tell the author privately; null when it worked and the cards will say so. */
export type Explanation = string | null;

export const WHICH =
  "More than one thing is waiting here, so I can't tell which you mean. Please use the buttons on its card.";
export const PLEASE_CLICK = "To be sure that you mean it, I need the click. Please use the buttons on the card.";
export const NOTHING_WAITS = "Nothing here is waiting for you right now.";
export const NOT_THROUGH_AN_APP =
  "That came through an app, which may ask or stop for you, but not approve or change anything. Please type it yourself, or use the buttons.";

const DOUBTS: Record<Doubt, string> = {
  not_shown: PLEASE_CLICK,
  others_wrote: `Someone else has written since I asked, so that may not be meant for me. ${PLEASE_CLICK}`,
  we_asked: `I have asked you something else since, so that may be your answer to it. ${PLEASE_CLICK}`,
};

const NOT_AS_TYPED =
  "Slack has turned part of that into an emoji, a mention or formatting, so I can't be sure what you typed. Put the JSON between ``` marks, or use Edit.";

const ONLY_A_SHORT_ANSWER = `That was not passed on: an answer goes on the card, which takes ${LONGEST_INQUIRY} characters and no files. Please send a shorter one.`;

/** As much as a form takes. */
export const LONGEST_WORDS = 3000;

function explain(outcome: { ok: true } | Refused<AnyRefusal>): Explanation {
  // A typed reply is stored, so unlike a click it can wait for Slack.
  if (!outcome.ok && outcome.refusal === "directory_away") throw new Postponed(2000);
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
  return outcome ? explain(outcome) : null;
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
  if (request.kind === "question" || request.kind === "inquiry")
    return respond(services, request, by, { words, files: [] });
  return cancel(services, request.state.run.id, by);
}

/** Gives a run as a whole the author's own words. */
export async function steer(services: Services, run: string, feedback: Feedback, task?: string): Promise<Explanation> {
  const outcome = await giveFeedback(services, run, feedback, task);
  if (!outcome.ok || outcome.took === "revised") return explain(outcome);
  if (outcome.took === "added") return "Got it. The plan that I am writing will take that in.";
  const tools = [...new Set(outcome.untouched.map(({ tool }) => `\`${tool}\``))].join(", ");
  const untouched =
    tools && ` What people were asked to sign (${tools}) stays as it is: to change that, name it, or use its buttons.`;
  return `Got it. I will follow that from here on. What has already run stays done.${untouched}`;
}

/** Gives a request the author's own words: feedback on a plan, an answer, or changes to a call. */
export async function respond(
  services: Services,
  request: Request,
  by: string,
  feedback: Feedback,
): Promise<Explanation> {
  if (request.kind === "outcome") return PLEASE_CLICK;
  if (request.kind === "question")
    return explain(await answerQuestion(services, request.question, by, feedback.words, feedback.files));
  if (request.kind === "inquiry") {
    if (feedback.words.length > LONGEST_INQUIRY || feedback.files.length > 0) return ONLY_A_SHORT_ANSWER;
    return explain(await answerInquiry(services, request.inquiry, by, feedback.words));
  }
  if (request.kind === "plan") return steer(services, request.state.run.id, feedback);
  return explain(await requestChangedCall(services, request.action, feedback));
}

async function approve(services: Services, request: Request, by: string, word: string): Promise<Explanation> {
  if (request.kind === "outcome") return PLEASE_CLICK;
  if (request.kind === "action") return vote(services, by, request.action.id, "approve");
  if (request.kind === "question" || request.kind === "inquiry")
    return respond(services, request, by, { words: word, files: [] });
  return explain(await approvePlan(services, { run: request.state.run.id, version: request.plan.version }, by));
}

async function edit(services: Services, request: Request, message: Message, shortcut: Shortcut): Promise<Explanation> {
  if (request.kind !== "action")
    return respond(services, request, message.author, { words: cut(message.text, LONGEST_WORDS), files: [] });
  const unchanged = (why: string): string => `${why} The action is unchanged.`;
  if (!message.exact) return unchanged(NOT_AS_TYPED);
  if (shortcut.kind !== "edit") return unchanged("problem" in shortcut ? shortcut.problem : "");
  const args = { ...argsOf(request.action), ...shortcut.changes };
  const outcome = await editAction(services, request.action, message.author, { args, isAllShown: true });
  if (outcome.ok && !outcome.action) return EDIT_WAITS;
  return "problems" in outcome ? unchanged(describeProblems(outcome.problems)) : explain(outcome);
}

/** Acts on `ok`, `n` or JSON, only if there is no doubt what it answers. `othersAt` is as for `doubtAbout`. */
export async function applyShortcut(
  services: Services,
  message: Message,
  { requests }: Situation,
  shortcut: Shortcut,
  othersAt: string[],
): Promise<Explanation> {
  const by = message.author;
  if (message.viaApp && shortcut.kind !== "reject") return NOT_THROUGH_AN_APP;
  const [request, ...more] = requests.filter(waitsOnRequester);
  if (!request)
    return requests.length > 0
      ? `${NOTHING_WAITS} What is open needs other people, and its card has the buttons.`
      : NOTHING_WAITS;
  if (more.length > 0) return WHICH;
  // Under the team's card, the requester's own card is out of sight.
  if (message.thread !== request.state.run.thread && !isInMainBox(message)) return PLEASE_CLICK;
  const doubt = await doubtAbout(services.database.db, request, message.ts, othersAt);
  // JSON is no answer to a question of ours.
  if (doubt && (doubt !== "we_asked" || "word" in shortcut)) return DOUBTS[doubt];

  if (shortcut.kind === "approve") return approve(services, request, by, shortcut.word);
  if (shortcut.kind === "reject") return reject(services, request, by, shortcut.word);
  return edit(services, request, message, shortcut);
}
