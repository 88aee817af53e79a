import { approversOf, quorumOf, type Action } from "../../actions/action.js";
import { inquiryCardKey, LONGEST_INQUIRY, type Inquiry } from "../../actions/inquiry.js";
import { describeSums } from "../../actions/sums.js";
import { bundlesOf, isForTheTeam, requesterCardKey, toBeAsked, type Bundle } from "../../actions/view.js";
import { describeNeed } from "../../policy/need.js";
import { REQUESTER } from "../../policy/policy.js";
import {
  bold,
  button,
  buttons,
  code,
  fallbackText,
  italic,
  line,
  link,
  paragraph,
  type Line,
} from "../cards/blocks.js";
import { nameOf, namesOf, type Card, type Content, type Timed } from "../cards/card.js";
import { actionCard, callInBrief } from "./action-card.js";
import { steady } from "./big-batch.js";
import { signingKey, type Board } from "./board.js";
import { bundleCard } from "./bundle-card.js";
import { summaryOf } from "./evidence.js";
import { givenBlocks } from "./grants.js";
import { whyLacking, wouldSignFor } from "./signers.js";
import { unknownCards } from "./unknown-together.js";
import { phaseOf, quietUntil } from "./timing.js";
import {
  askedByClient,
  askerOf,
  countedOf,
  describeCalls,
  detailsButton,
  eligible,
  escalationLines,
  headline,
  outcome,
  scoreOf,
  stateOf,
  type Place,
} from "./wording.js";

// Every card that a scope's actions have: for the team, for the requester, and for each signer.

/** Up to this many direct messages for one card change at once. More share the budget for progress, to spare Slack's limit. */
const FEW_SIGNERS = 5;

export function signingCard(board: Board, bundle: Bundle, place: Place): Content {
  return bundle.actions[0].bundle ? bundleCard(board, bundle, place) : actionCard(board, bundle, place);
}

export function inBrief(actions: Action[]): string {
  const [first] = actions;
  return first && actions.length === 1
    ? callInBrief(first)
    : [describeCalls(actions), ...describeSums(actions)].join(", ");
}

function briefLines({ policy }: Board, actions: Action[]): Line[] {
  const [first] = actions;
  return first && actions.length === 1 ? [[summaryOf(first, 300)]] : describeSums(actions, policy).map((sum) => [sum]);
}

/** For the requester, while the team signs elsewhere. It leaves out the tally, so a vote costs one update and not two. */
function statusCard(board: Board, bundle: Bundle): Content {
  const { actions, waiting, standing } = bundle;
  const [first] = waiting;
  const notBefore = quietUntil(actions);
  if (!first || !standing) {
    const blocks = [
      paragraph(
        headline(bundle),
        ...briefLines(board, countedOf(bundle)),
        ...askedByClient(board),
        ...outcome(board, actions),
      ),
      ...givenBlocks(board, actions[0], false),
      ...detailsButton(actions),
    ];
    const isBusy = actions.some(({ status }) => status === "approved" || status === "running");
    const text = fallbackText(`${stateOf(bundle)}: ${inBrief(countedOf(bundle))}`);
    return { text, blocks, phase: isBusy ? "waiting 0" : phaseOf(board, bundle), notBefore };
  }
  const key = signingKey(first);
  const { channel, need, reason } = first.requirement;
  const [url, label] = [board.linkTo(key), channel?.startsWith("#") ? line(channel, 80) : "the team's channel"];
  const where: Line = board.sent.get(key)?.problem
    ? [`. I can't post in ${label}, so I have sent it to them directly.`]
    : [" in ", url ? link(url, label) : label, "."];
  const others = eligible(board, quorumOf(first))
    .map(({ id }) => id)
    .filter((id) => id !== first.requester);
  const lacking = whyLacking(board, first, standing.lacking);
  const body = paragraph(
    ["✋ ", bold("Waiting for approval: "), code(describeCalls(waiting))],
    ...briefLines(board, waiting),
    ...askedByClient(board),
    [`It needs ${line(describeNeed(need), 200)}${others.length > 0 ? ` (${namesOf(board, others)})` : ""}`, ...where],
    ...(reason ? [[line(reason, 300)]] : []),
    ...escalationLines(board, first),
    ...(waiting.length < actions.length ? [[scoreOf(actions)], ...outcome(board, actions)] : []),
    ...(lacking ? [[`⚠️ ${line(lacking, 600)}`]] : []),
  );
  return {
    text: fallbackText(`Waiting for approval of ${inBrief(waiting)}`),
    blocks: [body, buttons(button("Withdraw", "withdraw", first.id))],
    phase: `waiting ${actions.length - waiting.length}`,
    notBefore,
  };
}

/** For someone who is not asked now: what has become of it. It too leaves out the tally. */
function noLongerAsking(board: Board, bundle: Bundle, person: string, open: Line): Pick<Content, "text" | "blocks"> {
  const { actions, waiting } = bundle;
  const counted = countedOf(bundle);
  const hasSigned = waiting.some((action) => approversOf(action).includes(person));
  const state =
    waiting.length === 0
      ? stateOf(bundle)
      : hasSigned
        ? "✍️ You signed, and it waits for others"
        : "⏳ Waiting for others, not for you";
  const blocks = [
    paragraph(
      [
        bold(`${state}: `),
        `${askerOf(board)}'s `,
        code(describeCalls(waiting.length > 0 ? waiting : actions)),
        ...open,
      ],
      ...briefLines(board, counted),
      ...(waiting.length > 0 ? [] : outcome(board, actions)),
    ),
  ];
  return { text: fallbackText(`${state}: ${inBrief(counted)}`), blocks };
}

/** A link for one person who can sign, or the card itself if it could not be posted. */
function directCard(board: Board, bundle: Bundle, person: string, isOneOfFew: boolean): Card {
  const key = signingKey(bundle.actions[0]);
  const url = board.linkTo(key);
  const open: Line = url ? [" · ", link(url, "Open the card")] : [];
  const theirs = bundle.awaited.get(person) ?? [];
  const [first] = theirs;
  const address = { key: directKey(bundle, person), channel: person, person };
  const phase = isOneOfFew ? `asks ${theirs.length}` : "direct";
  if (!first)
    return { ...address, ...noLongerAsking(board, bundle, person, open), phase, notBefore: quietUntil(bundle.actions) };

  const isEscalation = !eligible(board, { ...quorumOf(first), escalatedTo: null }).some(({ id }) => id === person);
  // Email and webhooks get no payload.
  const text = `${askerOf(board)} needs your approval for ${describeCalls(theirs)}`;
  const notice = {
    person,
    event: isEscalation ? ("escalated" as const) : ("waiting" as const),
    text,
    link: url ?? board.linkTo("thread"),
  };
  if (board.sent.get(key)?.problem) return { ...signingCard(board, bundle, "signer"), ...address, notice };
  const asks = `${isEscalation ? "Escalated to you: " : ""}${askerOf(board)} needs your approval`;
  const { signed = [], awaited = [] } = bundle.standing ?? {};
  const away = awaited.filter(({ id }) => id === person).flatMap((signer) => wouldSignFor(first, signed, signer) ?? []);
  const body = paragraph(
    [isEscalation ? "⏫ " : "✋ ", bold(`${asks}: `), code(describeCalls(theirs))],
    ...briefLines(board, theirs),
    [`For “${line(board.scope.title || first.why, 150)}”`, ...open],
    ...away.map((id) => [`You would sign for ${nameOf(board, id)}, who is away.`]),
    ...escalationLines(board, first),
  );
  const blocks = [body, buttons(button("Review", "review", first.id, "primary"))];
  return { ...address, notice, text: fallbackText(`${asks} for ${inBrief(theirs)}`), blocks, phase };
}

function directKey({ id }: Bundle, person: string): string {
  return `direct ${id} ${person}`;
}

/** For all who are awaited now, and all who have had one. The requester has a card of their own. */
function directCards(board: Board, bundle: Bundle, everTold: Set<string>): Card[] {
  const main = board.sent.get(signingKey(bundle.actions[0]));
  if (!main?.ts && !main?.problem) return [];
  const told = [...everTold].filter((person) => board.sent.has(directKey(bundle, person)));
  const people = [...new Set([...told, ...toBeAsked(bundle, board)])].filter(
    (person) => person !== board.scope.requester,
  );
  return people.map((person) => directCard(board, bundle, person, people.length <= FEW_SIGNERS));
}

/** A signer's question, for the requester. */
export function inquiryCard(board: Board, { id, number, asker, question, answer }: Inquiry): Content {
  const action = board.actions.findLast((each) => each.number === number);
  const about = action ? ` about ${action.bundle ? `your calls to ${action.tool}` : callInBrief(action)}` : "";
  const isOpen = answer === null && action?.status === "pending";
  const ending =
    answer === null
      ? [italic("The call was decided before this was answered.")]
      : [bold("Answered: "), line(answer, LONGEST_INQUIRY)];
  const asked: Line[] = [
    ["💬 ", bold(`${nameOf(board, asker)} asks: `), line(question, LONGEST_INQUIRY)],
    [`It is${about}.`],
  ];
  return {
    text: fallbackText(`${nameOf(board, asker)} asks: ${question}`),
    blocks: isOpen
      ? [paragraph(...asked), buttons(button("Answer", "answer_inquiry", id, "primary"))]
      : [paragraph(...asked, ending)],
    phase: String(isOpen),
    whole: isOpen ? true : undefined,
  };
}

/** Tells a signer that their question has been answered. */
function answerCard(board: Board, { id, number, asker, question, answer }: Inquiry): Card[] {
  const action = board.actions.findLast((each) => each.number === number);
  if (answer === null || !action) return [];
  const [who, url] = [nameOf(board, board.scope.requester), board.linkTo(signingKey(action))];
  const body = paragraph(
    ["💬 ", bold(`${who} answered: `), line(answer, LONGEST_INQUIRY)],
    [`You asked: ${line(question, 200)}`, ...(url ? [" · ", link(url, "Open the card")] : [])],
  );
  return [
    {
      key: `answer ${id}`,
      channel: asker,
      person: asker,
      text: fallbackText(`${who} answered: ${answer}`),
      blocks: [body],
      phase: "",
    },
  ];
}

export function approvalCards(board: Board): { requester: Timed[]; team: Card[]; direct: Card[] } {
  const drawn = { requester: [] as Timed[], team: [] as Card[], direct: [] as Card[] };
  const everTold = new Set([...board.sent.values()].flatMap(({ person }) => person ?? []));
  for (const bundle of bundlesOf(board.actions, board).map((each) => (board.scope.client ? each : steady(each)))) {
    const [first] = bundle.actions;
    const [key, teamKey] = [requesterCardKey(first), signingKey(first)];
    const { channel, need } = first.requirement;
    const content =
      teamKey !== key && !need[REQUESTER] ? statusCard(board, bundle) : signingCard(board, bundle, "thread");
    drawn.requester.push({ at: first.createdAt, content: { ...content, key, isLinkedTo: true } });
    // The team need not hear of a call that ended before they were asked.
    const isWanted =
      bundle.waiting.length > 0 || board.sent.has(teamKey) || bundle.actions.some(({ votes }) => votes.length > 0);
    if (teamKey !== key && channel && isWanted)
      drawn.team.push({ ...signingCard(board, bundle, "team"), key: teamKey, channel, isLinkedTo: true });
    if (isForTheTeam(first)) drawn.direct.push(...directCards(board, bundle, everTold));
  }
  drawn.requester.push(...unknownCards(board));
  for (const inquiry of board.inquiries) {
    drawn.requester.push({
      at: inquiry.createdAt,
      content: { ...inquiryCard(board, inquiry), key: inquiryCardKey(inquiry) },
    });
    drawn.direct.push(...answerCard(board, inquiry));
  }
  return drawn;
}

export function inOrder(timed: Timed[]): Timed["content"][] {
  return timed.toSorted((a, b) => a.at.getTime() - b.at.getTime()).map(({ content }) => content);
}

/** Every card of a scope that has no run, in the order to send them. The team's goes first, so that others can link to it. */
export function scopeCards(board: Board): Card[] {
  const { requester, team, direct } = approvalCards(board);
  const { channel, thread } = board.scope;
  return [
    ...team,
    ...inOrder(requester).map((content) => ({ ...content, channel, thread: thread ?? undefined })),
    ...direct,
  ];
}
