import type { Example } from "../page/shapes.js";
import type { Speech } from "./answer.js";
import type { ScriptedExample } from "./example.js";
import { batchExample, quorumBatchExample } from "./examples/batch.js";
import { changedFactExample } from "./examples/changed-fact.js";
import { csvExample } from "./examples/csv.js";
import { forbiddenExample } from "./examples/forbidden.js";
import { changedInvoiceExample, invoiceExample } from "./examples/invoice.js";
import { lateExample } from "./examples/late.js";
import { incidentExample, managerExample } from "./examples/ops.js";
import { productionFixExample } from "./examples/production-fix.js";
import { questionExample } from "./examples/question.js";
import { refundExample } from "./examples/refund.js";
import { resetExample } from "./examples/reset.js";
import { scheduleExample } from "./examples/schedule.js";
import { tripExample } from "./examples/trip.js";
import { hasEnded, progress, section } from "./prompt.js";
import {
  asksHowToCancel,
  HOW_TO_CANCEL,
  namesACall,
  openRequests,
  readCommonReply,
  readWhichTask,
  type ReplyReading,
  tied,
  unplacedWords,
} from "./replies.js";
import type { ModelRequest } from "./request.js";

export type { Example };

const SCRIPTS = [
  refundExample,
  changedFactExample,
  tripExample,
  batchExample,
  quorumBatchExample,
  lateExample,
  questionExample,
  forbiddenExample,
  csvExample,
  productionFixExample,
  invoiceExample,
  changedInvoiceExample,
  scheduleExample,
  incidentExample,
  managerExample,
  resetExample,
];

export const EXAMPLES: Example[] = SCRIPTS.map(({ title, task, quote, file, feedback, hint }) => ({
  title,
  task,
  quote,
  file,
  feedback,
  hint,
}));

export const NEEDS_KEY =
  "No model is connected, so I can only replay the example tasks and their suggested feedback. " +
  "For anything else, put OPENAI_API_KEY=your-key in a file named .env and start Countersign again.";

/** Case, punctuation and spacing make no difference. */
function words(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

/** A task is an example's own words, or quotes its message, or asks for a refund in that message's thread. */
function exampleFor(task: string, thread = ""): ScriptedExample | undefined {
  const quotedIn = (text: string): ScriptedExample | undefined =>
    SCRIPTS.find(({ quote }) => quote && words(text).includes(words(quote)));
  return (
    SCRIPTS.find((example) => words(example.task) === words(task)) ??
    quotedIn(task) ??
    (/^(please )?refund( (this|that|it|these|those|them))?( please)?$/.test(words(task)) ? quotedIn(thread) : undefined)
  );
}

function isSuggested(feedback: string, example: ScriptedExample | undefined): boolean {
  const newest = feedback.split(/^\d+\. /m).at(-1) ?? "";
  return example?.feedback !== undefined && words(newest) === words(example.feedback);
}

function plan(request: ModelRequest, example: ScriptedExample | undefined): object {
  if (asksHowToCancel(section(request, "task"))) {
    return { description: "A question about me.", reasoning: "It needs no tools.", answer: HOW_TO_CANCEL };
  }
  const feedback = section(request, "feedback");
  const revised = isSuggested(feedback, example);
  const scripted = feedback === "" || revised ? example?.plan(request, revised) : null;
  if (!scripted) return { description: "Not an example.", reasoning: "No script covers this.", answer: NEEDS_KEY };
  return { ...scripted, steps: scripted.steps.map(({ id, title, tools, needs }) => ({ id, title, tools, needs })) };
}

function review(request: ModelRequest): object {
  const steps = progress(request);
  if (!steps.every(hasEnded)) return { reasoning: "The remaining steps still apply." };
  const lines = steps.map(({ title, summary }) => summary || `“${title}” did not finish.`);
  return { reasoning: "Every step has ended.", answer: lines.join("\n") };
}

function ownIntent(text: string, example: ScriptedExample | undefined): ReplyReading["intent"] | undefined {
  return isSuggested(text, example) ? "change" : example?.replies?.find(({ pattern }) => pattern.test(text))?.intent;
}

function reply(request: ModelRequest, newest: ScriptedExample | undefined): ReplyReading {
  const text = section(request, "reply").replace(/\n?^\(Attached: .*\)$/gm, "");
  if (exampleFor(text)) return { intent: "task", text };
  const stopped = readWhichTask(request, text);
  if (stopped) return stopped;
  const open = openRequests(request);
  // Several runs may be open. A request's task is cut short, so one that names no example is taken for the newest run's.
  const exampleOf = ({ task }: { task: string }): ScriptedExample | undefined => exampleFor(task) ?? newest;

  // "The hotel" means nothing alone, but says which request their last words were about.
  for (const said of [text, (namesACall(text) && unplacedWords(request)) || []].flat()) {
    const common = readCommonReply(said, open);
    if (common) return tied(common.intent === "chat" ? common : { ...common, text }, open, () => true);
    const intent = [newest, ...open.map(exampleOf)].map((example) => ownIntent(said, example)).find(Boolean);
    if (intent) return tied({ intent, text }, open, (it) => ownIntent(said, exampleOf(it)) === intent);
  }
  return { intent: "chat", text: NEEDS_KEY };
}

/** Stands in for a model when there is no key. The words are scripted; the calls, and what it says came of them, are real. */
export function replayExamples(request: ModelRequest): Speech {
  const example = exampleFor(section(request, "task"), section(request, "thread"));
  if (request.kind === "plan") return { json: plan(request, example) };
  if (request.kind === "review") return { json: review(request) };
  if (request.kind === "reply") return { json: reply(request, example) };
  return example?.steps.find(({ title }) => title === request.title)?.turn(request) ?? { text: NEEDS_KEY };
}
