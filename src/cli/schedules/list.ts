import { eq, or, sql } from "drizzle-orm";
import { cut } from "../../base/text.js";
import { people } from "../../db/schema.js";
import type { Db } from "../../db/transaction.js";
import { readPeople } from "../../people/people.js";
import { timingInWords } from "../../runs/timing.js";
import { listSchedules } from "../../schedules/schedule.js";
import { causeInWords, lastOutcomeInWords } from "../../schedules/wording.js";
import { withDatabase } from "../database.js";
import { clock, print, printJson, table } from "../print.js";
import { type CommonOptions, readStorage } from "../settings.js";

interface Options extends CommonOptions {
  person?: string;
  limit: number;
}

async function idsOf(db: Db, person: string): Promise<string[]> {
  const wanted = person.trim().replace(/^@/, "").toLowerCase();
  const isThem = or(...[people.id, people.email, people.name].map((name) => eq(sql`lower(${name})`, wanted)));
  return (await db.select({ id: people.id }).from(people).where(isThem)).map(({ id }) => id);
}

export async function run({ person, limit, json }: Options): Promise<void> {
  const listed = await withDatabase(readStorage(), async ({ db }) => {
    const found = await listSchedules(db, person ? await idsOf(db, person) : null, limit);
    const owners = await readPeople(
      db,
      found.map(({ owner }) => owner),
    );
    return found.map((schedule) => {
      const { id, status, cause, owner, task, timing, nextAt, lastFiring, lastDueAt, lastOutcome, failures } = schedule;
      return {
        id,
        status,
        reason: cause && `Paused ${causeInWords(cause)}`,
        owner: { id: owner, name: owners.get(owner)?.name ?? owner },
        task: cut(task, 200),
        timing: { ...timing, words: timingInWords(timing) },
        nextAt,
        last: lastFiring && {
          run: lastFiring,
          dueAt: lastDueAt,
          outcome: lastOutcome,
          words: lastOutcomeInWords(schedule),
        },
        failures,
      };
    });
  });
  if (json) return printJson({ schedules: listed });
  if (listed.length === 0) return print("No schedule matches.");
  const rows = listed.map(({ id, status, owner, timing, nextAt, last, task }) => [
    id,
    status,
    cut(owner.name, 24),
    timing.words,
    nextAt ? clock(nextAt) : "-",
    (last && last.words) || "-",
    cut(task.replace(/\s+/g, " "), 50),
  ]);
  const remarks = [
    ...listed.flatMap(({ id, reason }) => (reason ? `${id}: ${reason}` : [])),
    ...(listed.length === limit ? [`These are the first ${limit}. --limit shows more.`] : []),
  ];
  const heading = ["SCHEDULE", "STATUS", "OWNER", "WHEN", "NEXT (UTC)", "LAST RUN", "TASK"];
  await print(...table([heading, ...rows]), ...(remarks.length > 0 ? ["", ...remarks] : []));
}
