import { DEFAULT_NEEDS } from "../policy/combine.js";
import type { Policy, Terms } from "../policy/policy.js";
import { factsOf } from "./facts.js";
import type { WrittenPolicy, WrittenTerms } from "./policy-schema.js";

/** Keys that were not given are left out, so that the policy is the same after a trip through JSON. */
export function policyOf({ groups = {}, tiers, facts = {}, rules = [], access }: WrittenPolicy): Policy {
  return {
    groups,
    tiers: {
      medium: { need: { ...DEFAULT_NEEDS.medium }, ...termsOf(tiers?.medium ?? {}) },
      high: { need: { ...DEFAULT_NEEDS.high }, ...termsOf(tiers?.high ?? {}) },
    },
    ...(Object.keys(facts).length > 0 && { facts: factsOf(facts) }),
    rules: rules.map(({ tool, except = [], when, tier, reason, preview, ...terms }) => ({
      tool,
      except,
      ...(when && { when }),
      tier,
      ...termsOf(terms),
      ...(reason && { reason }),
      ...(preview && { preview: { tool: preview.tool, args: preview.args ?? {} } }),
    })),
    access: {
      groups: access?.groups ?? null,
      channels: access?.channels ?? null,
      directMessages: access?.directMessages ?? true,
    },
  };
}

function termsOf({ need, channel, remind, escalate, expires }: WrittenTerms): Terms {
  return {
    ...(need && { need }),
    ...(channel && { channel }),
    ...(remind && { remindMs: remind }),
    ...(escalate && { escalate: { afterMs: escalate.after, to: escalate.to } }),
    ...(expires && { expiresMs: expires }),
  };
}
