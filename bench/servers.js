import { readFileSync } from "node:fs";
import pg from "pg";
import { startPostgres } from "../test/support/postgres.ts";
import { startRedis } from "../test/support/redis.ts";

/** Linux counts a process's time in hundredths of a second. Elsewhere this is not measured. */
function cpuMsOf(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
    return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * 10, 0);
  } catch {
    return 0;
  }
}

/** A private Postgres, with fsync on and its default settings, and a private Redis. */
export async function startServers() {
  const [postgres, redis] = await Promise.all([startPostgres({ fsync: true }), startRedis()]);
  const admin = new pg.Pool({ connectionString: postgres.url, max: 1 }).on("error", () => {});
  const show = async (name) => (await admin.query(`show ${name}`)).rows[0][name];
  for (const name of ["fsync", "synchronous_commit", "full_page_writes"]) {
    if ((await show(name)) !== "on") throw new Error(`The benchmark needs Postgres's ${name} on.`);
  }
  const postmaster = readFileSync(`${await show("data_directory")}/postmaster.pid`, "utf8").split("\n")[0];
  let [databases, redisDatabases] = [0, 0];
  return {
    version: (await show("server_version")).split(" ")[0],
    async newDatabase() {
      const name = `bench_${databases++}`;
      await admin.query(`create database ${name}`);
      return postgres.url.replace(/postgres$/, name);
    },
    /** Autovacuum does this within a minute. Until then, statements keep the plans that suited empty tables. */
    async analyze(databaseUrl) {
      const client = new pg.Client({ connectionString: databaseUrl });
      await client.connect();
      await client.query("analyze").finally(() => client.end());
    },
    /** Redis has sixteen databases, and no row uses more than two at once. */
    newRedis: () => `${redis.url}/${redisDatabases++ % 16}`,
    /** Of all of Postgres's processes, those that have ended included. */
    async cpuMs() {
      const { rows } = await admin.query("select pid from pg_stat_activity");
      return [postmaster, ...rows.map(({ pid }) => pid)].reduce((sum, pid) => sum + cpuMsOf(pid), 0);
    },
    async stop() {
      await admin.end();
      await Promise.all([postgres.destroy(), redis.destroy()]);
    },
  };
}
