import type { KnownBlock } from "@slack/types";
import { eq } from "drizzle-orm";
import { notes } from "../../db/schema.js";
import type { Note } from "../../people/notes.js";
import type { Lease } from "../../queue/lease.js";
import type { Again } from "../../queue/workers.js";
import { lessonsOf } from "../../runs/lessons.js";
import { fallbackText, link, markup, paragraph } from "../cards/blocks.js";
import type { Card } from "../cards/card.js";
import { prose, withoutMarks } from "../cards/prose.js";
import { lessonEntry } from "../home/view.js";
import type { SlackServices } from "../services.js";
import { Delivery } from "./deliver.js";
import { readSent } from "./sent.js";

const LESSONS_IN_A_NOTE = 8;

export async function lessonList({ database }: SlackServices, person: string): Promise<KnownBlock[]> {
  const lessons = await lessonsOf(database.db, person, LESSONS_IN_A_NOTE);
  return [
    ...lessons.flatMap(lessonEntry),
    markup(lessons.length > 0 ? "My Home tab has them all." : "I keep none of your answers."),
  ];
}

function noteCards(note: Note, list: KnownBlock[]): Card[] {
  const { person, channel, thread, text } = note;
  const where = channel
    ? { channel, thread: thread ?? undefined, onlyFor: person ?? undefined, fallback: person ?? undefined }
    : { channel: person ?? "" };
  const extras = [...(note.link ? [paragraph([link(note.link, "Open the card")])] : []), ...list];
  return prose(text).map((block, index) => ({
    ...where,
    key: `part ${index}`,
    text: fallbackText(withoutMarks(text)),
    blocks: [block, ...(index === 0 ? extras : [])],
    phase: "",
  }));
}

export async function sendNote(slack: SlackServices, id: string, lease: Lease): Promise<Again> {
  const { db } = slack.database;
  const [note] = await db.select().from(notes).where(eq(notes.id, id));
  if (!note) return;
  const lessons = note.withLessons && note.person ? await lessonList(slack, note.person) : [];
  const delivery = new Delivery(slack, lease, await readSent(db, id), Date.now());
  // A note is said once and never changed.
  for (const card of noteCards(note, lessons)) if (!delivery.sent.get(card.key)?.hash) await delivery.send(card);
  await delivery.mend();
  return delivery.conclude();
}
