import type { Plan } from "../../runs/run.js";
import type { ListedSchedule } from "../../schedules/schedule.js";
import { button, buttons, fallbackText, line, small } from "../cards/blocks.js";
import { nameOf, type Content } from "../cards/card.js";
import { SCHEDULE_LABELS, scheduleBlocks, scheduleButtons } from "../schedules/card.js";
import type { RunBoard } from "./board.js";
import { planValue } from "./plan-card.js";

/** What a plan's card becomes after Approve & Schedule. */
export function scheduleCard(board: RunBoard, plan: Plan, schedule: ListedSchedule): Content {
  return {
    text: fallbackText(`${SCHEDULE_LABELS[schedule.status]}: ${schedule.task}`),
    blocks: [
      ...scheduleBlocks(schedule, [[line(plan.description || schedule.task, 600)]], board.linkToThread),
      small(`Plan ${plan.version} approved by ${nameOf(board, schedule.owner)}`),
      buttons(button("View plan", "view_plan", planValue(plan)), ...scheduleButtons(schedule)),
    ],
    phase: `schedule ${schedule.status}`,
  };
}
