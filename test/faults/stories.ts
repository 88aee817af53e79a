import { ask, call, type Plan, step } from "../support/model.js";
import { COVER } from "./site.js";

/** One person's click. `on` is the kind of card, the first word of its key. "requester" stands for whoever asked. */
export interface Press {
  by: string;
  on: "plan" | "team" | "thread" | "question";
  button: string;
  /** Made on the card as it was, even if the button has gone since. */
  isLate?: boolean;
}

export type Move = Press | "the requester types stop" | "someone refunds it by hand" | "its time comes";

/** A call that the story means to make. */
export interface Wanted {
  tool: string;
  args: { order: string; [name: string]: unknown };
}

export interface Story extends Pick<Plan, "steps" | "schedule"> {
  /** Unique: it is in the task, and in the arguments of every call. */
  order: string;
  wanted: Wanted[];
  /** The moves of one beat are made at the same moment, once those of the beat before have been answered. */
  beats: Move[][];
  /** After the last beat, these people approve whatever else the team is asked. */
  thenSigning?: string[];
  /** A CSV file that comes with the task. */
  rows?: string;
  /** A client asks for the one call, and there is no run. */
  isByClient?: boolean;
}

const approvePlan: Move = { by: "requester", on: "plan", button: "Approve & Run" };
const approveOwn: Move = { by: "requester", on: "thread", button: "Approve" };
const cancel: Move = { by: "requester", on: "plan", button: "Cancel Run" };
const sign = (by: string, button = "Approve"): Press => ({ by, on: "team", button });

const ARGS: Record<string, object> = { refund: { amount: 900 }, add_note: { text: "Called the customer" } };
const wantedOf = (order: string, tool: string, more = ARGS[tool]): Wanted => ({ tool, args: { order, ...more } });

/** Enough for the card that sums calls up and lists them in a file. */
const BULK_ROWS = Array.from({ length: 60 }, (_, row) => row);

function inTurn(order: string, wanted: Wanted[], ...beats: Move[][]): Story {
  const turns = wanted.map(({ tool, args }) => call(tool, args));
  return { order, wanted, steps: [step("Handle the order", turns)], beats: [[approvePlan], ...beats] };
}

function story(order: string, tools: string[], ...beats: Move[][]): Story {
  return inTurn(
    order,
    tools.map((tool) => wantedOf(order, tool)),
    ...beats,
  );
}

function byClient(order: string, tool: string, [a, b]: string[]): Story {
  return { order, wanted: [wantedOf(order, tool)], beats: [[sign(a!)], [sign(b!)]], isByClient: true };
}

/** By name, each given an order and the three approvers in some sequence. Those from `changed` on need `EVERYTHING`. */
export const STORIES: Record<string, (order: string, approvers: string[]) => Story> = {
  whole: (order, [a, b]) => story(order, ["get_order", "refund", "add_note"], [sign(a!)], [sign(b!)], [approveOwn]),
  read: (order) => story(order, ["get_order"]),
  note: (order) => story(order, ["add_note"], [approveOwn, approveOwn]),
  race: (order, [a, b, c]) => story(order, ["refund"], [sign(a!)], [sign(b!), sign(c!)]),
  // Three clicks that fill no second seat, so a call here is a call without its quorum.
  short: (order, [a]) => story(order, ["refund"], [sign(a!), sign(a!), sign("U0SAM"), sign("requester")], [cancel]),
  declined: (order) => ({ ...story(order, ["add_note"]), beats: [[cancel]] }),
  batch(order, [a]) {
    const wanted = [901, 902, 903].map((amount) => wantedOf(order, "refund", { amount }));
    const steps = [step("Handle the order", [wanted.map(({ tool, args }) => call(tool, args))])];
    return { order, wanted, steps, beats: [[approvePlan], [sign(a!, "Approve all")]] };
  },
  question: (order) => ({
    order,
    wanted: [],
    steps: [step("Handle the order", [ask({ question: "Which address?", options: ["Home", "Office"] })])],
    beats: [[approvePlan], [{ by: "requester", on: "question", button: "Office" }]],
  }),
  // The last vote comes with the stop word, or just after it.
  stopRace: (order, [a, b]) => story(order, ["refund", "add_note"], [sign(a!)], [sign(b!), "the requester types stop"]),
  stopped: (order, [a, b]) =>
    story(order, ["refund"], [sign(a!)], ["the requester types stop"], [{ ...sign(b!), isLate: true }]),

  changed: (order, [a, b]) => ({
    ...story(order, ["refund"], [sign(a!)], ["someone refunds it by hand"], [sign(b!)]),
    thenSigning: [a!, b!],
  }),
  bulk(order, [a, b]) {
    const code = `for (const { row } of files["rows.csv"].rows) propose("credit", { order: "${order}", row: +row })`;
    return {
      order,
      wanted: BULK_ROWS.map((row) => wantedOf(order, "credit", { row })),
      rows: `row,note\n${BULK_ROWS.map((row) => `${row},late\n`).join("")}`,
      steps: [step("Handle the order", [call("run_code", { code })], { tools: ["run_code", "credit"] })],
      beats: [[approvePlan], [sign(a!, "Approve all")], [sign(b!, "Approve all")]],
    };
  },
  // The grant covers the second restart, and not the third.
  granted(order, [a, b]) {
    const wanted = [1, 2, 3].map((host) => wantedOf(order, "restart", { host }));
    const beats = [a!, b!].map((by) => [sign(by, "Approve for 1h")]);
    return { ...inTurn(order, wanted, ...beats), thenSigning: [a!, b!] };
  },
  covered: (order, approvers) =>
    story(order, ["refund"], [sign(COVER.deputy)], [sign(approvers.find((id) => id !== COVER.away)!)]),
  // A person and their deputy give one signature between them.
  doubled: (order) => story(order, ["refund"], [sign(COVER.deputy), sign(COVER.away)], [cancel]),
  scheduled: (order, [a, b]) => ({
    ...story(order, ["refund"]),
    schedule: { at: "2099-01-01T09:00:00Z" },
    beats: [[{ ...approvePlan, button: "Approve & Schedule" }], ["its time comes"], [sign(a!)], [sign(b!)]],
  }),
  clientDeploys: (order, approvers) => byClient(order, "deploy", approvers),
  clientRefunds: (order, approvers) => byClient(order, "refund", approvers),
};
