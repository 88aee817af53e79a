import { type Action, approversOf, OPEN } from "../../actions/action.js";
import { actionsOf } from "../../actions/store.js";
import { type Ballot, castVotes } from "../../actions/vote.js";
import { causeOf } from "../../db/errors.js";
import { togetherWith } from "../approvals/approval-cards.js";
import { Declined, type Gesture, insistOn } from "./gesture.js";

/** Slack waits three seconds for our answer, and the commit needs some of them. */
const LOOKUP_MS = 2200;

/** Brings these people up to date, or declines: a failed lookup approves nobody. */
export async function lookUp({ slack }: Gesture, people: string[], maxAgeMs = 0): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const tooSlow = new Promise((_, reject) => (timer = setTimeout(reject, LOOKUP_MS, new Error("It took too long."))));
  try {
    await Promise.race([slack.directory.refresh(people, maxAgeMs), tooSlow]);
  } catch (error) {
    slack.log.warn({ cause: causeOf(error) }, "could not look people up");
    throw new Declined("I could not check with Slack who is who, so nothing was changed. Please try again.");
  } finally {
    clearTimeout(timer);
  }
}

/** The actions on a card that this gesture can still bear on. If there are none, the one clicked, to be told why. */
export async function openOnCard(
  { slack }: Gesture,
  clicked: Action,
  statuses: Action["status"][] = OPEN,
): Promise<Action[]> {
  const together = clicked.bundle
    ? togetherWith(await actionsOf(slack.database.db, clicked.scopeId), clicked)
    : [clicked];
  const open = together.filter(({ status }) => statuses.includes(status));
  return open.length > 0 ? open : [clicked];
}

/** Casts one person's votes on these actions. It declines only if none of them counted. */
export async function vote(
  gesture: Gesture,
  actions: Action[],
  ballotFor: (action: Action) => Omit<Ballot, "action">,
): Promise<void> {
  const [first, ...rest] = actions.map((action) => ({ action: action.id, ...ballotFor(action) }));
  if (!first) return;
  if ([first, ...rest].some(({ choice }) => choice === "approve")) {
    // Any vote may be the last, and the last rechecks everyone.
    await lookUp(gesture, [gesture.person, ...actions.flatMap((action) => [action.requester, ...approversOf(action)])]);
  } else {
    // A no from someone who could sign when last seen is safe to count.
    await lookUp(gesture, [gesture.person]).catch(() => {});
  }
  const outcomes = await castVotes(gesture.slack, gesture.person, [first, ...rest]);
  const [refused] = outcomes.some(({ decision }) => decision.ok) ? [] : outcomes;
  if (refused) await insistOn(gesture, { run: refused.action.scopeId, action: refused.action }, refused.decision);
}
