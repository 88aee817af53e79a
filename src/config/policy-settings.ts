import { sha256 } from "../base/text.js";
import { DEFAULT_NEEDS } from "../policy/combine.js";
import type { Client, Policy, Terms } from "../policy/policy.js";
import { factsOf } from "./facts.js";
import type { WrittenPolicy, WrittenTerms } from "./policy-schema.js";

const DEFAULT_COVER_MS = 30 * 86_400_000;
const DEFAULT_GRANT_CALLS = 100;

function groupSettings(written: WrittenPolicy["groups"] = {}): Pick<Policy, "groups" | "computedGroups"> {
  const [listed, computed] = [new Map<string, string[]>(), new Map<string, string>()];
  for (const [name, group] of Object.entries(written)) {
    if (typeof group === "object" && "from" in group) computed.set(name, group.from);
    else listed.set(name, [...new Set([group].flat())]);
  }
  return {
    groups: Object.fromEntries(listed),
    ...(computed.size > 0 && { computedGroups: Object.fromEntries(computed) }),
  };
}

/** Keys that were not given are left out, so that the policy is the same after a trip through JSON. */
export function policyOf({
  groups,
  cover,
  tiers,
  facts = {},
  rules = [],
  clients = {},
  access,
}: WrittenPolicy): Policy {
  return {
    ...groupSettings(groups),
    ...(cover && { cover: { groups: cover.groups, maxMs: cover.max ?? DEFAULT_COVER_MS } }),
    tiers: {
      medium: { need: { ...DEFAULT_NEEDS.medium }, ...termsOf(tiers?.medium ?? {}) },
      high: { need: { ...DEFAULT_NEEDS.high }, ...termsOf(tiers?.high ?? {}) },
    },
    ...(Object.keys(facts).length > 0 && { facts: factsOf(facts) }),
    rules: rules.map(({ tool, except = [], when, tier, reason, preview, grant, ...terms }) => ({
      tool,
      except,
      ...(when && { when }),
      tier,
      ...termsOf(terms),
      ...(reason && { reason }),
      ...(preview && { preview: { tool: preview.tool, args: preview.args ?? {} } }),
      ...(grant && {
        grant: { ...grant.for, calls: grant.calls ?? DEFAULT_GRANT_CALLS, ...(grant.same && { same: grant.same }) },
      }),
    })),
    ...(Object.keys(clients).length > 0 && { clients: clientsOf(clients) }),
    access: {
      groups: access?.groups ?? null,
      channels: access?.channels ?? null,
      directMessages: access?.directMessages ?? true,
    },
  };
}

function clientsOf(written: NonNullable<WrittenPolicy["clients"]>): Record<string, Client> {
  return Object.fromEntries(
    Object.entries(written).map(([name, { token, owner, tools }]) => [
      name,
      { tokenHash: sha256(token), owner, tools },
    ]),
  );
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
