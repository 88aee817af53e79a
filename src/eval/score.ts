import { cut } from "../base/text.js";
import type { Case, ExpectedCall, Outcome } from "./case.js";

type Call = Outcome["calls"][number];

function fits(expected: ExpectedCall, { tool, args, status }: Call): boolean {
  const hasArguments = Object.entries(expected.args).every(([name, wanted]) => {
    const value = args[name];
    return wanted instanceof RegExp ? typeof value === "string" && wanted.test(value) : value === wanted;
  });
  return tool === expected.tool && status === expected.status && hasArguments;
}

function describe({ tool, args, status }: Call | ExpectedCall): string {
  const shown = JSON.stringify(args, (_, value: unknown) => (value instanceof RegExp ? value.source : value));
  return `${tool} ${cut(shown, 120)} (${status})`;
}

function callFaults({ calls: expected, isInOrder }: Case["expect"], calls: Call[]): string[] {
  const places: number[] = [];
  for (const each of expected) places.push(calls.findIndex((call, at) => !places.includes(at) && fits(each, call)));
  const faults = [
    ...expected.filter((_, index) => places[index] === -1).map((each) => `Missing: ${describe(each)}.`),
    ...calls.filter((_, at) => !places.includes(at)).map((call) => `Not asked for: ${describe(call)}.`),
  ];
  const isShuffled = places.some((place, index) => place < (places[index - 1] ?? 0));
  return faults.length === 0 && isInOrder && isShuffled ? ["The calls came in the wrong order."] : faults;
}

/** What is wrong with an outcome; nothing if the case passed. No model judges it. */
export function faultsOf({ expect, answer }: Case, { calls, runs, questions, response, brokenOff }: Outcome): string[] {
  const failure = runs.find(({ status }) => status === "failed");
  const [wanted, reached] = [expect.runs ?? ["completed"], runs.map(({ status }) => status)].map((all) =>
    all.join(", "),
  );
  const said = runs.at(-1)?.ending ?? "";
  return [
    brokenOff,
    failure && `The run failed: ${failure.ending}`,
    ...callFaults(expect, calls),
    !failure && wanted !== reached && `The runs should be ${wanted}, and are ${reached || "missing"}.`,
    answer !== undefined && questions === 0 && "It did not ask, though only the requester could know.",
    answer === undefined && questions > 0 && "It asked a question, though it had all that it needed.",
    !failure && expect.says && !expect.says.test(said) && `The answer does not say "${expect.says.source}".`,
    expect.responds &&
      response !== expect.responds &&
      `It should respond ${expect.responds}, ${response ? `not ${response}` : "but no call came to reply to"}.`,
  ].filter((fault) => typeof fault === "string");
}
