import type { z } from "zod";
import { approversOf } from "../actions/action.js";
import { cut } from "../base/text.js";
import { readPeople } from "../people/people.js";
import { describeNeed } from "../policy/need.js";
import type { Message } from "../runs/messages.js";
import {
  cancel,
  type Explanation,
  LONGEST_WORDS,
  NOTHING_WAITS,
  PLEASE_CLICK,
  reject,
  respond,
  WHICH,
} from "../runs/replies.js";
import { type Request, type Situation, waitsOnRequester } from "../runs/requests.js";
import { changeRun, runCommand } from "../runs/run.js";
import { type Agent, tokensOf } from "./agent.js";
import { READER, systemPrompt } from "./prompts.js";
import { runsSection } from "./records.js";
import { replySchema } from "./schemas.js";
import { section } from "./sections.js";
import { fetchFiles } from "./surroundings.js";
import type { Workspace } from "./workspace.js";

export type Reading = { explain: Explanation } | { say: string } | "task" | "ignore";

type Intention = z.infer<typeof replySchema>;

const STILL_PLANNING = "I am still writing the plan. Once it is here, tell me what to change in it.";
const TOO_LATE = `${NOTHING_WAITS} To change course, cancel the run and ask again.`;
const NO_QUESTION = "No question of mine is open, so nothing was changed. Say what to change, or use the buttons.";

async function describe({ database }: Agent, request: Request): Promise<object> {
  const task = cut(request.state.run.task, 200);
  if (request.kind === "plan")
    return { task, plan: request.plan.steps.map(({ title }) => title), waitsFor: "the requester" };
  if (request.kind === "question")
    return { task, question: request.question.question, options: request.question.options };
  const { tool, args, requirement } = request.action;
  if (request.kind === "outcome") return { task, tool, waitsFor: "a click that says whether the call took effect" };
  const signedBy = [...(await readPeople(database.db, approversOf(request.action))).values()].map(({ name }) => name);
  return {
    task,
    tool,
    args: cut(args, 500),
    needs: describeNeed(requirement.need),
    signedBy,
    channel: requirement.channel,
  };
}

/** The request that the reply is about: the one that the model named, or the only one that it could be. */
function pick(requests: Request[], { intent, about }: Intention): Request | undefined {
  // An answer must not take a call back, whichever request the model names.
  const fitting = requests.filter(({ kind }) => intent !== "answer" || kind === "question");
  const named = fitting.find((request) => about !== null && request === requests[about - 1]);
  const theirs = fitting.filter(waitsOnRequester);
  const candidates = theirs.length > 0 ? theirs : fitting;
  return named ?? (candidates.length === 1 ? candidates[0] : undefined);
}

async function act(
  agent: Agent,
  workspace: Workspace,
  { author, text, files }: Message,
  { states, requests }: Situation,
  intention: Intention,
): Promise<Explanation> {
  const { intent, about } = intention;
  const request = pick(requests, intention);
  if (intent === "cancel") {
    const state = states.length === 1 ? states[0] : about === null ? undefined : request?.state;
    return state ? cancel(agent, state.run.id, author) : WHICH;
  }
  if (requests.length === 0) return states.some(({ run }) => run.status === "planning") ? STILL_PLANNING : TOO_LATE;
  // Agreeing with a question only answers it, which authorises nothing.
  if (intent === "approve" && request?.kind !== "question") return PLEASE_CLICK;
  if (intent === "answer" && !requests.some(({ kind }) => kind === "question")) return NO_QUESTION;
  if (!request) return WHICH;
  // Their own words are passed on, not the model's account of them.
  const words = cut(text, LONGEST_WORDS) || "(See the files.)";
  if (intent === "reject") return reject(agent, request, author, words, words);
  return respond(agent, request, author, words, request.kind === "question" ? await fetchFiles(workspace, files) : []);
}

/** Has the model read a reply. It can stop things, steer them or talk; it can never approve. */
export async function readReply(
  agent: Agent,
  workspace: Workspace,
  message: Message,
  situation: Situation,
  thread: string,
  signal: AbortSignal,
): Promise<Reading> {
  const { states, requests } = situation;
  const newest = states.at(-1)?.run;
  if (!newest) return message.addressed ? "task" : "ignore";
  if (newest.tokens >= agent.settings.limits.tokens)
    return { explain: "This run has reached its limit of tokens, so please use the buttons." };
  const open = await Promise.all(requests.map((request) => describe(agent, request)));
  const { value, usage } = await agent.model.structured({
    name: "reply",
    schema: replySchema,
    system: systemPrompt(READER, agent.settings.instructions),
    parts: [
      ...section("task", newest.task),
      ...(await runsSection(agent, "run", states, message.author)),
      ...section(
        "requests",
        open.map((request, index) => `${index + 1}. ${JSON.stringify(request)}`).join("\n") || "None is open.",
      ),
      ...section("thread", thread),
      ...section("requester", message.addressed ? "They mentioned you." : "They did not mention you."),
      ...section("reply", [message.text, ...message.files.map(({ name }) => `(Attached: ${name})`)].join("\n").trim()),
    ],
    signal,
  });
  await runCommand(agent, "count-tokens", newest.id, (held) =>
    Promise.resolve(changeRun(held, { tokens: held.run.tokens + tokensOf(usage) })),
  );

  const { intent, text } = value;
  if (intent === "task" || intent === "ignore") return intent;
  if (intent === "chat") return text.trim() ? { say: text } : "ignore";
  return { explain: await act(agent, workspace, message, situation, value) };
}
