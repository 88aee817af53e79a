import type { Profile } from "../../people/people.js";
import type { Policy } from "../../policy/policy.js";
import { STANDINGS } from "../../slack/approvals/signers.js";
import { readAbsences, type Absence } from "../cover.js";
import { messageOf } from "../failure.js";
import { type Finding, findingsFor } from "./finding.js";

const { ok, warning, skipped } = findingsFor("cover");

function judgeAbsence({ away, deputy, lastDay }: Absence): Finding {
  const subject = `${away.name} is away until ${lastDay}`;
  const fix = "An admin can name another in Home.";
  if (deputy.standing !== "member")
    return warning(`${subject}, and their deputy ${deputy.name} ${STANDINGS[deputy.standing]}. ${fix}`);
  return deputy.deputy
    ? warning(`${subject}, and their deputy ${deputy.name} is away too. ${fix}`)
    : ok(`${subject}, and ${deputy.name} signs for them.`);
}

/** Also gives the people who are at work: these, less those who are away, with their deputies. Null if nobody is away. */
export async function checkCover(
  policy: Policy,
  profiles: Profile[],
): Promise<{ findings: Finding[]; present: Profile[] | null }> {
  if (!policy.cover) return { findings: [], present: null };
  try {
    const absences = await readAbsences(policy);
    if (absences.length === 0) return { findings: [ok("Nobody is away.")], present: null };
    const everyone = new Map([...profiles, ...absences.map(({ deputy }) => deputy)].map((each) => [each.id, each]));
    for (const { away } of absences) everyone.delete(away.id);
    return { findings: absences.map(judgeAbsence), present: [...everyone.values()] };
  } catch (error) {
    return { findings: [skipped(`Who is away could not be read. ${messageOf(error)}`)], present: null };
  }
}
