import { type Action, approversOf, needsPeople, quorumOf } from "../../actions/action.js";
import { groupBy } from "../../base/lists.js";
import { describeNeed } from "../../policy/need.js";
import { REQUESTER } from "../../policy/policy.js";
import { isEligible } from "../../policy/seats.js";
import { cardKey } from "../../runs/requests.js";
import { actionCard, callInBrief, type Place, unknownCard } from "./action-card.js";
import { bold, button, buttons, code, type Line, line, link, fallbackText, paragraph } from "../cards/blocks.js";
import { bundleCard, describeCalls, scoreOf, type Together, waitingOf } from "./bundle-card.js";
import { type Board, type Card, type Content, nameOf, namesOf } from "../cards/card.js";
import { summaryOf } from "./evidence.js";
import { sumsOf } from "./payload.js";
import { eligible, isForTheTeam, outcome, quietUntil, shortfall, STATUS } from "./wording.js";

/** The actions on the same card as this one. */
export function togetherWith(actions: Action[], action: Action): Together {
  const [first = action, ...rest] = action.bundle ? actions.filter(({ bundle }) => bundle === action.bundle) : [];
  return [first, ...rest];
}

export function signingCard(board: Board, actions: Together, place: Place): Content {
  return actions[0].bundle ? bundleCard(board, actions, place) : actionCard(board, actions[0], place);
}

function idOf([{ id, bundle }]: Together): string {
  return bundle ?? id;
}

/** The key of the card on which the team signs these. */
export function signingKey(actions: Together): string {
  return isForTheTeam(actions[0]) && actions[0].requirement.channel
    ? `team ${idOf(actions)}`
    : cardKey.action(actions[0]);
}

function inBrief(actions: Together): string {
  return actions[0].bundle ? describeCalls(actions) : callInBrief(actions[0]);
}

function briefLines(actions: Together): Line[] {
  return actions[0].bundle ? sumsOf(actions).map((sum) => [sum]) : [[summaryOf(actions[0], 300)]];
}

function closedLine(actions: Together): Line {
  const [icon, label] = STATUS[actions[0].status];
  return [bold(actions[0].bundle ? `${scoreOf(actions)}: ` : `${icon} ${label}: `), code(describeCalls(actions))];
}

/** In the thread, while the team signs elsewhere. It leaves out the tally, so a vote costs one update and not two. */
function statusCard(board: Board, actions: Together): Content {
  const [first] = waitingOf(actions);
  const brief = first || !actions[0].bundle ? briefLines(actions) : [];
  if (!first) {
    const ending = actions[0].bundle ? [] : outcome(board, actions[0]);
    const isBusy = actions.some(({ status }) => status === "approved" || status === "running");
    const text = fallbackText(
      `${actions[0].bundle ? scoreOf(actions) : STATUS[actions[0].status][1]}: ${inBrief(actions)}`,
    );
    return {
      text,
      blocks: [paragraph(closedLine(actions), ...brief, ...ending)],
      phase: isBusy ? "waiting" : text,
      notBefore: quietUntil(actions),
    };
  }
  const key = signingKey(actions);
  const [url, channel, problem] = [board.linkTo(key), first.requirement.channel ?? "", board.sent.get(key)?.problem];
  const others = eligible(board, quorumOf(first))
    .map(({ id }) => id)
    .filter((id) => id !== first.requester);
  const label = channel.startsWith("#") ? line(channel, 80) : "the team's channel";
  const where: Line = problem
    ? [`. I can't post in ${label}, so I have sent it to them directly.`]
    : [" in ", url ? link(url, label) : label, "."];
  const lacking = shortfall(board, quorumOf(first));
  const { reason } = first.requirement;
  const body = paragraph(
    ["✋ ", bold("Waiting for approval: "), code(describeCalls(actions))],
    ...brief,
    [
      `It needs ${line(describeNeed(first.requirement.need), 200)}${others.length > 0 ? ` (${namesOf(board, others)})` : ""}`,
      ...where,
    ],
    ...(reason ? [[line(reason, 300)]] : []),
    ...(lacking ? [[`⚠️ ${line(lacking, 300)}`]] : []),
  );
  const text = fallbackText(`Waiting for approval of ${inBrief(actions)}`);
  return {
    text,
    blocks: [body, buttons(button("Withdraw", "withdraw", first.id))],
    phase: "waiting",
    notBefore: quietUntil(actions),
  };
}

/** A link for one person who can sign, or the card itself if it could not be posted. */
function directCard(board: Board, actions: Together, person: string): Card {
  const key = signingKey(actions);
  const url = board.linkTo(key);
  const [first] = waitingOf(actions).filter((action) => !approversOf(action).includes(person));
  const asker = nameOf(board, actions[0].requester);
  const isEscalation = !eligible(board, { ...quorumOf(actions[0]), escalatedTo: null }).some(({ id }) => id === person);
  // Email and webhooks get no payload.
  const ask = `${asker} needs your approval for ${describeCalls(actions)}`;
  const address = {
    key: `direct ${idOf(actions)} ${person}`,
    channel: person,
    ...(first && {
      notice: {
        person,
        event: isEscalation ? ("escalated" as const) : ("waiting" as const),
        text: ask,
        link: url ?? board.linkTo("thread"),
      },
    }),
  };
  if (board.sent.get(key)?.problem) return { ...signingCard(board, actions, "elsewhere"), ...address };
  const open: Line = url ? [" · ", link(url, "Open the card")] : [];
  const blocks = first
    ? [
        paragraph(
          [
            isEscalation ? "⏫ " : "✋ ",
            bold(`${isEscalation ? "Escalated to you: " : ""}${asker} needs your approval: `),
            code(describeCalls(actions)),
          ],
          ...briefLines(actions),
          [`For “${line(board.run.task, 150)}”`, ...open],
        ),
        buttons(button("Review", "review", first.id, "primary")),
      ]
    : [paragraph([`No longer waiting for you: ${asker}'s `, code(describeCalls(actions)), ...open])];
  return {
    ...address,
    text: fallbackText(
      `${first ? `${isEscalation ? "Escalated to you: " : ""}${asker} needs your approval for` : "No longer waiting for you:"} ${inBrief(actions)}`,
    ),
    blocks,
    phase: "direct",
  };
}

/** `sentKeys` are those of the direct messages that these actions have had. */
function directCards(board: Board, actions: Together, sentKeys: string[] = []): Card[] {
  const main = board.sent.get(signingKey(actions));
  if (!main?.ts && !main?.problem) return [];
  const told = sentKeys.map((key) => key.slice(key.lastIndexOf(" ") + 1));
  const [first] = waitingOf(actions);
  const awaited = (first ? eligible(board, quorumOf(first)) : []).filter((signer) => {
    return (
      signer.id !== first?.requester &&
      waitingOf(actions).some(
        (action) => isEligible(quorumOf(action), signer) && !approversOf(action).includes(signer.id),
      )
    );
  });
  return [...new Set([...told, ...awaited.map(({ id }) => id)])].map((person) => directCard(board, actions, person));
}

export interface Timed {
  at: Date;
  content: Content & { key: string };
}

/** The cards of a run's actions: those for its thread, those for team channels, and direct messages. */
export function approvalCards(board: Board): { thread: Timed[]; team: Card[]; direct: Card[] } {
  const drawn = { thread: [] as Timed[], team: [] as Card[], direct: [] as Card[] };
  const bundles = groupBy(board.actions, ({ bundle }) => bundle);
  const sentKeys = groupBy(board.sent.keys(), (key) => key.slice(0, key.lastIndexOf(" ")));
  for (const action of board.actions) {
    const unknown = `unknown ${action.id}`;
    if (action.status === "unknown" || board.sent.has(unknown)) {
      drawn.thread.push({ at: action.changedAt, content: { ...unknownCard(board, action), key: unknown } });
    }
    const actions: Together = (action.bundle && bundles.get(action.bundle)) || [action];
    if (actions[0] !== action || !(needsPeople(action) || action.status === "forbidden")) continue;
    const key = cardKey.action(action);
    const { channel, need } = action.requirement;
    const isElsewhere = signingKey(actions) !== key;
    const content =
      isElsewhere && !need[REQUESTER] ? statusCard(board, actions) : signingCard(board, actions, "thread");
    drawn.thread.push({ at: action.createdAt, content: { ...content, key } });
    // The team need not hear of a call that ended before they were asked.
    const isWanted =
      waitingOf(actions).length > 0 ||
      board.sent.has(signingKey(actions)) ||
      actions.some(({ votes }) => votes.length > 0);
    if (isElsewhere && channel && isWanted)
      drawn.team.push({ ...signingCard(board, actions, "elsewhere"), key: signingKey(actions), channel });
    if (isForTheTeam(action))
      drawn.direct.push(...directCards(board, actions, sentKeys.get(`direct ${idOf(actions)}`)));
  }
  return drawn;
}
