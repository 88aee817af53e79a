import { mayUse } from "../../actions/signers.js";
import type { Profile } from "../../people/people.js";
import { groupsOf } from "../../policy/groups.js";
import { judge } from "../../policy/judge.js";
import type { Call, Policy, Requirement } from "../../policy/policy.js";
import type { ToolSpec } from "../../tools/tool.js";

export function asRequester(policy: Policy, person: Profile): Call["requester"] {
  return { id: person.id, email: person.email, groups: groupsOf(policy, person) };
}

/** What the rules, and the `allow` list of the tool's source, would demand of a call that is only being tried out. */
export function judgeTrial(policy: Policy, person: Profile, spec: ToolSpec, call: Call): Requirement {
  const requirement = judge(policy, call);
  if (mayUse(policy, person, spec)) return requirement;
  return { ...requirement, tier: "forbidden", need: {}, rule: null, reason: "The requester may not use this tool." };
}
