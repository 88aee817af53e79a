import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { accountFor, handOver, runningAs } from "../../src/db/local/account.js";
import { freePort } from "../../src/db/local/port.js";
import { end, need, printed, serverFolder } from "./programs.js";

export interface TestPostgres {
  /** The superuser's URL for the database `postgres`. It stays the same across restarts. */
  url: string;
  /** The folder that holds pg_dump, psql and the rest. */
  bin: string;
  /** With `crash` there is no checkpoint, so the next start has to recover. */
  stop: (options?: { crash?: boolean }) => Promise<void>;
  start: () => Promise<void>;
  destroy: () => Promise<void>;
}

/** A running Postgres of the caller's own. `more` adds settings, as `name=value`. It needs no vitest. */
export async function startPostgres({
  fsync = false,
  more = [],
}: { fsync?: boolean; more?: string[] } = {}): Promise<TestPostgres> {
  const bin = need("postgres");
  const account = accountFor(null);
  const { folder, remove } = serverFolder("postgres", "data/postmaster.pid");
  const data = join(folder, "data");
  const password = randomBytes(12).toString("hex");
  writeFileSync(join(folder, "password"), password);
  for (const path of [folder, join(folder, "password")]) handOver(path, account);
  const flags = ["-U", "postgres", "-A", "password", "-E", "UTF8", "--locale=C", "--no-sync"];
  await promisify(execFile)(
    join(bin, "initdb"),
    ["-D", data, `--pwfile=${folder}/password`, ...flags],
    runningAs(account),
  );

  const port = await freePort();
  const settings = [`port=${port}`, "listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=300"];
  settings.push(...more);
  if (!fsync) settings.push("fsync=off", "full_page_writes=off");
  let server: ChildProcess | null = null;

  async function start() {
    if (server?.exitCode === null && server.signalCode === null) return;
    server = spawn(join(bin, "postgres"), ["-D", data, ...settings.flatMap((s) => ["-c", s])], runningAs(account));
    await printed(server, "ready to accept connections");
  }
  async function stop({ crash = false } = {}) {
    await end(server, crash ? "SIGQUIT" : "SIGINT");
  }
  async function destroy() {
    await stop({ crash: true });
    remove();
  }

  await start();
  return { url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`, bin, stop, start, destroy };
}

async function askSetup(kind: "empty" | "migrated"): Promise<string> {
  const setup = process.env.TEST_DATABASES;
  if (!setup) throw new Error("Test databases come from vitest's global set-up. Elsewhere, use startPostgres().");
  const response = await fetch(`${setup}/${kind}`, { method: "POST" });
  const text = await response.text();
  if (!response.ok) throw new Error(`No ${kind} test database: ${text}`);
  return text;
}

/** The URL of an empty database on this vitest run's Postgres. It needs no cleaning up. */
export function newDatabase(): Promise<string> {
  return askSetup("empty");
}

/** Like `newDatabase`, with every migration applied. */
export function newMigratedDatabase(): Promise<string> {
  return askSetup("migrated");
}
