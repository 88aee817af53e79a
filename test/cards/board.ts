// Boards made by hand, with the playground's sample people. Cards are a pure function of them.
import { type Action, digestOf, freeze } from "../../src/actions/action.js";
import type { Person } from "../../src/people/people.js";
import type { Policy, Requirement } from "../../src/policy/policy.js";
import type { Plan, Question, Run, Step } from "../../src/runs/run.js";
import { bundleOn } from "../../src/slack/approvals/board.js";
import type { Card, Sent } from "../../src/slack/cards/card.js";
import type { RunBoard } from "../../src/slack/runs/board.js";
import { runCards } from "../../src/slack/runs/run-cards.js";
import type { JsonObject, ToolSpec } from "../../src/tools/tool.js";

export const NOW = new Date("2027-01-12T09:30:00Z");
export const [INES, OMAR, WEN, PRIYA, ADA] = ["U0INES", "U0OMAR", "U0WEN", "U0PRIYA", "U0ADA"] as const;
export const OURS = "https://sample.slack.com/archives/";

const uuid = (kind: number, number: number) => `0000000${kind}-0000-4000-8000-${String(number).padStart(12, "0")}`;
const RUN = uuid(0, 0);
export const BUNDLE = uuid(4, 0);

export const POLICY: Policy = {
  groups: { approvers: [OMAR, WEN, PRIYA, INES], admins: [ADA] },
  tiers: { medium: { need: { requester: 1 } }, high: { need: { approvers: 2 }, channel: "#approvals" } },
  rules: [
    { tool: ["shop_refund"], except: [], when: "args.amount > 500", tier: "high" },
    { tool: ["shop_drop_*"], except: [], tier: "forbidden" },
  ],
  access: { groups: null, channels: null, directMessages: true },
};

export const MEDIUM: Requirement = {
  tier: "medium",
  need: { requester: 1 },
  channel: null,
  reason: null,
  rule: null,
  remindMs: null,
  escalate: null,
  expiresMs: null,
  preview: null,
  notes: [],
};

export const HIGH: Requirement = {
  ...MEDIUM,
  tier: "high",
  need: { approvers: 2 },
  channel: "#approvals",
  reason: "Refunds over $500 need two approvers.",
  rule: 1,
  escalate: { afterMs: 86_400_000, to: "admins" },
};

export function peopleNamed(nameOf: (id: string) => string) {
  const person = (id: string) =>
    ({ id, name: nameOf(id), email: null, standing: "member", userGroups: [] }) as unknown as Person;
  return new Map([INES, OMAR, WEN, PRIYA, ADA].map((id) => [id, person(id)]));
}

export function specOf(name: string, input: JsonObject = {}) {
  return { name, input, readOnly: /_(get|list)_/.test(name), editable: true } as ToolSpec;
}

type Given = Partial<Omit<Action, "args">> & { args?: JsonObject; signed?: string[] };

export function action({ args = { order: "1042", amount: 900 }, signed = [], ...given }: Given = {}): Action {
  const { number = 1, tool = "shop_refund", requirement = HIGH, status = "pending" } = given;
  const digest = digestOf({ tool, args: freeze(args) });
  return {
    id: uuid(1, number),
    scopeId: RUN,
    number,
    bundle: null,
    wakes: { kind: "step", subject: uuid(2, 1) },
    requester: INES,
    tool,
    readOnly: specOf(tool).readOnly,
    editable: true,
    external: false,
    args: freeze(args),
    digest,
    why: "The customer returned it.",
    status,
    judged: { tier: requirement.tier, need: requirement.need },
    requirement,
    replaces: null,
    editedBy: null,
    facts: null,
    earlier: null,
    slowEdit: null,
    cause: null,
    stage: 0,
    escalatedTo: null,
    preview: null,
    sends: ["running", "succeeded", "failed", "unknown"].includes(status) ? 1 : 0,
    reason: null,
    endedBy: null,
    votes: signed.map((voter) => ({ voter, choice: "approve", digest, at: NOW.getTime() })),
    createdAt: NOW,
    decidedAt: status === "pending" ? null : NOW,
    changedAt: NOW,
    ...given,
  } as Action;
}

export function plan(given: Partial<Plan> = {}): Plan {
  return {
    runId: RUN,
    version: 1,
    status: "proposed",
    cause: "task",
    description: "Refund order 1042 in full and record it in the order's log.",
    reasoning: "I look at the order first to confirm what was paid.",
    steps: [
      { id: "look", title: "Look up order 1042", tools: ["shop_get_order"], needs: [] },
      { id: "refund", title: "Refund the order in full", tools: ["shop_refund"], needs: ["look"] },
      { id: "note", title: "Note the refund in the log", tools: ["shop_add_note"], needs: ["refund"] },
    ],
    lessons: [],
    timing: null,
    feedback: null,
    createdAt: NOW,
    decidedAt: null,
    ...given,
  };
}

export function stepsOf({ steps, version }: Plan, statuses: Step["status"][]): Step[] {
  return steps.map(({ id, ...step }, position) => {
    const status = statuses[position] ?? "waiting";
    return { ...step, id: uuid(2, position), key: id, version, position, status } as Step;
  });
}

export function question(given: Partial<Question> = {}): Question {
  return {
    id: uuid(3, 0),
    runId: RUN,
    stepId: null,
    requester: INES,
    problem: "The company has three offices, and I don't know which one is yours.",
    question: "Which office do you mean?",
    options: ["London", "New York", "Tokyo"],
    context: "I will remember your answer for next time.",
    answer: null,
    answeredBy: null,
    lesson: false,
    createdAt: NOW,
    closedAt: null,
    ...given,
  };
}

export function board({ run, ...given }: Partial<Omit<RunBoard, "run">> & { run?: Partial<Run> } = {}): RunBoard {
  const status = run?.status ?? "running";
  const sent = given.sent ?? new Map<string, Sent>();
  return {
    run: {
      id: RUN,
      requester: INES,
      channel: "C0GENERAL",
      thread: "1799746200.000100",
      task: "Refund order 1042 and note it in the log",
      status,
      version: given.plans?.length ?? 1,
      feedback: [],
      approvedTools: ["shop_refund", "shop_add_note"],
      tokens: 5210,
      ending: null,
      unseen: [],
      endedBy: null,
      changedAt: NOW,
      endedAt: ["completed", "failed", "cancelled"].includes(status) ? NOW : null,
      ...run,
    } as Run,
    scope: {
      id: RUN,
      requester: INES,
      client: null,
      title: run?.task ?? "Refund order 1042 and note it in the log",
      isPublic: true,
      ticks: [],
    } as unknown as RunBoard["scope"],
    plans: [],
    schedule: undefined,
    linkToThread: (thread) => `https://example.slack.com/archives/C1/p${thread}`,
    readAt: new Date(0),
    steps: [],
    questions: [],
    actions: [],
    inquiries: [],
    grants: [],
    policy: POLICY,
    paused: false,
    people: peopleNamed((id) => id.slice(2, 3) + id.slice(3).toLowerCase()),
    specOf,
    sent,
    linkTo: (key) => (key === "thread" || sent.get(key)?.ts ? `${OURS}C0GENERAL/p1799746200000100` : null),
    pictures: new Map(),
    lists: new Map(),
    isRetried: false,
    holding: [],
    takesTyping: true,
    ...given,
  };
}

/** The cards once Slack has taken them all. Some are drawn only when others have a place. */
export function delivered(drawnFrom: RunBoard): Card[] {
  const cards = runCards(drawnFrom);
  const fresh = cards.filter(({ key }) => !drawnFrom.sent.has(key));
  for (const { key, person = null } of fresh)
    drawnFrom.sent.set(key, { key, person, ts: "1799746200.000200", problem: null } as Sent);
  return fresh.length > 0 ? delivered(drawnFrom) : cards;
}

/** The board with these actions, and the bundle that the first of them is in. */
export function showing(actions: Action[], given: Parameters<typeof board>[0] = {}) {
  const drawn = board({ ...given, actions });
  return [drawn, bundleOn(drawn, actions[0]!.id)!] as const;
}
