import type { Checkboxes, KnownBlock, PlainTextOption, RichTextBlock } from "@slack/types";
import { inGroupsOf } from "../../base/lists.js";
import { plural } from "../../base/text.js";
import type { PlannedStep } from "../../db/schema.js";
import { listedSeats } from "../../policy/groups.js";
import { describeNeed, groupSeats } from "../../policy/need.js";
import { reach } from "../../policy/reach.js";
import { mayRevise } from "../../runs/gate.js";
import { changesBetween } from "../../runs/plan-changes.js";
import { MOST_REVISIONS, type Plan } from "../../runs/run.js";
import { eligible, shortfall } from "../approvals/wording.js";
import {
  asOne,
  bold,
  button,
  buttons,
  code,
  fallbackText,
  fitsMessage,
  italic,
  line,
  paragraph,
  plain,
  quote,
  small,
  someLines,
  text,
  type Line,
} from "../cards/blocks.js";
import { namesOf, TIER_ICONS, type Content } from "../cards/card.js";
import { timingBlocks } from "../schedules/card.js";
import type { RunBoard } from "./board.js";

const STEPS_A_BLOCK = 5;

const TICKS: PlainTextOption[] = [
  { text: plain("Require approval before each web action"), value: "web" },
  { text: plain("Require approval before each coding step"), value: "code" },
];

/** What a plan's buttons carry. */
export function planValue({ runId, version }: Pick<Plan, "runId" | "version">): string {
  return `${runId} ${version}`;
}

export function approveLabel({ timing }: Plan): string {
  return timing ? "Approve & Schedule" : "Approve & Run";
}

/** The tiers that a call to this tool can reach, and who would be asked. */
function reachOf(board: RunBoard, tool: string): string {
  const spec = board.specOf(tool);
  const ways = reach(board.policy, { name: tool, readOnly: spec?.readOnly ?? false }).map(({ tier, need }) => {
    const quorum = { need: listedSeats(board.policy, need), requester: board.run.requester, escalatedTo: null };
    const others = eligible(board, quorum)
      .map(({ id }) => id)
      .filter((id) => id !== quorum.requester);
    const lacking = shortfall(board, quorum) ? " ⚠️ too few people can sign" : "";
    const signers =
      groupSeats(need).length === 0
        ? "you approve"
        : `${describeNeed(need)}${others.length > 0 ? ` (${namesOf(board, others, 4)})` : ""}${lacking}`;
    return `${TIER_ICONS[tier]} ${tier}${{ low: ": runs at once", forbidden: "", medium: `: ${signers}`, high: `: ${signers}` }[tier]}`;
  });
  return line([...new Set(ways)].join(", or "), 600);
}

function stepBlocks(
  board: RunBoard,
  marks: string[],
  step: PlannedStep,
  index: number,
  numbers: Map<string, number>,
): RichTextBlock[] {
  const byReach = new Map<string, string[]>();
  for (const tool of step.tools) {
    const key = reachOf(board, tool);
    byReach.set(key, [...(byReach.get(key) ?? []), tool]);
  }
  const after = step.needs.flatMap((id) => numbers.get(id) ?? []);
  const order = after.length > 0 && after.join() !== `${index}` ? ` · after ${after.join(", ")}` : "";
  const tools = [...byReach].map(([ways, names]): Line => [code(names.join(", ")), ` ${ways}`]);
  return [
    paragraph([
      bold(`${index + 1}. ${line(step.title, 3000)}`),
      ...(marks.length > 0 ? [" ", italic(`(${marks.join(", ")})`)] : []),
      order,
    ]),
    ...(tools.length > 0 ? [quote(...tools)] : []),
  ];
}

/** Why a run that was under way is back at the gate. */
function unapprovedTools({ run, specOf }: RunBoard, plan: Plan): KnownBlock[] {
  const tools = [...new Set(plan.steps.flatMap((step) => step.tools))].filter(
    (tool) => !specOf(tool)?.readOnly && !run.approvedTools.includes(tool),
  );
  if ((plan.cause !== "replan" && !run.scheduleId) || plan.status !== "proposed" || tools.length === 0) return [];
  return [paragraph(["⚠️ ", bold("It now needs what you have not approved yet: "), code(line(tools.join(", "), 300))])];
}

/** Why there is a new version, and what it dropped. */
function changes(board: RunBoard, plan: Plan, previous: Plan, gone: PlannedStep[]): KnownBlock[] {
  // A replan lists only the steps that are still to start.
  const hasStarted = ({ id, title }: PlannedStep): boolean =>
    board.steps.some(
      (step) => step.key === id && step.title === title && step.status !== "dropped" && step.version < plan.version,
    );
  const removed = gone
    .filter((step) => !hasStarted(step))
    .map((step): Line => ["Removed: ", text(line(step.title, 120), { strike: true })]);
  const why =
    plan.cause === "replan"
      ? [bold("Why it changed: "), line(plan.reasoning, 600)]
      : [bold("You asked: "), line(previous.feedback ?? "", 400)];
  return [paragraph(why, ...someLines(removed, 1000)), ...unapprovedTools(board, plan)];
}

/** The plan's steps, and what surrounds them. An outline, which nobody can approve, has no steps and a cut description. */
export function planBlocks(
  board: RunBoard,
  plan: Plan,
  isOutline = false,
): Record<"head" | "steps" | "tail", KnownBlock[]> {
  const description = line(plan.description, isOutline ? 600 : Infinity);
  const shown = isOutline ? [] : plan.steps;
  const numbers = new Map(shown.map(({ id }, index) => [id, index + 1]));
  const previous = board.plans.find(({ version }) => version === plan.version - 1);
  const { marks, removed = [] } = previous ? changesBetween(previous.steps, plan.steps) : {};
  const steps = shown.map((step, index) => stepBlocks(board, marks?.get(step) ?? [], step, index, numbers));
  return {
    head: [
      ...(description ? [paragraph([description])] : []),
      ...(previous ? changes(board, plan, previous, removed) : unapprovedTools(board, plan)),
      ...(plan.timing ? timingBlocks(plan.timing, board.readAt) : []),
    ],
    steps: inGroupsOf(STEPS_A_BLOCK, steps).map((group) => asOne(group.flat())),
    tail:
      plan.lessons.length > 0
        ? [small(`💡 Uses what you told me before: ${plan.lessons.map((lesson) => line(lesson, 200)).join(" · ")}`)]
        : [],
  };
}

function controls({ run, scope }: RunBoard, plan: Plan, isWhole: boolean): KnownBlock[] {
  const value = planValue(plan);
  const ticked = TICKS.filter((option) => scope.ticks.some((tick) => tick === option.value));
  const checkboxes: Checkboxes = {
    type: "checkboxes",
    action_id: "tick",
    options: TICKS,
    ...(ticked.length > 0 && { initial_options: ticked }),
  };
  return [
    buttons(button("View plan", "view_plan", value, isWhole ? undefined : "primary")),
    // Slack keeps a person's ticks until the block's id changes.
    { type: "actions", block_id: `ticks ${value}`, elements: [checkboxes] },
    buttons(
      button("Cancel Run", "cancel", run.id, "danger"),
      mayRevise(run) && button("Request Changes", "request_changes", value),
      isWhole && button(approveLabel(plan), "approve_plan", value, "primary"),
    ),
    ...(mayRevise(run) ? [] : [small(`This plan has had its ${MOST_REVISIONS} revisions.`)]),
  ];
}

/** A plan that waits at the gate. One too long for a card is approved in the modal that shows all of it. */
export function planCard(board: RunBoard, plan: Plan): Content {
  const { head, steps, tail } = planBlocks(board, plan);
  const name = plan.version === 1 ? "Plan" : `Plan, version ${plan.version}`;
  const opening = paragraph(["📋 ", bold(name), " · Review the generated plan before execution."]);
  const full = [opening, ...head, ...steps, ...tail, ...controls(board, plan, true)];
  const whole = fitsMessage(full);
  const tooLong = paragraph([
    `With its ${plural(plan.steps.length, "step")} it is too long for a card. Choose `,
    bold("View plan"),
    " to read and approve it.",
  ]);
  return {
    text: fallbackText(`${name} to review: ${plan.description || board.run.task}`),
    blocks: whole
      ? full
      : [opening, ...planBlocks(board, plan, true).head, tooLong, ...tail, ...controls(board, plan, false)],
    whole,
    phase: "proposed",
  };
}
