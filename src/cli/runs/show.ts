import { type Action, answerableFor, argsOf } from "../../actions/action.js";
import { grantName } from "../../actions/grant-store.js";
import { cut } from "../../base/text.js";
import { type Person, readPeople } from "../../people/people.js";
import { isPaused, readRunState, type RunState } from "../../runs/state.js";
import { withDatabase } from "../database.js";
import { UsageError } from "../failure.js";
import { describeDemand } from "../../policy/wording.js";
import { clock, print, printJson, table } from "../print.js";
import { type CommonOptions, readStorage } from "../settings.js";

type NameOf = (id: string) => string;

function describeAction(action: Action, nameOf: NameOf): string[] {
  const { number, tool, status, requirement, args, reason } = action;
  const signers = answerableFor(action).map(nameOf);
  const how = action.underGrant ? `Under ${grantName(action.underGrant)} from` : "Signed by";
  const details = [cut(args, 400), signers.length > 0 && `${how} ${signers.join(", ")}`, reason];
  return [
    `  ${number}. ${tool}: ${status}, ${describeDemand(requirement)}`,
    ...details.flatMap((detail) => (detail ? [`     ${detail}`] : [])),
  ];
}

function describe(state: RunState, people: Map<string, Person>): string[] {
  const { run: shown, scope, plans, steps, questions, actions } = state;
  const nameOf: NameOf = (id) => `${people.get(id)?.name ?? "Unknown"} (${id})`;
  const part = (heading: string, lines: string[]): string[] => (lines.length > 0 ? ["", heading, ...lines] : []);
  const plan = plans.at(-1);
  // A plan has rows of steps only once it is approved.
  const proposed = plan?.status === "proposed" ? plan.steps.map((step) => ({ ...step, status: "proposed" })) : [];
  const facts = Object.entries({
    Run: shown.id,
    Status: isPaused(state) ? `${shown.status}, waiting for a person` : shown.status,
    By: nameOf(shown.requester),
    In: `${scope.channelName || scope.channel}, thread ${shown.thread}`,
    Started: `${clock(shown.createdAt)} UTC`,
    Ended: shown.endedAt && `${clock(shown.endedAt)} UTC`,
    Tokens: String(shown.tokens),
    Task: cut(shown.task, 1000),
    Plan: plan && `version ${plan.version}, ${plan.status}: ${cut(plan.description, 400)}`,
    Ending: shown.ending && cut(shown.ending, 1000),
  });
  return [
    ...table(facts.flatMap(([name, value]) => (value ? [[name, value]] : []))),
    ...part("Steps", table([...steps, ...proposed].map(({ status, title }) => ["", status, title]))),
    ...part(
      "Actions",
      actions.flatMap((action) => describeAction(action, nameOf)),
    ),
    ...part(
      "Questions",
      questions.flatMap(({ question, answer }) => [`  ${question}`, `     ${answer ?? "Not answered."}`]),
    ),
  ];
}

export async function run(options: CommonOptions, id: string): Promise<void> {
  const { state, people } = await withDatabase(readStorage(), async (database) => {
    const found = await database.snapshot((db) => readRunState(db, id));
    if (!found) throw new UsageError(`There is no run ${id}. \`countersign runs list\` shows them.`);
    const ids = [found.run.requester, ...found.actions.flatMap(answerableFor)];
    return { state: found, people: await readPeople(database.db, ids) };
  });
  if (!options.json) return print(...describe(state, people));
  const { plans, steps, questions } = state;
  const actions = state.actions.map((action) => ({ ...action, args: argsOf(action) }));
  await printJson({ ...state.run, paused: isPaused(state), plans, steps, questions, actions });
}
