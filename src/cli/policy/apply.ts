import { isDeepStrictEqual } from "node:util";
import { inArray, min } from "drizzle-orm";
import { OPEN } from "../../actions/action.js";
import { currentPolicy, policyById } from "../../actions/policies.js";
import { applyPolicy, policyIdOf } from "../../actions/policy-change.js";
import { asksLess, asksMore } from "../../actions/requirement.js";
import type { Configuration } from "../../config/settings.js";
import { type Database, only } from "../../db/database.js";
import { actions, controls } from "../../db/schema.js";
import { describeLoosening } from "../../policy/loosening.js";
import { mergeNeeds } from "../../policy/need.js";
import type { Policy } from "../../policy/policy.js";
import { describeDemand } from "../../policy/wording.js";
import type { ToolSpec } from "../../tools/tool.js";
import type { Toolbox } from "../../tools/toolbox.js";
import { withDatabase } from "../database.js";
import { UsageError } from "../failure.js";
import { operator } from "../operator.js";
import { counted, print, printJson, remark } from "../print.js";
import { type CommonOptions, readConfiguration, readStorage } from "../settings.js";
import { withTools } from "../tools.js";
import { replay, type Replayed } from "./past.js";
import { describeProblem, reviewRules } from "./review.js";

/** What will happen to some of the actions that wait. */
interface Effect {
  tool: string;
  effect: "unchanged" | "kept" | "asked_again" | "forbidden" | "looked_up_again" | "signers_recomputed";
  before: string;
  after: string | null;
  actions: number;
}

interface Outlook {
  isChanged: boolean;
  looser: string[];
  waiting: Effect[];
  /** The keys of the file that differ from those that the latest process started with, and are read only at start-up. */
  needsRestart: string[];
}

/** The tools, once the rules are seen to fit them. */
function checkedSpecs(configuration: Configuration, toolbox: Toolbox): ToolSpec[] {
  const problems = reviewRules(configuration, toolbox.specs());
  for (const problem of problems) remark(describeProblem(configuration.file, problem));
  // A source that is down makes its rules look wrong. That must not stop an urgent change, such as removing a signer.
  const isSourceDown = toolbox.problems().some(({ source }) => !toolbox.specs().some((spec) => spec.source === source));
  if (problems.some(({ fails }) => fails) && !isSourceDown) throw new Error("Nothing was changed.");
  return toolbox.specs();
}

function effectOn({ action, now, lacking, isChanged }: Replayed, old: Policy, next: Policy): Effect["effect"] {
  if (lacking.length > 0) return "looked_up_again";
  const losesOffer = action.status === "pending" && action.offer && !isDeepStrictEqual(action.offer, now.grant);
  if (asksMore(now, action.judged) || action.isUnderGrant || losesOffer)
    return now.tier === "forbidden" ? "forbidden" : "asked_again";
  if (Object.keys(action.need).some((group) => old.computedGroups?.[group] !== next.computedGroups?.[group]))
    return "signers_recomputed";
  return isChanged ? "kept" : "unchanged";
}

async function effectsOnWaiting(database: Database, policy: Policy, specs: ToolSpec[]): Promise<Effect[]> {
  const oldest = database.db.select({ since: min(actions.createdAt) }).from(actions);
  const { since } = only(await oldest.where(inArray(actions.status, OPEN)));
  if (!since) return [];
  const current = await currentPolicy(database.db);
  const effects = new Map<string, Effect>();
  for await (const replayed of replay(database, policy, new Map(specs.map((spec) => [spec.name, spec])), since)) {
    const { action, now, lacking } = replayed;
    if (!OPEN.includes(action.status)) continue;
    const effect = effectOn(replayed, current, policy);
    // An action that is asked again still needs all that it did.
    const isFloored = effect === "asked_again" && asksLess(now, action.judged);
    const demand = isFloored ? { ...action.judged, need: mergeNeeds(action.judged.need, now.need) } : now;
    const after = lacking.length > 0 ? null : describeDemand(demand);
    const kind = { tool: action.tool, effect, before: describeDemand(action.judged), after };
    const key = JSON.stringify(kind);
    effects.set(key, { ...kind, actions: (effects.get(key)?.actions ?? 0) + 1 });
  }
  return [...effects.values()];
}

async function outlookOf(database: Database, configuration: Configuration, specs: ToolSpec[]): Promise<Outlook> {
  const { policy, startupHashes: written } = configuration;
  const { policyId, startupHashes } = only(await database.db.select().from(controls));
  const isChanged = policyId !== policyIdOf(policy);
  const running = startupHashes ?? written;
  return {
    isChanged,
    looser: policyId === null ? [] : describeLoosening(await policyById(database.db, policyId), policy),
    waiting: isChanged ? await effectsOnWaiting(database, policy, specs) : [],
    needsRestart: Object.keys({ ...running, ...written }).filter((key) => running[key] !== written[key]),
  };
}

function describeEffect({ tool, effect, before, after, actions: count }: Effect): string {
  const words: Record<Effect["effect"], string> = {
    unchanged: `still ${before}`,
    kept: `still ${before}, though a new call would be ${after}`,
    asked_again: `asked again as ${after}, with no votes`,
    forbidden: "forbidden, and never run",
    signers_recomputed: "asked again, with no votes, if a computed group now names other people",
    looked_up_again: "judged again on fresh facts",
  };
  return `  ${counted(count, "call")} to ${tool}: ${words[effect]}`;
}

function describe({ isChanged, looser, waiting, needsRestart }: Outlook, isDryRun: boolean): string[] {
  const restart =
    needsRestart.length > 0 ? [`A change to ${needsRestart.join(", ")} needs a restart of every process.`] : [];
  if (!isChanged) return ["This policy is the current one already.", ...restart];
  return [
    looser.length > 0 ? "What becomes looser:" : "Nothing becomes looser.",
    ...looser.map((sentence) => `  ${sentence}`),
    waiting.length > 0 ? "What waits:" : "No action waits.",
    ...waiting.map(describeEffect),
    "",
    isDryRun ? "This was a dry run, so nothing was changed." : "Applied. Every process judges by this policy now.",
    ...restart,
  ];
}

export async function run({ dryRun = false, ...options }: CommonOptions & { dryRun?: boolean }): Promise<void> {
  const configuration = readConfiguration(options);
  if (configuration.origin !== "file") {
    const cause =
      configuration.origin === "empty" ? `${configuration.file} is empty` : "There is no countersign.yaml here";
    throw new UsageError(`${cause}, so nothing was changed. Name the file with --config.`);
  }
  const specs = await withTools(configuration, (toolbox) => checkedSpecs(configuration, toolbox));
  const outlook = await withDatabase(readStorage(), async (database) => {
    const found = await outlookOf(database, configuration, specs);
    if (!dryRun) await applyPolicy(database, configuration.policy, operator().name);
    return found;
  });
  await (options.json ? printJson({ dryRun, ...outlook }) : print(...describe(outlook, dryRun)));
}
