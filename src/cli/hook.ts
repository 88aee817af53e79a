// A pre-tool hook for Claude Code and Codex. Both let a call through if their hook crashes or is too slow, so every
// way out of this file that is not an approval says "deny".
import { text } from "node:stream/consumers";
import { within } from "../base/time.js";
import { GatewayError, type Args } from "../client.js";
import { messageOf, withoutSecrets } from "./failure.js";
import { connectToGateway, untilGivingUp } from "./gateway.js";
import { write } from "./print.js";

interface Verdict {
  permissionDecision: "allow" | "deny";
  permissionDecisionReason: string;
  updatedInput?: Args;
}

/** Checked by hand, because loading zod would slow down every tool call of the agent. */
function readEvent(input: string): { tool: string; args: Args; why: string } {
  const { tool_name: tool, tool_input: args, cwd } = Object(JSON.parse(input)) as Record<string, unknown>;
  if (typeof tool !== "string" || typeof args !== "object" || args === null || Array.isArray(args))
    throw new Error("The hook's input has no tool_name and tool_input.");
  const why = `A coding agent wants to do this${typeof cwd === "string" ? ` in ${cwd}` : ""}.`;
  return { tool, args: args as Args, why };
}

/** Null leaves the call to the agent's own permission rules. */
async function decide(signal: AbortSignal): Promise<Verdict | null> {
  const input = await within(signal, text(process.stdin));
  signal.throwIfAborted();
  const { tool, args, why } = readEvent(input ?? "");
  try {
    // It names no task. In a shared one, the repeat guard would ask a person about every second `npm test`.
    const action = await connectToGateway().obtain(tool, args, { why, signal, report: false });
    if (action.tier === "low") return null;
    const signers = action.signedBy.length > 0 ? ` by ${action.signedBy.join(", ")}` : "";
    // Codex takes an allow without `updatedInput` for an error.
    return { permissionDecision: "allow", permissionDecisionReason: `Approved${signers}.`, updatedInput: action.args };
  } catch (error) {
    if (error instanceof GatewayError && error.code === "unknown_tool") return null;
    throw error;
  }
}

function denial(error: unknown): Verdict {
  const reason = withoutSecrets(`Countersign did not allow this call. ${messageOf(error)}`);
  return { permissionDecision: "deny", permissionDecisionReason: reason };
}

/** Exit code 2, with words on standard error, is the other way to deny. */
function denyAndExit(error: unknown): never {
  process.stderr.write(`${denial(error).permissionDecisionReason}\n`);
  process.exit(2);
}

export async function run({ timeout }: { timeout: number }): Promise<void> {
  process.prependListener("uncaughtException", denyAndExit);
  const verdict = await decide(untilGivingUp(timeout)).catch(denial);
  if (!verdict) return;
  const answer = { hookSpecificOutput: { hookEventName: "PreToolUse", ...verdict } };
  await write(`${JSON.stringify(answer)}\n`).catch(denyAndExit);
}
