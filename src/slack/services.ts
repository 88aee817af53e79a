import type { Accounts } from "../accounts/accounts.js";
import type { Budget } from "../queue/budget.js";
import type { RunServices } from "../runs/run.js";
import type { Identity, SlackApi } from "./api.js";
import type { Channels } from "./channels.js";
import type { Directory } from "./directory.js";

/** Slack allows fifty updates a minute. Progress gets under half, so the result of a click always has room. */
export const PROGRESS_BUDGET: Budget = { name: "progress", perMinute: 20, burst: 5 };

/** What intake and delivery work with. */
export interface SlackServices extends RunServices {
  accounts: Accounts;
  /** Where browsers reach the bot. */
  publicUrl: string;
  api: SlackApi;
  identity: Identity;
  directory: Directory;
  channels: Channels;
  /** For updates that nobody is waiting for. Null when Slack sets no limit, as in the playground. */
  progressBudget: Budget | null;
  notices: { email: boolean; webhook: boolean };
}
