import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { GatewayError, type Action, type Countersign } from "../client.js";
import { messageOf, withoutSecrets } from "./failure.js";
import { connectToGateway, STOP_SIGNALS, untilGivingUp } from "./gateway.js";
import { remark } from "./print.js";

interface Options {
  why?: string;
  task?: string;
  timeout: number;
}

/** As `timeout` and `docker run` have it. */
const DID_NOT_RUN = 125;
const UNDECLARED = "Declare exec under externalTools, and add it to the client's tools.";

interface Ending {
  code: number;
  text: string;
}

function notRun(error: unknown): Ending {
  const isUndeclared = error instanceof GatewayError && ["unknown_tool", "tool_unavailable"].includes(error.code ?? "");
  const text = withoutSecrets(`The command did not run. ${messageOf(error)}${isUndeclared ? ` ${UNDECLARED}` : ""}`);
  remark(text);
  return { code: DID_NOT_RUN, text };
}

function obtain(gateway: Countersign, command: string[], { why, task }: Options, signal: AbortSignal): Promise<Action> {
  let said = "";
  const onWaiting = ({ needs, waitingFor }: Action): void => {
    const line = `Waiting for ${needs}: ${waitingFor.join(", ") || "nobody can sign yet"}. Ctrl-C withdraws the request.`;
    if (line !== said) remark((said = line));
  };
  return gateway.obtain("exec", { command }, { why, task, signal, onWaiting });
}

/** Runs the command that was approved, which an edit may have made another than the one asked for. */
async function runApproved({ args: { command }, signedBy }: Action, signal: AbortSignal): Promise<Ending> {
  signal.throwIfAborted();
  const isWords = Array.isArray(command) && command.every((word): word is string => typeof word === "string");
  const [program, ...rest] = isWords ? command : [];
  if (!program) throw new Error("What was approved is not a list of words.");
  if (signedBy.length > 0) remark(`Signed by ${signedBy.join(", ")}. Running ${JSON.stringify(command)}`);

  const child = spawn(program, rest, { stdio: "inherit" });
  // A terminal sends Ctrl-C to the command itself, and many programs take a second one as "stop at once".
  for (const name of STOP_SIGNALS)
    if (name !== "SIGINT" || !process.stdin.isTTY) process.on(name, () => child.kill(name));
  const [code, killedBy] = (await once(child, "exit")) as [number, null] | [null, NodeJS.Signals];
  if (code === null) return { code: 128 + constants.signals[killedBy], text: `It was ended by ${killedBy}.` };
  return { code, text: `It exited with ${code}.` };
}

export async function run(options: Options, command: string[]): Promise<void> {
  const signal = untilGivingUp(options.timeout);
  try {
    const gateway = connectToGateway();
    const action = await obtain(gateway, command, options, signal);
    const { code, text } = await runApproved(action, signal).catch(notRun);
    process.exitCode = code;
    await gateway
      .report(action.id, { ok: code === 0, text })
      .catch((error: unknown) => remark(`The result could not be reported. ${withoutSecrets(messageOf(error))}`));
  } catch (error) {
    process.exitCode = notRun(error).code;
  }
}
