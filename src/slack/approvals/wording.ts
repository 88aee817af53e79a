import type { KnownBlock } from "@slack/types";
import { approversOf, escalationOf, expiresAt, LIVE, type Action } from "../../actions/action.js";
import { LONGEST_INQUIRY } from "../../actions/inquiry.js";
import { isForTheTeam, signersOn, type Bundle, type Roster, type Signing, type Together } from "../../actions/view.js";
import { groupBy } from "../../base/lists.js";
import { cut, plural } from "../../base/text.js";
import type { ActionStatus } from "../../db/schema.js";
import { describeNeed, seatCount } from "../../policy/need.js";
import { isEligible, openSeats, type Quorum, type Signer } from "../../policy/seats.js";
import {
  bold,
  button,
  buttons,
  code,
  italic,
  line,
  link,
  mention,
  moment,
  quote,
  small,
  someLines,
  type Line,
} from "../cards/blocks.js";
import { nameOf, TIER_ICONS } from "../cards/card.js";
import { newestOf, type Board } from "./board.js";
import { offerButton } from "./grants.js";
import { changesOf } from "./payload.js";
import { awaitedNames, seatedNames, signedNames, whyLacking } from "./signers.js";

export const STATUS: Record<ActionStatus, [icon: string, label: string]> = {
  pending: ["✋", "Approval needed"],
  approved: ["⏳", "Approved"],
  running: ["⏳", "Approved"],
  succeeded: ["✅", "Done"],
  released: ["✅", "Released"],
  failed: ["❌", "Failed"],
  unknown: ["❓", "Outcome unknown"],
  rejected: ["🚫", "Rejected"],
  expired: ["⌛", "Expired"],
  withdrawn: ["↩️", "Withdrawn"],
  superseded: ["✏️", "Replaced"],
  forbidden: ["⛔", "Not allowed"],
};

/** Who is looking: the requester in their thread, anyone in the team's channel, or someone who may sign. */
export type Place = "thread" | "team" | "signer";

/** Past this, a reason is cut on the card, and Details has the rest. */
const LONGEST_REASON = 400;

/** Those who could fill some seat. */
export function eligible(roster: Roster, quorum: Quorum): Signer[] {
  return signersOn(roster).filter((signer) => isEligible(quorum, signer));
}

/** Whether this quorum could not be met even if everyone signed. */
export function shortfall(roster: Roster, quorum: Quorum): boolean {
  return seatCount(openSeats(quorum, signersOn(roster))) > 0;
}

export function describeCalls(actions: Action[]): string {
  const tools = [...new Set(actions.map(({ tool }) => tool))];
  return actions.length === 1 ? tools.join() : `${plural(actions.length, "call")} to ${line(tools.join(", "), 140)}`;
}

/** "38 done · 2 rejected", for those that no longer wait. */
export function scoreOf(actions: Action[]): string {
  const ended = groupBy(
    actions.filter(({ status }) => status !== "pending"),
    ({ status }) => STATUS[status][1],
  );
  return [...ended]
    .map(
      ([label, alike]) =>
        `${STATUS[alike[0].status][0]} ${alike.length.toLocaleString("en-US")} ${label.toLowerCase()}`,
    )
    .join(" · ");
}

/** The state of a card's calls in a few words. */
export function stateOf({ actions, waiting }: Bundle): string {
  if (actions[0].bundle && waiting.length === 0) return scoreOf(actions);
  return STATUS[(waiting[0] ?? actions[0]).status].join(" ");
}

/** The calls that a card's figures are about: those that wait or, once none does, those that were not turned down. */
export function countedOf({ actions, waiting }: Bundle): Action[] {
  const standing = actions.filter(({ status }) => LIVE.includes(status));
  return [waiting, standing].find(({ length }) => length > 0) ?? actions;
}

/** A card's first line. */
export function headline(bundle: Bundle): Line {
  return [
    bold(`${stateOf(bundle)}: `),
    code(describeCalls(bundle.waiting.length > 0 ? bundle.waiting : bundle.actions)),
  ];
}

/** "Ines", or "deploy-bot (for Ines)". */
export function askerOf(board: Pick<Board, "scope" | "people">): string {
  const { client, requester } = board.scope;
  return client ? `${line(client, 60)} (for ${nameOf(board, requester)})` : nameOf(board, requester);
}

/** Who asks, and for what. */
export function askedBy(board: Board, place: Place): Line {
  const { requester, client, title, isPublic } = board.scope;
  const who = place === "thread" ? nameOf(board, requester) : mention(requester);
  const isShown = place !== "team" || isPublic;
  const thread = isShown && place !== "thread" && board.linkTo("thread");
  return [
    bold("Asked by "),
    ...(client ? [code(line(client, 60)), ", a program of ", who] : [who]),
    title && isShown ? `${client ? "," : ""} for “${line(title, 200)}”` : "",
    ...(thread ? [" · ", link(thread, "thread")] : []),
  ];
}

export function escalationLines(board: Board, { escalatedTo, escalatedBy, escalationReason }: Action): Line[] {
  if (!escalatedTo) return [];
  const cause = escalatedBy
    ? `by ${nameOf(board, escalatedBy)}: ${line(escalationReason ?? "", LONGEST_REASON)}`
    : "because nobody completed it in time.";
  return [[`⏫ Escalated to ${line(escalatedTo, 60)} ${cause}`]];
}

/** What signers have asked about these calls, and been told. If there is no room for all, the newest. */
export function inquiryBlocks(board: Board, actions: Action[], isWhole: boolean): KnownBlock[] {
  const numbers = new Set(actions.map(({ number }) => number));
  const asked = board.inquiries.filter(({ number }) => numbers.has(number));
  const most = isWhole ? LONGEST_INQUIRY : 200;
  return (isWhole ? asked : asked.slice(-1)).map(({ asker, question, answer }) =>
    quote(
      [bold(`${nameOf(board, asker)} asked: `), line(question, most)],
      answer === null
        ? [italic("No answer yet.")]
        : [bold(`${nameOf(board, board.scope.requester)} answered: `), line(answer, most)],
    ),
  );
}

/** Who has signed, and who still may. */
function tally(board: Board, action: Action, signing: Signing): Line[] {
  const { signed, open, awaited, lacking } = signing;
  if (!isForTheTeam(action)) return [[`Only ${nameOf(board, action.requester)} can sign this.`]];
  const seats = seatCount(action.requirement.need);
  const problem = whyLacking(board, action, lacking);
  return [
    [
      bold(`${seats - seatCount(open)} of ${seats} signed`),
      signed.length > 0 ? `: ${seatedNames(board, signing)}` : "",
      seatCount(open) > 0 ? ` · ${signed.length > 0 ? "still " : ""}needs ${line(describeNeed(open), 200)}` : "",
    ],
    ...(awaited.length > 0 ? [[`Can sign: ${awaitedNames(board, action, signing)}`]] : []),
    ...escalationLines(board, action),
    ...(problem ? [[`⚠️ ${line(problem, 600)}`]] : []),
  ];
}

/** What has become of the call that replaced an action, so that its old card is no dead end. */
function successorInWords(board: Board, action: Action): string {
  const next = newestOf(board, action);
  const changes = cut(changesOf(action, next).join(", "), 200);
  const waits = isForTheTeam(next) ? "has a card of its own" : `needs only ${nameOf(board, next.requester)}`;
  const state = next.status === "pending" ? waits : `is now: ${STATUS[next.status][1].toLowerCase()}`;
  return `The new call${changes && !action.bundle ? ` (${changes})` : ""} ${state}.`;
}

/** Says, before anyone signs, that it is not we who will make the call. */
export function whoRuns({ scope }: Board, actions: Action[]): Line[] {
  const external = actions.filter((action) => action.external);
  if (external.length === 0) return [];
  const all = actions.length === 1 ? "this" : "these";
  const calls = external.length === actions.length ? all : describeCalls(external);
  return [[bold(`${line(scope.client ?? "Its client", 60)} will run ${calls} itself`), ", once approved."]];
}

function handoverInWords({ scope }: Board, { status, cause, reason }: Action): string {
  const client = line(scope.client ?? "Its client", 60);
  if (status === "released" || cause === "unreported") return `${client} has taken it to run, and reports no result.`;
  if (status === "running") return `${client} is running it. The result will show here.`;
  const obstacle = cause ? ` It could not start yet. ${line(reason ?? "", LONGEST_REASON)}` : "";
  return `It waits for ${client} to run it, for an hour at most.${obstacle}`;
}

/** For a card that would not otherwise say who asked. The requester knows their own runs, but not each client's calls. */
export function askedByClient(board: Board): Line[] {
  return board.scope.client ? [askedBy(board, "thread")] : [];
}

function endingOf(board: Board, action: Action): string {
  const { status, cause, reason, endedBy } = action;
  const by = endedBy ? ` by ${nameOf(board, endedBy)}` : "";
  const because = line(reason ?? "", LONGEST_REASON);
  const then = action.external
    ? "Its client can run it if they resume within an hour of its approval."
    : "It runs when they resume.";
  if (status === "approved" && board.paused) return `An admin has paused all calls. ${then}`;
  if (action.external && ["approved", "running", "released"].includes(status)) return handoverInWords(board, action);
  if (cause === "no_account") return `${because} It keeps its signatures, and starts when they have.`;
  if (status === "approved" && cause) return `It has not started, and keeps its signatures. I keep trying. ${because}`;
  // The same words for both, so that starting costs no update.
  if (status === "approved" || status === "running") return "The result will show here.";
  if (status === "rejected")
    return `${cause === "unticked" ? "Unticked" : "Rejected"}${by}${because ? `: ${because}` : "."}`;
  if (status === "withdrawn") return cause === "skipped" ? because : `Withdrawn${by}. ${because}`;
  return status === "superseded" ? `${endedBy ? `Edited${by}.` : because} ${successorInWords(board, action)}` : because;
}

/** What became of those of these actions that no longer wait for votes. Like endings are said once. */
export function outcome(board: Board, actions: Action[]): Line[] {
  const decided = actions.filter(({ status }) => status !== "pending");
  const signed = decided.filter(({ sends, status }) => sends > 0 || status === "approved");
  const signers = signedNames(board, signed);
  const unlike = [...groupBy(decided, ({ status, endedBy, reason }) => `${status} ${endedBy} ${reason}`).values()];
  const endings = [...new Set(unlike.map(([first]) => endingOf(board, first)))].filter(Boolean);
  return [
    ...(signers ? [[`Signed by ${signers}`]] : []),
    ...(signed[0] ? escalationLines(board, signed[0]) : []),
    ...someLines(
      endings.map((ending) => [ending]),
      1500,
    ),
  ];
}

/** The tally while a card waits, and what became of it afterwards. */
export function standingLines(board: Board, { actions, waiting, standing }: Bundle): Line[] {
  if (!waiting[0] || !standing) return outcome(board, actions);
  return [...tally(board, waiting[0], standing), ...(waiting.length < actions.length ? [[scoreOf(actions)]] : [])];
}

/** Offered when a card has had to cut a reason. */
export function detailsButton(actions: Together): KnownBlock[] {
  const isCut = actions.some(({ reason }) => (reason?.length ?? 0) > LONGEST_REASON);
  return isCut ? [buttons(button("Details", "details", actions[0].id))] : [];
}

/** The buttons of a card that waits. Approve appears only beside the whole of what it signs. */
export function signingButtons(card: Bundle, place: Place, isWhole: boolean, reader?: string): KnownBlock {
  const { waiting, actions } = card;
  const first = waiting[0] ?? actions[0];
  const { id, bundle, editable, args, requirement } = first;
  const isTheTeams = isForTheTeam(first) && (place !== "thread" || !requirement.channel) && reader !== first.requester;
  const hasSigned = waiting.some((action) => approversOf(action).some((voter) => voter === (reader ?? voter)));
  return buttons(
    isWhole &&
      (bundle ? button("Approve all", "approve_all", id, "primary") : button("Approve", "approve", id, "primary")),
    isWhole && offerButton(card),
    (!isWhole || bundle !== null) && button("Review", "review", id, isWhole ? undefined : "primary"),
    !bundle && editable && args !== "{}" && button("Edit", "edit", id),
    button(bundle ? "Reject all" : "Reject", "reject", id, "danger"),
    isTheTeams && button("Ask", "ask", id),
    hasSigned && button("Unsign", "unsign", id),
    isTheTeams && escalationOf(first) !== null && button("Escalate now", "escalate", id),
  );
}

/** The rule that asks for people, and the deadlines. */
export function terms(action: Action): KnownBlock {
  const { tier, rule, reason } = action.requirement;
  const origin =
    rule === null
      ? action.judged.tier === "medium"
        ? "no rule covers this tool, and it changes things"
        : ""
      : `rule ${rule}`;
  const first = [`${TIER_ICONS[tier]} ${tier[0]?.toUpperCase()}${tier.slice(1)} tier`, origin, line(reason ?? "", 300)]
    .filter(Boolean)
    .join(" · ");
  const [expiry, escalation] = action.status === "pending" ? [expiresAt(action), escalationOf(action)] : [];
  const times = [
    ...(escalation ? [`Escalates ${moment(escalation.at)}`] : []),
    ...(expiry ? [`Expires ${moment(expiry)}`] : []),
  ];
  return small(first, times.join(" · "));
}
