// The whole app on real Postgres, BullMQ and Bolt, with stand-ins for Slack and the model.
// TEST_QUEUE=redis runs the same scenarios with BullMQ on Redis.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { type AppOptions, type RunningApp, startApp } from "../../src/app/app.js";
import { loadEnvironment, parseConfiguration } from "../../src/config/load.js";
import type { ToolDefinition } from "../../src/index.js";
import type { PlaygroundOptions } from "../../src/playground/playground.js";
import { FINAL, type Script, startModel, type Step } from "./model.js";
import { newMigratedDatabase } from "./postgres.js";
import { startRedis } from "./redis.js";
import { openShop } from "./shop.js";
import type { Writing } from "./slack-person.js";
import { buttonsOf, type Message, type Person, probeAgain, shows, startSlack, until } from "./slack.js";

export { ask, call, FINAL, step } from "./model.js";
export { buttonsOf, linksTo, shows, textOf, until } from "./slack.js";

subscribe("countersign.point", (point) => (point as { name: string }).name === "after:work" && probeAgain());

/** Resolves when a worker next lets go of work of this kind. */
export const endOfWork = (kind: string) =>
  new Promise<void>((resolve) => {
    subscribe("countersign.point", function listener(point) {
      const { name, detail } = point as { name: string; detail: string };
      if (name !== "after:work" || detail !== kind) return;
      unsubscribe("countersign.point", listener);
      resolve();
    });
  });

type Words = (string | RegExp)[];

export interface TeamOptions {
  /** As in countersign.yaml. `groups` and `tiers.high` are added to the usual ones. */
  config?: { groups?: object; tiers?: { high?: object; medium?: object } } & Record<string, unknown>;
  tools?: Omit<ToolDefinition, "run">[];
  env?: Record<string, string>;
  queue?: "redis" | "postgres";
  transport?: "socket" | "http";
  playground?: PlaygroundOptions;
  app?: AppOptions;
}

/** Timers are not work in hand; a pause of a few seconds before a retry is. */
const BUSY = `select 1 from work where kind not in ('seal', 'directory', 'retention', 'head')
  and (lease is not null or due_at <= now() + (case when kind in ('deadline', 'remind') then 0 else 5 end) * interval '1 s') limit 1`;

/** Ines asks. Omar, Wen and Priya are approvers, Felix is finance, Ada the admin, Sam has no role and Gus is a guest. */
export async function startTeam(options: TeamOptions = {}) {
  const folder = mkdtempSync(join(tmpdir(), "countersign-team-"));
  const onRedis = (options.queue ?? process.env.TEST_QUEUE) === "redis";
  const [slack, model, databaseUrl, redis] = await Promise.all([
    startSlack({ ackMs: 20_000, triggerMs: 20_000, ...options.playground }),
    startModel(),
    options.env?.DATABASE_URL ?? newMigratedDatabase(),
    onRedis ? startRedis() : undefined,
  ]);
  const shop = openShop(options.tools);
  const logs: string[] = [];
  const others: RunningApp[] = [];
  let app: RunningApp;

  /** Starts a process's worth of the app. Later options replace the team's own. */
  async function boot({ config = options.config ?? {}, tools, env, app: extra }: TeamOptions = {}) {
    const { SLACK_APP_TOKEN, ...web } = slack.env;
    const way =
      options.transport === "http" ? { SLACK_SIGNING_SECRET: slack.playground.signingSecret } : { SLACK_APP_TOKEN };
    const variables = {
      ...web,
      ...way,
      ...model.env,
      DATABASE_URL: databaseUrl,
      REDIS_URL: redis?.url ?? "",
      ...options.env,
      ...env,
    };
    const yaml = stringify({
      ...config,
      groups: {
        approvers: ["U0OMAR", "U0WEN", "U0PRIYA"],
        finance: ["felix@example.com"],
        admins: ["U0ADA"],
        ...config.groups,
      },
      tiers: { ...config.tiers, high: { need: { approvers: 2 }, channel: "#approvals", ...config.tiers?.high } },
    });
    const settings = {
      ...parseConfiguration(yaml, { file: join(folder, "countersign.yaml"), variables }),
      ...loadEnvironment(
        { env: { COUNTERSIGN_SHUTDOWN_SECONDS: "2", ...variables }, cwd: folder },
        "clients" in config,
      ),
      port: Number(options.env?.PORT ?? 0),
    };
    const logTo = { write: (line: string) => void logs.push(line) };
    const started = await startApp(settings, {
      sources: [shop.source(tools)],
      logTo,
      progressBudget: null,
      ...options.app,
      ...extra,
    });
    if (options.transport === "http" && extra?.role !== "worker")
      slack.playground.deliverTo(`${started.url}/slack/events`);
    return started;
  }

  const sql = async (text: string, values: unknown[] = []) =>
    (await app.services.database.pool.query(text, values)).rows;

  /** Waits until all that is due has been done. Call it before asserting that something did not happen. */
  const idle = () =>
    until(async () => slack.playground.delivery.pending === 0 && (await sql(BUSY)).length === 0, "all work to be done");

  const cardIn = (where: string | Message, button: string, words: Words) =>
    until(
      () => slack.cards(where).findLast((card) => buttonsOf(card).includes(button) && shows(card, ...words)),
      `a card with "${button}" showing ${words.join(", ")}`,
    );

  /** Someone mentions the bot with a task, which the model will treat as scripted. */
  function asks(person: Person, task: string, plan: Script | Step[], writing?: Writing) {
    const script = model.script(task, plan);
    const mention = person.mention(task, writing);
    const run = {
      mention,
      script,
      cards: () => slack.cards(mention),
      shows: (...words: Words) => slack.card(mention, ...words),
      /** The newest card in the thread with this button and these words. */
      card: (button: string, ...words: Words) => cardIn(mention, button, words),
      plan: (...words: Words) => cardIn(mention, "Approve & Run", words),
      approvePlan: async (...words: Words) => person.click(await run.plan(...words), "Approve & Run"),
      /** What the model was told about a step's call. */
      result: async (title: string, index = 0) =>
        (await script.until((request) => request.title === title && request.results.length > index)).results[index],
      finished: (words: string | RegExp = FINAL) => slack.card(mention, words),
    };
    return run;
  }

  onTestFailed(() => console.error(logs.filter((line) => !line.includes('"level":"info"')).join("")));
  onTestFinished(async () => {
    await Promise.all([app, ...others].map((each) => each?.stop()));
    await Promise.all([slack.close(), model.close(), redis?.destroy()]);
    rmSync(folder, { recursive: true, force: true });
    // The product falls back when either stand-in refuses something, which would hide the fault.
    expect(model.refusals).toEqual([]);
    expect(slack.playground.calls.filter(({ outcome, details }) => /invalid|too_l/.test(outcome) && details)).toEqual(
      [],
    );
  });
  app = await boot();

  return {
    ...slack,
    model,
    shop,
    redis,
    logs,
    folder,
    databaseUrl,
    sql,
    idle,
    asks,
    /** Asks as Ines, and approves the plan. */
    async runs(task: string, plan: Script | Step[], person = slack.ines) {
      const run = asks(person, task, plan);
      await run.approvePlan();
      return run;
    },
    /** The newest card in #approvals with this button and these words. */
    teamCard: (button = "Approve", ...words: Words) => cardIn("#approvals", button, words),
    events: async (kind: string) =>
      (await sql("select * from events where kind = $1 order by id", [kind])).map((row) => ({
        ...row,
        data: JSON.parse(row.data),
      })),
    app: () => app,
    stop: () => app.stop(),
    async restart(changes?: TeamOptions) {
      await app.stop();
      app = await boot(changes);
    },
    /** Another process on the same database. */
    async join(changes?: TeamOptions) {
      others.push(await boot(changes));
      return others.at(-1)!;
    },
  };
}

export type Team = Awaited<ReturnType<typeof startTeam>>;
