import { startApp } from "../app/app.js";
import type { Settings } from "../config/settings.js";
import { connectionProblem } from "../db/unreachable.js";
import { codeOf, isExpected, UsageError } from "./failure.js";
import { remark, visibleLines } from "./print.js";
import { type CommonOptions, joinNetwork, readConfiguration, readEnvironment } from "./settings.js";

interface Options extends CommonOptions {
  role: "all" | "slack" | "worker";
  paused?: boolean;
  resetPolicy?: boolean;
}

/** On top of the wait for calls, to close connections and the private Postgres. */
const CLOSING_MS = 5000;
/** npm passes on a Ctrl-C that the terminal has already sent us. */
const ECHO_MS = 1000;

function giveUp(why: string): never {
  remark(`${why} Nothing is lost: a call that was still running is reported as unknown after the next start.`);
  process.exit(1);
}

/** Resolves at the first signal. From then on the process ends in time, whatever is stuck. */
function untilSignal(shutdownMs: number): Promise<void> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    const heard = (signal: NodeJS.Signals): void => {
      if (firstAt === undefined) setTimeout(giveUp, shutdownMs + CLOSING_MS, "Stopping took too long.");
      firstAt ??= Date.now();
      if (signal === "SIGINT" && Date.now() - firstAt > ECHO_MS) giveUp("Stopped without waiting.");
      resolve();
    };
    process.on("SIGTERM", heard).on("SIGINT", heard);
  });
}

async function named(error: unknown, { host, port, databaseUrl }: Settings): Promise<unknown> {
  if (isExpected(error)) return error;
  if (codeOf(error) === "EADDRINUSE") {
    return new UsageError(`Port ${port} on ${host} is in use. Stop what is using it, or set PORT to another.`);
  }
  if (error instanceof Error && "syscall" in error && error.syscall === "listen") {
    return new UsageError(`Cannot listen on port ${port} of ${host} (${codeOf(error)}). Check HOST and PORT.`);
  }
  const problem = databaseUrl && (await connectionProblem(databaseUrl));
  return problem ? new UsageError(problem) : error;
}

export async function run({ role, paused = false, resetPolicy, ...options }: Options): Promise<void> {
  const configuration = readConfiguration(options);
  const settings = { ...configuration, ...readEnvironment(configuration) };
  const signalled = untilSignal(settings.shutdownMs);
  await joinNetwork();
  // Behind a pooler in the wrong mode, starting would seem to work.
  const problem = settings.databaseUrl && (await connectionProblem(settings.databaseUrl));
  if (problem) throw new UsageError(problem);
  const say = (text: string): void => void process.stdout.write(`${visibleLines(text)}\n`);
  const app = await startApp(settings, { role, paused, resetPolicy, say }).catch(async (error: unknown) => {
    throw await named(error, settings);
  });
  await signalled;
  await app.stop();
}
