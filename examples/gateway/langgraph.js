// A LangGraph node whose deploy waits for people in Slack. The graph stops while they decide, and holds no process.
import { Annotation, interrupt, START, StateGraph } from "@langchain/langgraph";
import { NotClaimed } from "countersign/client";

const State = Annotation.Root({ service: Annotation(), outcome: Annotation() });

/**
 * Invoke it with a `thread_id`. If it interrupts, resume it with `new Command({ resume: true })` once the action is
 * decided. Resuming approves nothing: if people have not signed yet, it interrupts again.
 */
export function deployGraph({ countersign, deploy, checkpointer }) {
  async function deployNode({ service }, { configurable, metadata }) {
    // A node starts from its top each time it is resumed. The key makes every pass find the same action.
    const options = { key: `${configurable.thread_id} ${metadata.langgraph_step}`, why: `Release ${service}` };
    const { id, status, waitingFor } = await countersign.ask("deploy", { service }, options);
    // Each earlier resume answers one `interrupt`, and the first without an answer stops the graph.
    if (status === "pending") for (;;) interrupt({ id, waitingFor });
    try {
      return { outcome: await countersign.guard("deploy", { service }, deploy, options) };
    } catch (error) {
      if (!(error instanceof NotClaimed)) throw error;
      // It was turned down, or an earlier pass has run it.
      return { outcome: error.action.result ?? error.message };
    }
  }
  return new StateGraph(State).addNode("deploy", deployNode).addEdge(START, "deploy").compile({ checkpointer });
}
