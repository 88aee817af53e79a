// Cover in Home: who is away, the buttons that set and end it, and their form.
import type { InputBlock, KnownBlock, ModalView } from "@slack/types";
import { z } from "zod";
import { endCover, lastDayAway, latestDay, mayHaveCover, setCover, type CoverRefusal } from "../../actions/cover.js";
import { currentPolicy } from "../../actions/policies.js";
import { ACTION_REFUSALS } from "../../actions/refusals.js";
import { isAdmin } from "../../actions/signers.js";
import { refreshPeople } from "../../actions/vote.js";
import type { Db } from "../../db/transaction.js";
import { readAway, readPeople, readPerson, type Person } from "../../people/people.js";
import type { Policy } from "../../policy/policy.js";
import { describeDuration } from "../../policy/wording.js";
import { STANDINGS } from "../approvals/signers.js";
import { button, buttons, header, paragraph, plain, small } from "../cards/blocks.js";
import { nameOf } from "../cards/card.js";
import { modal } from "../cards/modal.js";
import { slackId } from "../intake/events.js";
import {
  Declined,
  signerBehind,
  type FormResponse,
  type Gesture,
  type Listeners,
  type Submitted,
} from "../intake/gesture.js";

/** A view holds only so many blocks. */
const MOST_LISTED = 15;

/** The value of the button, and of the form, with which an admin arranges someone else's cover. */
const ANOTHER = "another";

type Field = "person" | "deputy" | "day";

/** The end of someone's Home: their own cover, those whom they cover, and for an admin everyone's. */
export async function coverSection(db: Db, policy: Policy, reader: Person): Promise<KnownBlock[]> {
  if (!policy.cover) return [];
  const mayArrange = isAdmin(policy, reader);
  const others = (await readAway(db)).filter(
    ({ id, deputy }) => id !== reader.id && (mayArrange || deputy === reader.id),
  );
  const deputies = {
    people: await readPeople(
      db,
      [reader, ...others].map(({ deputy }) => deputy),
    ),
  };
  const sentence = (away: Person): string => {
    const who = away.id === reader.id ? "You are" : `${nameOf({ people: new Map([[away.id, away]]) }, away.id)} is`;
    const deputy = deputies.people.get(away.deputy ?? "");
    const name = nameOf(deputies, away.deputy ?? "");
    const signs = deputy?.id === reader.id ? "You are the deputy." : `${name} is the deputy.`;
    const lapsed =
      deputy &&
      deputy.standing !== "member" &&
      `⚠️ ${name} ${STANDINGS[deputy.standing]}, so nobody signs in their place.`;
    return `🌴 ${who} away until the end of ${lastDayAway(away)}. ${lapsed || signs}`;
  };
  const entries = others.slice(0, MOST_LISTED).map((away): KnownBlock => ({
    type: "section",
    text: plain(sentence(away)),
    ...(mayArrange && { accessory: button("End cover", "end_cover", away.id) }),
  }));
  const controls = [
    reader.deputy
      ? button("I'm back", "end_cover", reader.id, "primary")
      : mayHaveCover(policy, reader) && button("I'm away", "cover own", reader.id),
    mayArrange && button("Set someone's cover", "cover another", ANOTHER),
  ];
  if (entries.length === 0 && !controls.some(Boolean)) return [];
  return [
    { type: "divider" },
    header("Cover"),
    ...(reader.deputy ? [paragraph([sentence(reader)])] : []),
    ...(controls.some(Boolean) ? [buttons(...controls)] : []),
    ...entries,
    ...(others.length > MOST_LISTED ? [small(`${others.length - MOST_LISTED} more come back later.`)] : []),
  ];
}

function input(field: Field, label: string, hint?: string): InputBlock {
  const element = { type: field === "day" ? ("datepicker" as const) : ("users_select" as const), action_id: field };
  return { type: "input", block_id: field, label: plain(label), element, ...(hint && { hint: plain(hint) }) };
}

export function coverModal(policy: Policy, isForAnother: boolean, latest: string): ModalView {
  const groups = policy.cover?.groups.join(" or ");
  const meaning = isForAnother
    ? `The deputy can sign in their place in ${groups}, but not on calls that you or either of them ask for.`
    : `Your deputy can sign in your place in ${groups}, but not on calls that either of you asks for.`;
  const blocks = [
    paragraph([meaning]),
    ...(isForAnother ? [input("person", "Who is away")] : []),
    input("deputy", "Deputy"),
    input("day", "Until", `The last day away: ${latest} at the latest.`),
    small("Whoever is away gets no requests or reminders. The deputy and the admins are told."),
  ];
  return modal(isForAnother ? "Set cover" : "I'm away", blocks, {
    form: "cover",
    label: "Save",
    value: isForAnother ? ANOTHER : "own",
  });
}

/** Why cover was refused, and the field to say it beside. */
function explain(refusal: CoverRefusal, policy: Policy): [Field, string] {
  const notAMember = (why: string): [Field, string] => [
    "deputy",
    `That person ${why}. A deputy must be a full member.`,
  ];
  const explanations: Record<CoverRefusal, [Field, string]> = {
    may_not_arrange: ["person", "Only an admin can arrange someone else's cover."],
    no_seat_to_cover: [
      "person",
      policy.cover
        ? `Cover is only for people in ${policy.cover.groups.join(" or ")}.`
        : "The policy no longer allows cover.",
    ],
    deputy_is_self: ["deputy", "Nobody can be their own deputy. Choose someone else."],
    deputy_guest: notAMember(STANDINGS.guest),
    deputy_outsider: notAMember(STANDINGS.outsider),
    deputy_bot: notAMember(STANDINGS.bot),
    deputy_deactivated: notAMember(STANDINGS.deactivated),
    deputy_unknown: notAMember("is not in this workspace"),
    day_past: ["day", "That day is in the past. Choose today or later."],
    day_too_late: [
      "day",
      `Cover can last at most ${describeDuration(policy.cover?.maxMs ?? 0)}. Choose an earlier day.`,
    ],
  };
  return explanations[refusal];
}

async function openCover(gesture: Gesture): Promise<ModalView> {
  const { database } = gesture.slack;
  await signerBehind(gesture);
  const [policy, person] = await Promise.all([currentPolicy(database.db), readPerson(database.db, gesture.person)]);
  const isForAnother = gesture.value === ANOTHER;
  if (isForAnother && !isAdmin(policy, person)) throw new Declined(explain("may_not_arrange", policy)[1]);
  if (!policy.cover || !(isForAnother || mayHaveCover(policy, person)))
    throw new Declined(explain("no_seat_to_cover", policy)[1]);
  return coverModal(policy, isForAnother, latestDay(policy, person?.timeZone ?? null, await database.now()));
}

const filledIn = z.object({ person: slackId, deputy: slackId, day: z.iso.date() });

async function saveCover({ slack, person: by, value, entries }: Submitted): Promise<FormResponse | void> {
  const isForAnother = value === ANOTHER;
  const beside = (field: string, message: string): FormResponse => ({
    response_action: "errors",
    errors: { [field === "person" && !isForAnother ? "deputy" : field]: message },
  });
  const { data: cover, error } = filledIn.safeParse({
    person: isForAnother ? entries.person?.person?.selected_user : by,
    deputy: entries.deputy?.deputy?.selected_user,
    day: entries.day?.day?.selected_date,
  });
  if (!cover) return beside(String(error.issues[0]?.path[0]), "Please choose one.");
  if (!(await refreshPeople(slack, [by, cover.person, cover.deputy])))
    throw new Declined(ACTION_REFUSALS.directory_away, { mayRetry: true });
  const outcome = await setCover(slack, by, cover);
  if (!outcome.ok) return beside(...explain(outcome.refusal, await currentPolicy(slack.database.db)));
}

export const COVER_LISTENERS: Listeners = {
  clicks: {
    async end_cover(click) {
      // Ending cover is safe on what we last knew of the person.
      await signerBehind(click);
      const outcome = await endCover(click.slack, click.person, click.value);
      if (!outcome.ok) throw new Declined(explain(outcome.refusal, await currentPolicy(click.slack.database.db))[1]);
    },
  },
  openings: { cover: openCover },
  forms: { cover: saveCover },
};
