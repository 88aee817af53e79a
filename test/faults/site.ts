// An installation for real processes: its folder, its stand-ins, and a way into its database. It needs no vitest.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Pool } from "pg";
import { stringify } from "yaml";
import type { PlaygroundOptions } from "../../src/playground/playground.js";
import { startModel } from "../support/model.js";
import { serverFolder } from "../support/programs.js";
import { startSlack } from "../support/slack.js";
import { build } from "./build.js";
import { Program } from "./program.js";

export const APPROVERS = ["U0OMAR", "U0WEN", "U0PRIYA"];

export const POLICY = {
  groups: { approvers: APPROVERS, admins: ["U0ADA"] },
  tiers: { high: { need: { approvers: 2 }, channel: "#approvals" } },
  rules: [{ tool: "refund", tier: "high" }],
};

export const FACTS = {
  refunds: { for: ["refund"], tool: "count_refunds", args: { order: "args.order" }, show: ["times"] },
};

export interface Entry {
  tool: string;
  args: { order: string };
  key: string;
  at: number;
}

export interface SiteOptions {
  databaseUrl: string;
  redisUrl?: string;
  config?: object;
  env?: Record<string, string>;
  toolTimeout?: string;
  playground?: PlaygroundOptions;
  /** How many requests the model's stand-in remembers. */
  keep?: number;
}

/** Chores and timers are not work in hand, but a pause before a retry is. */
const BUSY = `select kind, subject, attempts from work where kind not in ('seal', 'directory', 'retention', 'head')
  and (kind not in ('deadline', 'remind') or due_at <= now())`;

export async function openSite(options: SiteOptions) {
  const { databaseUrl, redisUrl = "", toolTimeout: timeout = "60s", keep = Infinity } = options;
  const { folder, remove } = serverFolder("site", "none");
  const inData = (name: string) => join(folder, "data", name);
  const modules = [{ path: join(build(), "tools.js"), timeout, concurrency: 64 }];
  writeFileSync(join(folder, "countersign.yaml"), stringify({ ...POLICY, modules, ...options.config }));
  // The tools find their ledger only if this setting reaches them.
  writeFileSync(join(folder, ".env"), "COUNTERSIGN_DATA=data\n");
  mkdirSync(inData(""));
  writeFileSync(inData("ledger"), "");

  const retryDelaysMs = Array.from({ length: 200 }, () => 500);
  const slack = await startSlack({ ackMs: 20_000, triggerMs: 20_000, retryDelaysMs, ...options.playground });
  const model = await startModel({ keep });
  const pool = new Pool({ connectionString: databaseUrl, max: 1, idleTimeoutMillis: 0 }).on("error", () => {});
  const sql = async (text: string, values?: unknown[]) => (await pool.query(text, values)).rows;
  const env = { ...slack.env, ...model.env, DATABASE_URL: databaseUrl, REDIS_URL: redisUrl, PORT: "0", ...options.env };
  const programs: Program[] = [];

  function launch(args: string[] = [], more: Record<string, string> = {}) {
    programs.push(new Program(args, folder, { ...env, ...more }));
    return programs.at(-1)!;
  }

  return {
    slack,
    model,
    databaseUrl,
    folder,
    programs,
    sql,
    launch,
    start: (args: string[] = [], more: Record<string, string> = {}) => launch(["start", ...args], more).ready(),
    /** Runs a command to its end. */
    async command(args: string[], more: Record<string, string> = {}) {
      const program = launch(args, more);
      return { code: await program.ended, out: program.out.join("\n"), err: program.logs.join("\n") };
    },
    ledger: () =>
      readFileSync(inData("ledger"), "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line) as Entry),
    /** From now on calls take effect, but do not answer until the returned function is called. */
    holdCalls() {
      writeFileSync(inData("hold"), "");
      return () => rmSync(inData("hold"));
    },
    workInHand: () => sql(BUSY),
    isIdle: async () => slack.playground.delivery.pending === 0 && (await sql(BUSY)).length === 0,
    async close() {
      await Promise.all(programs.map((program) => program.end()));
      await Promise.all([slack.close(), model.close(), pool.end()]);
      remove();
    },
  };
}

export type Site = Awaited<ReturnType<typeof openSite>>;
