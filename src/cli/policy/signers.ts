// What `policy explain` says of computed groups, cover and grants.
import { signerOf } from "../../actions/signers.js";
import type { Profile } from "../../people/people.js";
import { describeGrant } from "../../policy/delegation.js";
import { groupSeats } from "../../policy/need.js";
import type { Policy, Requirement } from "../../policy/policy.js";
import { coveredBy } from "../../policy/seats.js";
import { readAbsences } from "../cover.js";

export interface Deputy {
  deputy: string;
  deputyName: string;
  inPlaceOf: string;
  inPlaceOfName: string;
  /** The last day away. */
  until: string;
}

/** The deputies who could sign this call now. */
export async function deputiesFor(
  policy: Policy,
  { need, members }: Requirement,
  requester: Profile,
): Promise<Deputy[]> {
  if (!groupSeats(need).some((group) => policy.cover?.groups.includes(group))) return [];
  return (await readAbsences(policy)).flatMap(({ away, deputy, lastDay }) => {
    // The requester may have been named only by their email.
    const asker = [away, deputy].find(({ email }) => email && email === requester.email) ?? requester;
    const signer = signerOf(policy, deputy);
    const covered = signer ? coveredBy({ need, members, requester: asker.id, escalatedTo: null }, signer) : [];
    const found = { deputy: deputy.id, deputyName: deputy.name, inPlaceOf: away.id, inPlaceOfName: away.name };
    return covered.some(({ id }) => id === away.id) ? [{ ...found, until: lastDay }] : [];
  });
}

export function signerRows({ members = {}, grant }: Requirement, deputies: Deputy[]): string[][] {
  return [
    ...Object.entries(members).map(([group, { names, problem }]) => [
      `Group ${group}`,
      problem ? `nobody: ${problem}` : names.join(", ") || "nobody",
    ]),
    ...deputies.map((each) => ["Cover", `${each.deputyName} signs for ${each.inPlaceOfName} until ${each.until}`]),
    ...(grant ? [["Grant offered", describeGrant(grant)]] : []),
  ];
}
