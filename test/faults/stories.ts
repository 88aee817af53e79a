import { ask, call, step, type Step } from "../support/model.js";

/** One person's click. `on` is the kind of card, the first word of its key. "requester" stands for whoever asked. */
export interface Move {
  by: string;
  on: "plan" | "team" | "thread" | "question";
  button: string;
}

export interface Story {
  /** Unique: it is in the task, and in the arguments of every call. */
  order: string;
  steps: Step[];
  /** The moves of one beat are made at the same moment, once those of the beat before have been answered. */
  beats: Move[][];
}

const approvePlan: Move = { by: "requester", on: "plan", button: "Approve & Run" };
const approveOwn: Move = { by: "requester", on: "thread", button: "Approve" };
const sign = (by: string): Move => ({ by, on: "team", button: "Approve" });

export const argsOf = (order: string): Record<string, object> => ({
  get_order: { order },
  refund: { order, amount: 900 },
  add_note: { order, text: "Called the customer" },
});

function story(order: string, tools: string[], ...beats: Move[][]): Story {
  const calls = tools.map((tool) => call(tool, argsOf(order)[tool]));
  return { order, steps: [step("Handle the order", calls)], beats: [[approvePlan], ...beats] };
}

/** By name, each given an order and the three approvers in some sequence. */
export const STORIES: Record<string, (order: string, approvers: string[]) => Story> = {
  whole: (order, [a, b]) => story(order, ["get_order", "refund", "add_note"], [sign(a!)], [sign(b!)], [approveOwn]),
  read: (order) => story(order, ["get_order"]),
  note: (order) => story(order, ["add_note"], [approveOwn, approveOwn]),
  race: (order, [a, b, c]) => story(order, ["refund"], [sign(a!)], [sign(b!), sign(c!)]),
  // Three clicks that fill no second seat, so a call here is a call without its quorum.
  short: (order, [a]) =>
    story(
      order,
      ["refund"],
      [sign(a!), sign(a!), sign("U0SAM"), sign("requester")],
      [{ by: "requester", on: "plan", button: "Cancel Run" }],
    ),
  declined: (order) => ({
    ...story(order, ["add_note"]),
    beats: [[{ by: "requester", on: "plan", button: "Cancel Run" }]],
  }),
  batch: (order, [a]) => ({
    order,
    steps: [step("Handle the order", [[901, 902, 903].map((amount) => call("refund", { order, amount }))])],
    beats: [[approvePlan], [{ by: a!, on: "team", button: "Approve all" }]],
  }),
  question: (order) => ({
    order,
    steps: [step("Handle the order", [ask({ question: "Which address?", options: ["Home", "Office"] })])],
    beats: [[approvePlan], [{ by: "requester", on: "question", button: "Office" }]],
  }),
};
