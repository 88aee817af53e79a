// An installation for real processes: its folder, its stand-ins, and a way into its database. It needs no vitest.
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Pool } from "pg";
import { stringify } from "yaml";
import type { PlaygroundOptions } from "../../src/playground/playground.js";
import { startModel } from "../support/model.js";
import { serverFolder } from "../support/programs.js";
import { startSlack } from "../support/slack.js";
import { startBalancer } from "./balancer.js";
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

/** Once `Crowd.arrangeCover` has been called, the deputy signs for the one who is away. */
export const COVER = { away: "U0PRIYA", deputy: "U0FELIX" };
export const CLIENT = { owner: "U0INES", token: "sample-token-".repeat(4) };

/** What the stories need beyond `POLICY`: facts, a grant, cover and a client. */
export const EVERYTHING = {
  facts: FACTS,
  rules: [
    ...["refund", "credit", "deploy"].map((tool) => ({ tool, tier: "high" })),
    { tool: "restart", tier: "high", grant: { for: "1h", calls: 1, same: ["order"] } },
  ],
  cover: { groups: ["approvers"] },
  externalTools: { deploy: { description: "Deploys an order's service.", timeout: "20s" } },
  clients: { "sample-bot": { owner: CLIENT.owner, token: "${SAMPLE_BOT_TOKEN}", tools: ["deploy", "refund"] } },
};

export interface Entry {
  tool: string;
  args: { order: string };
  key: string;
  at: number;
  /** How often the order had been refunded by then. */
  times?: number;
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
  and (kind not in ('deadline', 'remind', 'cover', 'grant', 'schedule', 'handover', 'home') or due_at <= now())`;

export async function openSite(options: SiteOptions) {
  const { databaseUrl, redisUrl = "", toolTimeout: timeout = "60s", keep = Infinity } = options;
  const { folder, remove } = serverFolder("site", "none");
  const inData = (name: string) => join(folder, "data", name);
  const modules = [{ path: join(build(), "tools.js"), timeout, concurrency: 64 }];
  writeFileSync(join(folder, "countersign.yaml"), stringify({ ...POLICY, modules, ...options.config }));
  // The tools find their ledger only if this setting reaches them.
  writeFileSync(join(folder, ".env"), `COUNTERSIGN_DATA=data\nSAMPLE_BOT_TOKEN=${CLIENT.token}\n`);
  mkdirSync(inData("refunds"), { recursive: true });
  writeFileSync(inData("ledger"), "");

  const retryDelaysMs = Array.from({ length: 2000 }, () => 500);
  const slack = await startSlack({ ackMs: 20_000, triggerMs: 20_000, retryDelaysMs, ...options.playground });
  const model = await startModel({ keep });
  const pool = new Pool({ connectionString: databaseUrl, max: 1, idleTimeoutMillis: 0 }).on("error", () => {});
  const sql = async (text: string, values?: unknown[]) => (await pool.query(text, values)).rows;
  const env = { ...slack.env, ...model.env, DATABASE_URL: databaseUrl, REDIS_URL: redisUrl, PORT: "0", ...options.env };
  const programs: Program[] = [];
  let isClosed = false;
  const gateway = await startBalancer(programs);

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
    gatewayUrl: gateway.url,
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
    /** For a call that a client runs itself. */
    addToLedger: (entry: Entry) => appendFileSync(inData("ledger"), `${JSON.stringify(entry)}\n`),
    refundByHand: (order: string) => appendFileSync(inData(`refunds/${order}`), "."),
    /** Lookups fail until the returned function is called. */
    closeShop() {
      writeFileSync(inData("closed"), "");
      return () => rmSync(inData("closed"));
    },
    workInHand: () => sql(BUSY),
    isIdle: async () => slack.playground.delivery.pending === 0 && (await sql(BUSY)).length === 0,
    isClosed: () => isClosed,
    async close() {
      isClosed = true;
      await Promise.all(programs.map((program) => program.end()));
      gateway.close();
      await Promise.all([slack.close(), model.close(), pool.end()]);
      remove();
    },
  };
}

export type Site = Awaited<ReturnType<typeof openSite>>;
