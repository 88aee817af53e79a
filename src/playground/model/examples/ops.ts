import { calling, type ExampleStep, type ScriptedExample } from "../example.js";
import { firstLine, outputOf } from "../result.js";

const HOSTS = Array.from({ length: 20 }, (_, index) => `host-${index + 1}`);

const restart: ExampleStep = {
  id: "restart",
  title: "Restart billing on one host, then on the others",
  tools: ["ops_restart"],
  needs: [],
  turn({ results }) {
    const calls = HOSTS.map((host) => ({ tool: "ops_restart", args: { service: "billing", host } }));
    const [first, ...rest] = results;
    if (first === undefined) return { text: "One host first, to see that it comes back.", calls: calls.slice(0, 1) };
    if (outputOf(first) === null) return { text: `Billing was not restarted. ${firstLine(first)}` };
    if (rest.length === 0) return { text: "The first came back, so the others can follow.", calls: calls.slice(1) };
    const done = results.filter((result) => outputOf(result) !== null).length;
    return { text: `Restarted billing on ${done} of ${HOSTS.length} hosts.` };
  },
};

export const incidentExample: ScriptedExample = {
  title: "Twenty restarts",
  task: "Billing is stuck. Restart it on all twenty hosts",
  hint: "In #approvals, choose Approve for 1h as Omar and as Wen. The other nineteen then run unasked. End grant is on the same card, and in Home.",
  steps: [restart],
  plan: () => ({
    description: "Restart billing on its twenty hosts.",
    reasoning: "One host goes first, so that a bad restart stops there.",
    steps: [restart],
  }),
};

const access: ExampleStep = {
  id: "access",
  title: "Give you access to the billing logs",
  tools: ["ops_give_access"],
  needs: [],
  turn({ results: [result] }) {
    if (result === undefined)
      return calling("You asked for a week.", "ops_give_access", { service: "billing", days: 7 });
    return {
      text:
        outputOf(result) === null
          ? `You got no access. ${firstLine(result)}`
          : "You can read the billing logs for a week.",
    };
  },
};

export const managerExample: ScriptedExample = {
  title: "Ask your manager",
  task: "Let me read the billing logs for a week",
  hint: "The policy works out who signs: Priya, or Ada if Priya asks. To try cover, open Home as Omar, choose I'm away, name Sam, and ask for a refund as Ines.",
  steps: [access],
  plan: () => ({
    description: "Give you a week's access to the billing logs.",
    reasoning: "One call does it.",
    steps: [access],
  }),
};
