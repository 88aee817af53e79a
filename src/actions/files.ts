// A scope's files: those that people gave, and those that its tools returned.
import { parse as parsePath } from "node:path";
import { and, eq, inArray, sql } from "drizzle-orm";
import { cut } from "../base/text.js";
import { only } from "../db/database.js";
import { attachments, readings } from "../db/schema.js";
import { type Db, prepared } from "../db/transaction.js";
import { preview, readFile } from "../files/read.js";
import type { ToolContext } from "../tools/tool.js";

const BEGINNING_CHARACTERS = 50_000;

export type Reading = Omit<typeof readings.$inferSelect, "attachmentId" | "content">;

export interface ScopeFile extends Pick<typeof attachments.$inferSelect, "id" | "owner" | "role" | "mediaType"> {
  /** As it came. */
  name: string;
  /** What scripts call it. It differs from `name` if a later file has the same. */
  key: string;
  /** Null until it has been parsed. */
  reading: Reading | null;
}

const { problem, isWhole, beginning, characters, wasLoaded } = readings;
const READING = { preview: readings.preview, problem, isWhole, beginning, characters, wasLoaded };

const listFiles = prepared("files-list", (db) => {
  const { id, owner, role, name, mediaType } = attachments;
  return db
    .select({ id, owner, role, name, mediaType, reading: READING })
    .from(attachments)
    .leftJoin(readings, eq(readings.attachmentId, id))
    .where(and(eq(attachments.scopeId, sql.placeholder("scopeId")), inArray(role, ["given", "file", "document"])))
    .orderBy(attachments.createdAt, attachments.position);
});

export function isPicture({ mediaType }: Pick<ScopeFile, "mediaType">): boolean {
  return mediaType.startsWith("image/");
}

/**
 * Oldest first. Of files with one name the newest keeps it, since that is usually a corrected copy, and a script that
 * paid from the first would pay the wrong amounts.
 */
export async function filesOf(db: Db, scopeId: string): Promise<ScopeFile[]> {
  const files = await listFiles(db, { scopeId });
  const newest = new Map(files.map(({ name, id }) => [name, id]));
  const taken = new Set(newest.keys());
  return files.map((file) => {
    const { name, ext } = parsePath(file.name);
    let key = file.name;
    for (let number = 1; newest.get(file.name) !== file.id && taken.has(key); number++)
      key = `${name} (earlier ${number})${ext}`;
    taken.add(key);
    return { ...file, key };
  });
}

/** Parses the file unless that has been done. It can take half a minute, so call it outside any transaction. */
export async function readingOf(db: Db, file: ScopeFile, signal?: AbortSignal): Promise<Reading> {
  if (file.reading) return file.reading;
  const stored = only(await db.select().from(attachments).where(eq(attachments.id, file.id)));
  const content = await readFile(stored, signal);
  const { text: shown, isWhole: isAllShown } = preview(file.name, stored.bytes.length, content);
  const text = content.kind === "unreadable" ? "" : content.text;
  const reading = {
    problem: content.kind === "unreadable" ? content.cause : null,
    preview: shown,
    isWhole: isAllShown,
    beginning: cut(text, BEGINNING_CHARACTERS),
    characters: text.length,
    wasLoaded: false,
  };
  await db
    .insert(readings)
    .values({ ...reading, attachmentId: file.id, content: JSON.stringify(content) })
    .onConflictDoNothing();
  return reading;
}

/** The files as the sandbox gets them. */
export function filesForTools(db: Db, scopeId: string, signal: AbortSignal): NonNullable<ToolContext["files"]> {
  // Listed once, so that a name means the same file for as long as a script runs.
  let listing: Promise<ScopeFile[]> | undefined;
  const documents = async (): Promise<ScopeFile[]> =>
    (await (listing ??= filesOf(db, scopeId))).filter((file) => !isPicture(file));
  return {
    names: async () => (await documents()).map(({ key }) => key),
    async read(name: string): Promise<string | null> {
      const file = (await documents()).find(({ key }) => key === name);
      if (!file) return null;
      file.reading = await readingOf(db, file, signal);
      const [loaded] = await db
        .update(readings)
        .set({ wasLoaded: true })
        .where(eq(readings.attachmentId, file.id))
        .returning({ content: readings.content });
      return loaded?.content ?? null;
    },
  };
}
