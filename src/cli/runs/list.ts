import { and, desc, eq, isNull, or, sql } from "drizzle-orm";
import { cut } from "../../base/text.js";
import { people, runs } from "../../db/schema.js";
import type { Db } from "../../db/transaction.js";
import { isPaused, readRunState } from "../../runs/state.js";
import { withDatabase } from "../database.js";
import { clock, print, printJson, table } from "../print.js";
import { type CommonOptions, readStorage } from "../settings.js";

interface Options extends CommonOptions {
  unfinished?: boolean;
  person?: string;
  limit: number;
}

interface Listed {
  id: string;
  status: string;
  /** Whether only a person can move it on. */
  paused: boolean;
  requester: { id: string; name: string };
  task: string;
  createdAt: Date;
  endedAt: Date | null;
}

async function listRuns(db: Db, { unfinished, person, limit }: Options): Promise<Listed[]> {
  const wanted = person?.trim().replace(/^@/, "").toLowerCase();
  const names = [people.id, people.email, people.name];
  const found = await db
    .select({
      id: runs.id,
      status: runs.status,
      requester: { id: people.id, name: people.name },
      task: sql<string>`left(${runs.task}, 200)`,
      createdAt: runs.createdAt,
      endedAt: runs.endedAt,
    })
    .from(runs)
    .innerJoin(people, eq(people.id, runs.requester))
    .where(
      and(
        unfinished ? isNull(runs.endedAt) : undefined,
        wanted ? or(...names.map((name) => eq(sql`lower(${name})`, wanted))) : undefined,
      ),
    )
    .orderBy(desc(runs.createdAt))
    .limit(limit);
  const listed: Listed[] = [];
  for (const each of found) {
    const state = each.status === "running" ? await readRunState(db, each.id) : undefined;
    listed.push({ ...each, paused: state ? isPaused(state) : false });
  }
  return listed;
}

export async function run(options: Options): Promise<void> {
  const listed = await withDatabase(readStorage(), ({ db }) => listRuns(db, options));
  if (options.json) return printJson({ runs: listed });
  if (listed.length === 0) return print("No run matches.");
  const rows = listed.map(({ id, createdAt, status, paused, requester, task }) => [
    id,
    clock(createdAt),
    paused ? "paused" : status,
    cut(requester.name, 24),
    cut(task.replace(/\s+/g, " "), 60),
  ]);
  const more =
    listed.length === options.limit ? ["", `These are the newest ${options.limit}. --limit shows more.`] : [];
  await print(...table([["RUN", "STARTED (UTC)", "STATUS", "BY", "TASK"], ...rows]), ...more);
}
