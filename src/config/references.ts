import { checkCondition, checkExpression } from "../policy/condition.js";
import { ADMINS, REQUESTER } from "../policy/policy.js";
import { describePath, nearest, type Finding, type Path } from "./problems.js";
import { isMapping } from "./substitute.js";

const TERMS = String.raw`(tiers/(medium|high)|rules/\d+)`;
const SEAT = new RegExp(`^${TERMS}/need/[^/]*$`);
const CONDITION = /^(rules\/\d+|facts\/[^/]*)\/when$/;
const EXPRESSION = /^((rules\/\d+\/preview|facts\/[^/]*)\/args\/[^/]*|facts\/[^/]*\/value|groups\/[^/]*\/from)$/;
/** Where any group will do. Elsewhere there is no call yet, so a computed group has no members. */
const SIGNING_GROUP = new RegExp(String.raw`^(${TERMS}/escalate/to|cover/groups(/\d+)?)$`);
const GROUP = new RegExp(
  String.raw`^((access/groups|(web|code|(mcpServers|httpTools|externalTools|databases|modules)/[^/]*)/allow)(/\d+)?)$`,
);

/** Checks expressions and the names of groups. It reads the file as written, so other mistakes do not hide these. */
export function checkReferences(document: unknown): Finding[] {
  const namesUnder = (key: string): string[] =>
    isMapping(document) && isMapping(document[key]) ? Object.keys(document[key]) : [];
  const [groups, facts] = [namesUnder("groups"), namesUnder("facts")];
  const written = isMapping(document) && isMapping(document.groups) ? document.groups : {};
  const listed = groups.filter((group) => !isMapping(written[group]));

  return leavesOf(document, []).flatMap(({ path, text }) => {
    const place = path.map((key) => String(key).replaceAll("/", "_")).join("/");
    const about = (causes: string[]): Finding[] =>
      causes.map((cause) => ({ path, cause: `${describePath(path)}: ${cause}${cause.endsWith("?") ? "" : "."}` }));

    if (place === `groups/${ADMINS}/from`) return about(["the admins must be listed, and cannot be computed"]);
    if (CONDITION.test(place) && text) return about(checkCondition(text, listed, facts));
    if (EXPRESSION.test(place) && text) return about(checkExpression(text, listed, facts));
    if (GROUP.test(place) && groups.includes(text) && !listed.includes(text))
      return about([`the group "${text}" is computed for each call, so it can only sign. Name one that lists people`]);
    if (GROUP.test(place) || SIGNING_GROUP.test(place)) return about(unknownGroup(text, groups));
    if (!SEAT.test(place)) return [];
    const seat = String(path.at(-1));
    // The default's own group matters only once a rule reaches `high`, which the check of quorums sees.
    if (place === "tiers/high/need/approvers") return [];
    return about(unknownGroup(seat, [...groups, REQUESTER]));
  });
}

function unknownGroup(name: string, groups: string[]): string[] {
  if (groups.includes(name)) return [];
  const suggestion = nearest(name, groups);
  return [`there is no group "${name}". ${suggestion ? `Did you mean "${suggestion}"?` : "Add it under groups"}`];
}

function leavesOf(value: unknown, path: Path): { path: Path; text: string }[] {
  if (typeof value === "string") return [{ path, text: value.trim() }];
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  return isMapping(value) ? Object.entries(value).flatMap(([key, each]) => leavesOf(each, [...path, key])) : [];
}
