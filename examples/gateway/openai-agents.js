// A tool for the OpenAI Agents SDK whose deploy waits for people in Slack. The run's state can be stored meanwhile.
import { run, RunState, tool } from "@openai/agents";
import { NotClaimed } from "countersign/client";
import { z } from "zod";

export function deployTool({ countersign, deploy }) {
  // The model's id for the call is the key, so a run that is resumed twice finds the same action.
  const optionsFor = (callId) => ({ key: callId, why: "The release agent wants to deploy." });
  return tool({
    name: "deploy",
    description: "Deploys a service.",
    parameters: z.object({ service: z.string() }),
    async needsApproval(_, args, callId) {
      return (await countersign.ask("deploy", args, optionsFor(callId))).status === "pending";
    },
    async execute(args, _, { toolCall }) {
      try {
        return await countersign.guard("deploy", args, deploy, optionsFor(toolCall.callId));
      } catch (error) {
        if (!(error instanceof NotClaimed)) throw error;
        // It was turned down, or an earlier resume has run it. The model is told which.
        return error.action.result ?? error.message;
      }
    },
  });
}

/** Goes on from `result.state.toString()`. Approving here only lets the tool ask: `guard` still waits for people. */
export async function resume(agent, saved) {
  const state = await RunState.fromString(agent, saved);
  for (const interruption of state.getInterruptions()) if (interruption.name === "deploy") state.approve(interruption);
  return run(agent, state);
}
