// Has the model read a reply. It can stop things, steer them or talk; it can never approve. Code checks its choice.
import { and, eq } from "drizzle-orm";
import type { z } from "zod";
import { type Action, approversOf, argsOf } from "../actions/action.js";
import { filesOf } from "../actions/files.js";
import { groupBy } from "../base/lists.js";
import { cut, plural } from "../base/text.js";
import { messages } from "../db/schema.js";
import { readPeople, readPerson } from "../people/people.js";
import { describeNeed } from "../policy/need.js";
import {
  type Answer,
  conversationKey,
  inConversation,
  type Message,
  moveMessage,
  privately,
} from "../runs/messages.js";
import { cancel, NOT_THROUGH_AN_APP, NOTHING_WAITS, PLEASE_CLICK, reject, respond, steer } from "../runs/replies.js";
import type { Request, Situation } from "../runs/requests.js";
import { changeRun, withRun } from "../runs/run.js";
import type { RunState } from "../runs/state.js";
import { awaitingWhichRun } from "../runs/stop.js";
import { type Agent, tokensOf } from "./agent.js";
import { differences } from "./like-calls.js";
import { READER, systemPrompt } from "./prompts.js";
import { runsSection } from "./records.js";
import { replySchema } from "./schemas.js";
import { section, timeIn } from "./sections.js";
import { fetchFiles, threadBefore, transcript, wordsOf } from "./surroundings.js";
import type { Workspace } from "./workspace.js";

type Intention = z.infer<typeof replySchema>;

/** What a reply can be about: an open request, or a run as a whole. */
type Subject = Request | { kind: "run"; state: RunState };

const NO_QUESTION = "No question of mine is open, so nothing was changed. Say what to change, or use the buttons.";
const NOTHING_TO_DO = "I took that as needing nothing from me, so nothing was changed.";
/** Of a card with more calls than this, the reader is shown these. Any other call is changed on the card. */
const LISTED_OF_A_CARD = 50;
/** Beside a list of requests that is longer than this, the thread and the results so far are shown only in part. */
const LONG_LIST = 1000;

function subjectsOf({ states, requests }: Situation): Subject[] {
  const onCards = groupBy(requests, (request) => (request.kind === "action" && request.action.bundle) || request);
  const listed = [...onCards.values()].flatMap((together) => together.slice(0, LISTED_OF_A_CARD));
  return [...listed, ...states.map((state) => ({ kind: "run" as const, state }))];
}

function describe(request: Request, nameOf: (id: string) => string): object {
  const task = cut(request.state.run.task, 200);
  if (request.kind === "plan")
    return { task, plan: request.plan.steps.map(({ title }) => title), waitsFor: "the requester" };
  if (request.kind === "question")
    return { task, question: request.question.question, options: request.question.options };
  if (request.kind === "inquiry") return { task, question: request.inquiry.question, askedBy: "an approver" };
  const { action, state } = request;
  const { tool, why, requirement } = action;
  const args: unknown = action.args.length > 500 ? cut(action.args, 500) : argsOf(action);
  if (request.kind === "outcome")
    return { task, tool, args, waitsFor: "a click that says whether the call took effect" };
  const step = state.steps.find(({ id }) => id === action.wakes?.subject)?.title;
  const signedBy = approversOf(action).map(nameOf);
  return {
    task,
    step,
    tool,
    args,
    why: cut(why, 200),
    needs: describeNeed(requirement.need),
    signedBy,
    channel: requirement.channel,
  };
}

/** The call listed just above, if this one is on the same card and to the same tool. */
function likeCallAbove(subjects: Subject[], index: number): Action | undefined {
  const [above, own] = [subjects[index - 1], subjects[index]];
  if (own?.kind !== "action" || above?.kind !== "action" || !own.action.bundle) return undefined;
  return above.action.bundle === own.action.bundle && above.action.tool === own.action.tool ? above.action : undefined;
}

async function listRequests({ database }: Agent, subjects: Subject[]): Promise<string> {
  const people = await readPeople(
    database.db,
    subjects.flatMap((each) => (each.kind === "action" ? approversOf(each.action) : [])),
  );
  const nameOf = (id: string): string => people.get(id)?.name ?? id;
  const lines = subjects.flatMap((subject, index) => {
    if (subject.kind === "run") return [];
    const above = likeCallAbove(subjects, index);
    const isShort = above && subject.kind === "action";
    return `${index + 1}. ${isShort ? differences(subject.action, above, subjects.length) : JSON.stringify(describe(subject, nameOf))}`;
  });
  return lines.join("\n") || "None is open.";
}

/** What the reply is about: what the model named, or else the only thing that it could be. Several mean doubt. */
function candidates(subjects: Subject[], { intent, about }: Intention): Subject[] {
  // An answer must not take a call back, whichever request the model names.
  const fits = ({ kind }: Subject): boolean =>
    intent === "answer" ? kind === "question" || kind === "inquiry" : intent !== "reject" || kind !== "run";
  const named = about === null ? undefined : subjects[about - 1];
  if (named && fits(named)) return [named];
  const requests = subjects.filter((subject) => subject.kind !== "run" && fits(subject));
  const idle = subjects.filter(
    (subject) => subject.kind === "run" && fits(subject) && !requests.some(({ state }) => state === subject.state),
  );
  return [...requests, ...idle];
}

function inBrief(subject: Subject): string {
  if (subject.kind === "question") return `my question “${cut(subject.question.question, 100)}”`;
  if (subject.kind === "inquiry") return `the question “${cut(subject.inquiry.question, 100)}”`;
  if ("action" in subject) return `\`${subject.action.tool}\` ${cut(subject.action.args, 100)}`;
  return `${subject.kind === "plan" ? "the plan for" : "the task"} “${cut(subject.state.run.task, 100)}”`;
}

function askWhich(among: Subject[]): Answer {
  const list = among.slice(0, 6).map((subject) => `- ${inBrief(subject).replace(/\s+/g, " ")}`);
  const more = among.length > list.length ? [`- and ${among.length - list.length} more`] : [];
  const text = [
    "I can't tell which you mean, so nothing was changed. Tell me which, or use the buttons on its card.",
    ...list,
    ...more,
  ];
  return { kind: "which_request", text: text.join("\n") };
}

async function act(
  agent: Agent,
  workspace: Workspace,
  message: Message,
  words: string,
  subjects: Subject[],
  intention: Intention,
): Promise<Answer> {
  const { intent } = intention;
  const among = candidates(subjects, intention);
  const [subject] = among;
  if (intent === "cancel") {
    const [run, ...more] = new Set(among.map(({ state }) => state.run.id));
    return run && more.length === 0 ? privately(await cancel(agent, run, message.author)) : { kind: "which_run" };
  }
  if (message.viaApp && intent !== "reject") return privately(NOT_THROUGH_AN_APP);
  // Agreeing with a question only answers it, which authorises nothing.
  if (intent === "approve" && (subject?.kind !== "question" || among.length > 1))
    return privately(subject?.kind === "run" ? NOTHING_WAITS : PLEASE_CLICK);
  if (!subject)
    return privately(intent === "answer" ? NO_QUESTION : `${NOTHING_WAITS} To stop the run, say \`cancel\`.`);
  if (among.length > 1) return askWhich(among);
  // Their own words are passed on, not the model's account of them.
  if (intent === "reject" && subject.kind !== "run")
    return privately(await reject(agent, subject, message.author, words, words));
  const had = message.files.length > 0 ? await filesOf(agent.database.db, subject.state.run.id) : [];
  const usable = had.filter(({ role, reading }) => role === "given" && !reading?.problem);
  const feedback = { words, files: await fetchFiles(workspace, message.files, usable.length) };
  return privately(
    await (subject.kind === "run"
      ? steer(agent, subject.state.run.id, feedback)
      : respond(agent, subject, message.author, feedback)),
  );
}

/** Files are used only by a task, feedback or an answer. With anything else their author is told so. */
function namingUnusedFiles({ files }: Message, answer: Answer): Answer {
  if (files.length === 0) return answer;
  const unused = `I did not read ${files.map(({ name }) => name).join(", ")}. To have a file used, send it with what I should do.`;
  return "text" in answer
    ? { ...answer, text: `${answer.text}\n${unused}` }
    : answer.kind === "none"
      ? privately(unused)
      : answer;
}

/** The author's last words that fitted several requests. This message may say which they meant. */
async function unplacedBefore({ database }: Agent, message: Message): Promise<Message[]> {
  const isUnplaced = and(eq(messages.author, message.author), eq(messages.status, "which_request"));
  return database.db
    .select()
    .from(messages)
    .where(and(inConversation(conversationKey(message)), isUnplaced));
}

export async function readReply(
  agent: Agent,
  workspace: Workspace,
  message: Message,
  situation: Situation,
  signal: AbortSignal,
): Promise<Answer | "task"> {
  const { states } = situation;
  const newest = states.at(-1)?.run;
  if (!newest) return message.addressed ? "task" : { kind: "not_for_us" };
  if (newest.tokens >= agent.settings.limits.tokens)
    return {
      kind: "unreadable",
      text: "This run has reached its limit of tokens, so please use the buttons.",
      willRetry: false,
    };
  const subjects = subjectsOf(situation);
  const unplaced = await unplacedBefore(agent, message);
  const [said, earlier] = await Promise.all([
    wordsOf(workspace, message),
    Promise.all(unplaced.map((each) => wordsOf(workspace, each))),
  ]);
  const isAskedWhich = (await awaitingWhichRun(agent.database.db, conversationKey(message))).length > 0;
  const circumstances = [
    message.addressed ? "They addressed you." : "They did not mention you.",
    `It is ${timeIn((await readPerson(agent.database.db, message.author))?.timeZone ?? null, new Date())}.`,
    ...(isAskedWhich ? ["They asked to stop, and you asked which task."] : []),
    ...earlier.map((words) => `They wrote “${cut(words, 500)}”, and you asked which request they meant.`),
  ];
  const requests = await listRequests(agent, subjects);
  const room = requests.length > LONG_LIST ? { results: 200, thread: 500 } : { results: 6000, thread: 4000 };
  const firstNumber = subjects.length - states.length + 1;
  const { value, usage } = await agent.model.structured({
    name: "reply",
    schema: replySchema,
    system: systemPrompt(READER, agent.settings),
    parts: [
      ...section("task", cut(newest.task, 2000)),
      ...section("requests", requests),
      ...(await runsSection(agent, "run", states, message.author, { firstNumber, room: room.results })),
      ...section("thread", transcript(await threadBefore(workspace, message), room.thread)),
      ...section("requester", circumstances.join("\n")),
      ...section(
        "reply",
        [cut(said, 8000), ...message.files.map(({ name }) => `(Attached: ${name})`)].join("\n").trim(),
      ),
    ],
    signal,
  });
  await withRun(agent, "count-tokens", newest.id, async (command) => {
    changeRun(command, { tokens: command.run.tokens + tokensOf(usage) });
    if (value.intent !== "ignore") for (const each of unplaced) await moveMessage(command.tx, each, "handled");
  });

  const { intent, text } = value;
  if (intent === "task") return intent;
  if (intent === "chat" && text.trim()) return namingUnusedFiles(message, { kind: "public", text });
  if (intent === "chat" || intent === "ignore")
    return message.addressed ? namingUnusedFiles(message, privately(NOTHING_TO_DO)) : { kind: "not_for_us" };
  const whole = [...earlier, said].join("\n").trim() || "(See the files.)";
  const files = [...unplaced.flatMap((each) => each.files), ...message.files];
  if (whole.length > agent.settings.limits.taskCharacters && intent !== "cancel")
    return privately(
      `That is longer than the limit of ${plural(agent.settings.limits.taskCharacters, "character")}, so nothing was changed. Attach the rest as a file.`,
    );
  const answer = await act(agent, workspace, { ...message, files }, whole, subjects, value);
  return intent === "approve" || intent === "reject" ? namingUnusedFiles(message, answer) : answer;
}
