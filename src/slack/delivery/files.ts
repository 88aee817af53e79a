import { and, eq, inArray, isNull } from "drizzle-orm";
import { z } from "zod";
import { attachments } from "../../db/schema.js";
import { tell } from "../../people/notes.js";
import { readRun } from "../../runs/run.js";
import { codeOf, isFinal } from "../api.js";
import type { SlackServices } from "../services.js";

const uploaded = z.object({ files: z.array(z.object({ files: z.array(z.object({ id: z.string() })) })) });

/** Uploads the pictures that a run's cards show, and posts in its thread the files that tools made. */
export async function uploadFiles({ api, database, log }: SlackServices, runId: string): Promise<void> {
  const { db } = database;
  const isDue = and(
    eq(attachments.scopeId, runId),
    inArray(attachments.role, ["picture", "file"]),
    isNull(attachments.slackFile),
  );
  for (const { id, role, name, bytes } of await db
    .select()
    .from(attachments)
    .where(isDue)
    .orderBy(attachments.position)) {
    const run = role === "file" ? await readRun(db, runId) : undefined;
    const file = { filename: name, file: bytes.length > 0 ? bytes : Buffer.from("\n") };
    let slackFile = "";
    try {
      const answer = await api.call(
        "files.upload",
        (client) => client.filesUploadV2(run ? { ...file, channel_id: run.channel, thread_ts: run.thread } : file),
        { waiter: id },
      );
      slackFile = uploaded.parse(answer).files[0]?.files[0]?.id ?? "";
    } catch (error) {
      const code = codeOf(error);
      if (!isFinal(error)) throw error;
      log.warn({ run: runId, cause: code }, "Slack refused a file");
      const text = `Slack would not take the file ${name} (${code}).`;
      if (run)
        await database.transact("tell", (tx) =>
          tell(tx, { id: `file ${id}`, channel: run.channel, thread: run.thread, text }),
        );
    }
    await db.update(attachments).set({ slackFile }).where(eq(attachments.id, id));
  }
}
