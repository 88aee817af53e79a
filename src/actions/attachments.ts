import { and, eq, inArray, sql } from "drizzle-orm";
import { type AttachmentRole, attachments } from "../db/schema.js";
import { type Db, isAmong, prepared } from "../db/transaction.js";
import type { ToolFile } from "../tools/tool.js";
import type { Command } from "./command.js";

export type Attachment = typeof attachments.$inferSelect;

export async function attach(command: Command, owner: string, role: AttachmentRole, files: ToolFile[]): Promise<void> {
  if (files.length === 0) return;
  const { tx, scope } = command;
  const earlier = await tx.db.$count(
    attachments,
    and(eq(attachments.scopeId, scope.id), eq(attachments.owner, owner), eq(attachments.role, role)),
  );
  const rows = files.map(({ name, mediaType, bytes }, index) => {
    return { scopeId: scope.id, owner, role, position: earlier + index, name, mediaType, bytes };
  });
  await tx.db.insert(attachments).values(rows);
}

const readOwned = prepared("attachments-read-owned", (db) =>
  db
    .select()
    .from(attachments)
    .where(
      and(
        eq(attachments.scopeId, sql.placeholder("scopeId")),
        isAmong(attachments.owner, "owners"),
        eq(attachments.role, sql.placeholder("role")),
      ),
    )
    .orderBy(attachments.position),
);

export async function readAttachments(
  db: Db,
  scopeId: string,
  owners: string[],
  role: AttachmentRole,
): Promise<Attachment[]> {
  if (owners.length === 0) return [];
  return readOwned(db, { scopeId, owners, role });
}

/** Whatever in a scope has attachments of this role. No bytes are read. */
export async function ownersOf(db: Db, scopeId: string, role: AttachmentRole): Promise<Set<string>> {
  const found = await db
    .selectDistinct({ owner: attachments.owner })
    .from(attachments)
    .where(and(eq(attachments.scopeId, scopeId), eq(attachments.role, role)));
  return new Set(found.map(({ owner }) => owner));
}

export async function readAttachmentsById(db: Db, ids: string[]): Promise<Attachment[]> {
  if (ids.length === 0) return [];
  return db
    .select()
    .from(attachments)
    .where(inArray(attachments.id, ids))
    .orderBy(attachments.createdAt, attachments.position);
}
