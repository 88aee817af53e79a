import { and, eq, inArray, isNull, sql } from "drizzle-orm";
import { z } from "zod";
import { attachments, scopes } from "../../db/schema.js";
import { prepared } from "../../db/transaction.js";
import { tell } from "../../people/notes.js";
import { codeOf, isFinal } from "../api.js";
import type { SlackServices } from "../services.js";

const uploaded = z.object({ files: z.array(z.object({ files: z.array(z.object({ id: z.string() })) })) });

const notUploaded = prepared("files-not-uploaded", (db) =>
  db
    .select()
    .from(attachments)
    .where(
      and(
        eq(attachments.scopeId, sql.placeholder("scopeId")),
        inArray(attachments.role, ["picture", "file"]),
        isNull(attachments.slackFile),
      ),
    )
    .orderBy(attachments.position),
);

/** Uploads the pictures that a scope's cards show, and posts in its thread, if it has one, the files that tools made. */
export async function uploadFiles({ api, database, log }: SlackServices, scopeId: string): Promise<void> {
  const { db } = database;
  for (const { id, role, name, bytes } of await notUploaded(db, { scopeId })) {
    const [scope] = role === "file" ? await db.select().from(scopes).where(eq(scopes.id, scopeId)) : [];
    const where = scope?.thread ? { channel: scope.channel, thread: scope.thread } : null;
    const file = { filename: name, file: bytes.length > 0 ? bytes : Buffer.from("\n") };
    let slackFile = "";
    try {
      const answer = await api.call(
        "files.upload",
        (client) =>
          client.filesUploadV2(where ? { ...file, channel_id: where.channel, thread_ts: where.thread } : file),
        { waiter: id },
      );
      slackFile = uploaded.parse(answer).files[0]?.files[0]?.id ?? "";
    } catch (error) {
      const code = codeOf(error);
      if (!isFinal(error)) throw error;
      log.warn({ run: scopeId, cause: code }, "Slack refused a file");
      const text = `Slack would not take the file ${name} (${code}).`;
      if (where)
        await database.transact("tell", (tx) =>
          tell(tx, { id: `file ${id}`, channel: where.channel, thread: where.thread, text }),
        );
    }
    await db.update(attachments).set({ slackFile }).where(eq(attachments.id, id));
  }
}
