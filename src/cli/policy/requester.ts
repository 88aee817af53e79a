import { callsOfTheDay } from "../../actions/totals.js";
import { findPeople, type Profile } from "../../people/people.js";
import { pathsUsed } from "../../policy/facts.js";
import { totalsUsed } from "../../policy/judge.js";
import type { Policy } from "../../policy/policy.js";
import type { ToolSpec } from "../../tools/tool.js";
import { hasDatabase, withDatabase } from "../database.js";
import { UsageError } from "../failure.js";
import { readStorage } from "../settings.js";

interface Found {
  requester: Profile;
  /** Their calls to the tool that count towards a daily total. */
  earlier: { args: string }[];
  /** What was assumed. */
  notes: string[];
}

function readsRequester(policy: Policy, spec: ToolSpec, member: "id" | "groups" | "email"): boolean {
  return pathsUsed(policy, spec.name).some(([variable, read = member]) => variable === "requester" && read === member);
}

/** Who asks, as far as the rules for this tool care. It opens the database only if the file cannot say. */
export async function findRequester(policy: Policy, spec: ToolSpec, given?: string): Promise<Found> {
  const email = given?.includes("@") ? given.toLowerCase() : null;
  const id = email ? "" : (given?.toUpperCase() ?? "");
  const requester: Profile = { id, name: id, email, timeZone: null, standing: "member", userGroups: [] };
  const usesGroups = spec.allow !== null || readsRequester(policy, spec, "groups");
  const usesId = readsRequester(policy, spec, "id");
  const usesEmail = readsRequester(policy, spec, "email");
  const usesDay = totalsUsed(policy, spec.name).day;
  const assumed = (...notes: (string | false | null)[]): Found => ({
    requester,
    earlier: [],
    notes: notes.filter((note) => typeof note === "string"),
  });

  if (!given) {
    return assumed(
      spec.allow && `Only people in ${spec.allow.join(" or ")} may use this tool.`,
      (usesGroups || usesId || usesEmail) && "The answer depends on who asks. Name them with --requester.",
      usesDay && "Daily totals count this call alone. With --requester they count that person's last 24 hours.",
    );
  }
  const members = Object.values(policy.groups).flat();
  const isListedOtherwise = members.some((member) => (email ? member.indexOf("@") <= 0 : member.includes("@")));
  const readsOtherName = email ? usesId : usesEmail;
  if (!usesDay && !(usesGroups && isListedOtherwise) && !readsOtherName) return assumed();

  const unseen = `Countersign has not seen ${given} yet, so only groups that list them that way count, and no earlier calls.`;
  const storage = readStorage();
  if (!hasDatabase(storage)) return assumed(unseen);
  return withDatabase(storage, async (database) => {
    const [person, other] = await findPeople(database.db, { ids: [id], emails: email ? [email] : [], userGroups: [] });
    if (other) throw new UsageError(`More than one person has the email ${email}. Give a user id.`);
    if (!person) return assumed(unseen);
    const earlier = usesDay ? await callsOfTheDay(database.db, person.id, spec.name, await database.now()) : [];
    return { requester: person, earlier, notes: [] };
  });
}
