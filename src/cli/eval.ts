import type { Case } from "../eval/case.js";
import { CASES } from "../eval/cases.js";
import { evaluate, type Report } from "../eval/evaluate.js";
import { ModelError } from "../model/model.js";
import { UsageError } from "./failure.js";
import { counted, print, printJson, remark, table } from "./print.js";
import { type CommonOptions, joinNetwork, readEnvironment } from "./settings.js";

interface Options extends CommonOptions {
  parallel: number;
}

const LONGEST_CASE_MS = 10 * 60_000;
const NO_MODEL =
  "No model is configured, so there is nothing to score. Set OPENAI_API_KEY, or OPENAI_BASE_URL and OPENAI_MODEL for a local server.";

function casesNamed(names: string[]): Case[] {
  const known = CASES.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UsageError(`There is no case "${unknown}". The cases are: ${known.join(", ")}.`);
  return CASES.filter(({ name }) => names.length === 0 || names.includes(name));
}

function lines({ model, passed, total, tokens, cases }: Report): string[] {
  const rows = cases.map((each) => [
    each.name,
    each.passed ? "pass" : "FAIL",
    each.tokens.toLocaleString("en"),
    each.seconds.toFixed(1),
  ]);
  return [
    ...table([["Case", "Result", "Tokens", "Seconds"], ...rows]),
    ...cases.flatMap(({ name, task, faults }) =>
      faults.length > 0 ? ["", `${name}: ${task}`, ...faults.map((fault) => `  ${fault}`)] : [],
    ),
    "",
    `${model} passed ${passed} of ${counted(total, "model-labelled case")}, using ${counted(tokens, "token")}.`,
  ];
}

export async function run({ json, parallel }: Options, ...names: (string | string[])[]): Promise<void> {
  const cases = casesNamed(names.flat());
  const { model, dataFolder } = readEnvironment();
  if (!model) throw new UsageError(NO_MODEL);
  await joinNetwork();
  // The throwaway Postgres would outlive a process that just died.
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());

  const options = { model, dataFolder, cases, parallel, longestMs: LONGEST_CASE_MS, signal: stop.signal, say: remark };
  const report = await evaluate(options).catch((error: unknown) => {
    if (stop.signal.aborted) throw new Error("Stopped before the end, so there is no score.");
    throw error instanceof ModelError ? new UsageError(`No case was run. ${error.message}`) : error;
  });
  await (json ? printJson(report) : print(...lines(report)));
  if (report.passed < report.total) process.exitCode = 1;
}
