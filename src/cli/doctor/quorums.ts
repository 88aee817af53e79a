import { signersAmong } from "../../actions/signers.js";
import type { Profile } from "../../people/people.js";
import { combine } from "../../policy/combine.js";
import { listedSeats } from "../../policy/groups.js";
import { describeNeed, groupSeats } from "../../policy/need.js";
import { type Need, type Policy, REQUESTER } from "../../policy/policy.js";
import { matchesTool, reach } from "../../policy/reach.js";
import { openSeats, type Signer } from "../../policy/seats.js";
import type { ToolSpec } from "../../tools/tool.js";
import { type Finding, findingsFor } from "./finding.js";

const { ok, warning, failed, skipped } = findingsFor("quorums");

interface Asked {
  need: Need;
  escalatesTo: string | null;
  tools: string[];
}

/** Each set of group seats that some tool can come to need. */
function quorumsOf(policy: Policy, specs: ToolSpec[]): Asked[] {
  const found = new Map<string, Asked>();
  for (const spec of specs) {
    for (const { tier, need } of reach(policy, spec).filter(
      (outcome) => groupSeats(listedSeats(policy, outcome.need)).length > 0,
    )) {
      const rules = policy.rules.filter((rule) => rule.tier === tier && matchesTool(rule, spec.name));
      const escalatesTo = (rules.length > 0 && combine(policy, rules).escalate?.to) || null;
      const seats = Object.fromEntries(
        Object.entries(listedSeats(policy, need)).filter(([seat]) => seat !== REQUESTER),
      );
      const key = `${describeNeed(seats)} ${escalatesTo}`;
      found.set(key, { need: seats, escalatesTo, tools: [...(found.get(key)?.tools ?? []), spec.name] });
    }
  }
  return [...found.values()];
}

function judgeQuorum({ need, escalatesTo, tools }: Asked, signers: Signer[], profiles: Profile[]): Finding {
  const open = (requester: string, escalatedTo: string | null): Need =>
    openSeats({ need, requester, escalatedTo }, signers);
  const isShort = (requester: string, escalatedTo: string | null): boolean =>
    Object.keys(open(requester, escalatedTo)).length > 0;
  const others = tools.length > 1 ? ` and ${tools.length - 1} more` : "";
  const subject = `${describeNeed(need)} (for ${tools[0]}${others})`;
  const fix = "Add people under groups, or lower the need.";
  if (isShort("", escalatesTo))
    return failed(`${subject} cannot be reached: ${describeNeed(open("", null))} would be missing. ${fix}`);
  if (isShort("", null)) return warning(`${subject} can be reached only once it escalates to ${escalatesTo}. ${fix}`);
  const needed = profiles.filter(({ id }) => isShort(id, escalatesTo)).map(({ name }) => name);
  if (needed.length === 0) return ok(`${subject} can be reached, whoever asks.`);
  return warning(
    `${subject} cannot be reached when ${needed.join(" or ")} asks, as nobody signs their own request. ${fix}`,
  );
}

function judgeWhileAway({ need, tools }: Asked, present: Signer[]): Finding | null {
  const open = openSeats({ need, requester: "", escalatedTo: null }, present);
  if (Object.keys(open).length === 0) return null;
  const fix = "A deputy signs only once, so name one who has no seat of their own.";
  return warning(`${describeNeed(need)} (for ${tools[0]}) lacks ${describeNeed(open)} while people are away. ${fix}`);
}

/** `present` are those who are at work and their deputies, if anyone is away. */
export function checkQuorums(
  policy: Policy,
  specs: ToolSpec[],
  profiles: Profile[],
  present: Profile[] | null = null,
): Finding[] {
  const signers = signersAmong(policy, profiles);
  const listed = quorumsOf(policy, specs).map((asked) => {
    const finding = judgeQuorum(asked, signers, profiles);
    return (finding.status !== "failed" && present && judgeWhileAway(asked, signersAmong(policy, present))) || finding;
  });
  const computed = Object.keys(policy.computedGroups ?? {}).map((group) =>
    skipped(`The group ${group} is worked out for each call. \`policy explain\` shows whom it gives.`),
  );
  return [...listed, ...computed];
}
