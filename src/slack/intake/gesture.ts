import type { ModalView } from "@slack/types";
import { z } from "zod";
import { currentPolicy } from "../../actions/policies.js";
import { ACTION_REFUSALS } from "../../actions/refusals.js";
import { signerOf } from "../../actions/signers.js";
import { refreshPeople } from "../../actions/vote.js";
import { storable } from "../../base/text.js";
import type { NewEvent } from "../../db/transaction.js";
import { readPerson, RECENT_MS } from "../../people/people.js";
import type { Signer } from "../../policy/seats.js";
import type { Content } from "../cards/card.js";
import { WORDS } from "../cards/modal.js";
import type { SlackServices } from "../services.js";

const option = z.object({ value: z.string() });
const entry = z.object({
  value: z.string().transform(storable).nullish(),
  selected_date: z.string().nullish(),
  selected_user: z.string().nullish(),
  selected_option: option.nullish(),
  selected_options: z.array(option).nullish(),
});

/** What has been entered, by block and element. Slack may leave it out. */
export const formState = z.object({ values: z.record(z.string(), z.record(z.string(), entry)) }).nullish();
export type Entries = NonNullable<z.infer<typeof formState>>["values"];

/** A click or a submission: who made it, and the ids that it carried. */
export interface Gesture {
  slack: SlackServices;
  person: string;
  value: string;
  entries: Entries;
}

export interface Click extends Gesture {
  /** The ticks that a click on a checkbox left. */
  selected: { value: string }[];
  isAtHome: boolean;
  /** Replaces the message that was clicked. It is the only way to change a private one. */
  replace: (content: Pick<Content, "text" | "blocks">) => Promise<unknown>;
}

export interface Submitted extends Gesture {
  /** The blocks that were on the person's screen. */
  blocks: unknown[];
}

/** What to do with the modal other than close it. */
export type FormResponse =
  { response_action: "errors"; errors: Record<string, string> } | { response_action: "update"; view: ModalView };

/** What one part of the product does with gestures. They only translate: commands check everything again. */
export interface Listeners {
  /** Buttons that change something, by the first word of their id. Each has committed by the time it returns. */
  clicks: Record<string, (click: Click) => Promise<void>>;
  /** Buttons that open a modal, and change nothing. */
  openings: Record<string, (gesture: Gesture) => Promise<ModalView>>;
  /** By the form's name. Each has committed by the time it returns. */
  forms: Record<string, (submitted: Submitted) => Promise<FormResponse | void>>;
}

/** A gesture changed nothing. Its message is for that person, and nobody else. */
export class Declined extends Error {
  readonly link: string | null;
  /** Whether the same gesture may work a moment later. */
  readonly mayRetry: boolean;

  constructor(message: string, { link = null, mayRetry = false }: Partial<Pick<Declined, "link" | "mayRetry">> = {}) {
    super(message);
    this.link = link;
    this.mayRetry = mayRetry;
  }
}

export const UNKNOWN = "I don't know that request. Its card may be from another installation.";
export const EMPTY_FORM: FormResponse = { response_action: "errors", errors: { [WORDS]: "Please write something." } };

export function known<T>(found: T | undefined): T {
  if (found === undefined) throw new Declined(UNKNOWN);
  return found;
}

export function idIn(value: string): string {
  return known(z.uuid().safeParse(value.split(" ")[0]).data);
}

export function wordsIn({ entries }: Gesture): string {
  return entries[WORDS]?.[WORDS]?.value?.trim() ?? "";
}

/** Looks up whoever made the gesture, or declines. */
export async function refreshPerson({ slack, person }: Gesture, maxAgeMs = 0): Promise<void> {
  if (!(await refreshPeople(slack, [person], maxAgeMs)))
    throw new Declined(ACTION_REFUSALS.directory_away, { mayRetry: true });
}

/** As last seen, if Slack does not answer: opening a form decides nothing, and its submission looks again. */
export async function signerBehind(gesture: Gesture): Promise<Signer | null> {
  const { db } = gesture.slack.database;
  await refreshPerson(gesture, RECENT_MS).catch(async (error: unknown) => {
    if (!(await readPerson(db, gesture.person))) throw error;
  });
  return signerOf(await currentPolicy(db), await readPerson(db, gesture.person));
}

/** Puts a refusal on record that no command has made, such as of a form that could only end in it. */
export function recordRefusal(
  { slack, person }: Gesture,
  tried: string,
  refusal: string,
  about: Pick<NewEvent, "scopeId" | "actionId"> = {},
): Promise<void> {
  return slack.database.transact("refuse", (tx) =>
    tx.record({ kind: "click.refused", actor: person, data: { tried, refusal }, ...about }),
  );
}
