// The examples, against the real libraries. Only the model is scripted.
import { Command, MemorySaver } from "@langchain/langgraph";
import { Agent, run, setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { expect, test, vi } from "vitest";
import { deployGraph } from "../../examples/gateway/langgraph.js";
import { deployTool, resume } from "../../examples/gateway/openai-agents.js";
import { startGateway } from "./kit.js";

const deploying = () => vi.fn(({ service }: { service: string }) => `${service} is out`);

test("LangGraph: resuming early waits again, and resuming twice deploys once", async () => {
  const team = await startGateway();
  const deploy = deploying();
  const graph = deployGraph({ countersign: team.bot, deploy, checkpointer: new MemorySaver() });
  const thread = { configurable: { thread_id: "release-88" } };
  const goOn = (from: object) => graph.invoke(new Command({ resume: true }), from);

  expect(await graph.invoke({ service: "billing" }, thread)).toHaveProperty("__interrupt__");
  expect(await goOn(thread)).toHaveProperty("__interrupt__");
  const { config: stopped } = await graph.getState(thread);
  await team.signs("billing");
  expect((await goOn(stopped)).outcome).toBe("billing is out");
  expect((await goOn(stopped)).outcome).toBe("billing is out");
  expect(deploy).toHaveBeenCalledOnce();
  expect(await team.sql("select status from actions")).toEqual([{ status: "succeeded" }]);
});

test("OpenAI Agents: resuming a stored run twice deploys once", async () => {
  setTracingDisabled(true);
  const team = await startGateway();
  const deploy = deploying();
  const model = new ScriptedModel([
    [functionCall("deploy", { service: "billing" }, { callId: "call_1" })],
    [assistantMessage("Done.")],
    [assistantMessage("Done.")],
  ]);
  const agent = new Agent({ name: "Releases", model, tools: [deployTool({ countersign: team.bot, deploy })] });

  const { interruptions, state } = await run(agent, "Deploy billing");
  expect(interruptions).toHaveLength(1);
  const saved = state.toString();
  await team.signs("billing");
  for (const _ of [1, 2]) expect(JSON.stringify((await resume(agent, saved)).history)).toContain("billing is out");
  expect(deploy).toHaveBeenCalledOnce();
});
