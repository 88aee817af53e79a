import { setTimeout as delay } from "node:timers/promises";
import type { DestinationStream, Logger } from "pino";
import { Accounts } from "../accounts/accounts.js";
import { signInPages } from "../accounts/pages.js";
import { oauthServers } from "../accounts/servers.js";
import { Closings } from "../actions/closings.js";
import { setPaused } from "../actions/pause.js";
import { currentPolicy } from "../actions/policies.js";
import { startWithPolicy, wouldDisarm } from "../actions/policy-change.js";
import { PATIENCE } from "../actions/services.js";
import { reencryptToolState } from "../actions/tool-state.js";
import { storeKeyFrom } from "../base/encryption.js";
import type { Settings, SlackSettings } from "../config/settings.js";
import { Database } from "../db/database.js";
import { SetupError, startLocalPostgres } from "../db/local/server.js";
import { migrate } from "../db/migrate.js";
import { openModel } from "../model/client.js";
import { Jobs } from "../queue/jobs.js";
import type { Lease } from "../queue/lease.js";
import { Workers } from "../queue/workers.js";
import type { RunServices } from "../runs/run.js";
import { codeOf, type Identity, SlackApi } from "../slack/api.js";
import { Channels } from "../slack/channels.js";
import { Directory } from "../slack/directory.js";
import { PROGRESS_BUDGET, type SlackServices } from "../slack/services.js";
import { slackProblem } from "../slack/unreachable.js";
import type { Source } from "../tools/tool.js";
import { openToolbox } from "../tools/toolbox.js";
import { scheduleChores } from "./chores.js";
import { offerGateway } from "./gateway.js";
import { handlersOf } from "./handlers.js";
import { openLog } from "./log.js";
import { Metrics } from "./metrics.js";
import { listen, type Routes } from "./server.js";
import { NO_MODEL, type OnStop, sampleDatabases, withStandIns } from "./stand-ins.js";
import { passes } from "./waiting.js";

export interface AppOptions {
  role?: "all" | "slack" | "worker";
  /** Pauses all calls before any can start, as after restoring a backup. */
  paused?: boolean;
  /** Sets this process's policy even if it has no file, or one that `policy apply` has replaced. */
  resetPolicy?: boolean;
  /** Prints a line for the person who started it. */
  say?: (line: string) => void;
  /** Tools besides those that the configuration names. */
  sources?: Source[];
  logTo?: DestinationStream;
  /** Shortens the waits for outside services. */
  patience?: Partial<typeof PATIENCE>;
  /** Replaces the shared rate of progress updates. */
  progressBudget?: SlackServices["progressBudget"];
}

export interface RunningApp {
  url: string;
  services: SlackServices;
  stop: () => Promise<void>;
}

/** For each part but the workers. A backend that is down must not hold up the exit. */
const CLOSE_MS = 1500;
const FIRST_SYNC_MS = 5000;

async function identify(api: SlackApi, log: Logger): Promise<Identity> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await api.identify();
    } catch (error) {
      const code = codeOf(error);
      const problem = slackProblem(error, "SLACK_BOT_TOKEN", api.options.apiUrl);
      if (attempt === 6 || (code && /auth|token|inactive/.test(code))) throw new SetupError(problem);
      log.warn({ cause: problem }, "Slack did not answer; trying again");
      await delay(250 * 2 ** attempt);
    }
  }
}

async function connectSlack(
  services: Omit<RunServices, "directory"> & Pick<SlackServices, "accounts" | "publicUrl">,
  settings: Settings,
  { botToken, apiUrl }: SlackSettings,
  metrics: Metrics,
): Promise<SlackServices> {
  const api = new SlackApi({
    botToken,
    apiUrl,
    log: services.log,
    onRateLimit: (method) => metrics.rateLimits.inc({ method }),
  });
  const identity = await identify(api, services.log);
  return {
    ...services,
    api,
    identity,
    directory: new Directory(api, identity, services.database),
    channels: new Channels(api),
    progressBudget: settings.slack ? PROGRESS_BUDGET : null,
    notices: { email: settings.notices.email !== null, webhook: settings.notices.webhook !== null },
  };
}

function refuseToDisarm({ origin, file }: Settings): never {
  const cause = origin === "empty" ? `${file} is empty` : "there is no countersign.yaml here";
  throw new SetupError(
    `This database's policy came from a configuration file, but ${cause}. ` +
      "Start in the right folder, or name the file with --config. To drop that policy for every process, add --reset-policy.",
  );
}

async function adoptPolicy(
  database: Database,
  settings: Settings,
  isReset: boolean,
  warn: (text: string) => void,
): Promise<void> {
  const outcome = await startWithPolicy(database, settings, isReset);
  if (outcome === "refused") refuseToDisarm(settings);
  if (outcome !== "outdated") return;
  warn(
    `${settings.file} holds the policy that \`policy apply\` replaced, so the current one stays. ` +
      "Update the file, or run `countersign policy apply` with it to go back.",
  );
}

async function start(settings: Settings, options: AppOptions, onStop: OnStop): Promise<Omit<RunningApp, "stop">> {
  const { role = "all", say = () => {}, resetPolicy = false } = options;
  if (!settings.slack && role !== "all")
    throw new SetupError("The playground runs in one process. Leave out --role, or set SLACK_BOT_TOKEN.");
  const log = openLog(settings, options.logTo);
  const routes: Routes = { checks: null, metrics: null, slack: null, page: null, signIn: null, gateway: null };
  const { url, close } = await listen(routes, settings.host, settings.port);
  onStop(close);

  const local = settings.databaseUrl ? null : await startLocalPostgres({ dataFolder: settings.dataFolder, say });
  if (local) onStop(local.stop, settings.shutdownMs);
  const databaseUrl = settings.databaseUrl ?? local?.url ?? "";
  await migrate(databaseUrl);
  const database = new Database({ url: databaseUrl, poolSize: settings.databasePool, leaseMs: settings.leaseMs });
  onStop(() => database.close());
  // Workers are refused too: with no file they have no tools, and would withdraw the calls that they pick up.
  if (!resetPolicy && (await wouldDisarm(database.db, settings))) refuseToDisarm(settings);
  if (settings.origin === "empty") say(`${settings.file} is empty, so there are no rules.`);
  const jobs = new Jobs({ databaseUrl, redisUrl: settings.redisUrl, poolSize: settings.databasePool, log });
  onStop(() => jobs.close());
  database.onDue = (work) => jobs.add(work);
  const metrics = new Metrics(database);
  database.onEvents = (events) => {
    for (const event of events) {
      metrics.count(event);
      // Never `data`, which holds what people and tools wrote.
      log.info({ run: event.scopeId, action: event.actionId, actor: event.actor ?? undefined }, event.kind);
    }
  };

  const outside = await withStandIns(settings, url, onStop);
  const secrets = [...settings.tools.secrets, ...settings.secrets];
  // Modules run in this process, and cannot tell where a value from `.env`, a relative one or the default points.
  process.env.COUNTERSIGN_DATA = settings.dataFolder;
  const warn = (message: string): void => log.warn(message);
  const storeKey = storeKeyFrom(settings.encryptionKey ?? outside.slack.botToken);
  const previousKey = settings.previousKey ? storeKeyFrom(settings.previousKey) : undefined;
  const accounts = new Accounts({ database, storeKey, previousKey, servers: oauthServers(settings.tools), warn });
  await accounts.reencrypt();
  await reencryptToolState({ database, storeKey, log }, previousKey);
  const publicUrl = settings.publicUrl ?? url;
  if (accounts.servers.length > 0) routes.signIn = signInPages(accounts, publicUrl);
  // The chore that this makes due reports any rule whose tool has gone. It also runs by itself every few minutes.
  const onChange = (): void =>
    void database.transact("tools-changed", (tx) => tx.schedule({ kind: "directory", subject: "all" })).catch(() => {});
  const databases = { ...settings.tools.databases, ...(await sampleDatabases(settings, local?.url)) };
  const tools = await openToolbox(
    { ...settings.tools, databases, secrets },
    { warn, onChange, extra: options.sources, accounts },
  );
  onStop(() => tools.close(), 2 * CLOSE_MS);
  const slack = await connectSlack(
    { database, tools, storeKey, accounts, publicUrl, log, settings, patience: { ...PATIENCE, ...options.patience } },
    settings,
    outside.slack,
    metrics,
  );
  slack.isQueueOnly = !outside.model;
  if (options.progressBudget !== undefined) slack.progressBudget = options.progressBudget;

  if (options.paused) await setPaused(database, true, { id: null, name: "The operator" });
  if (role !== "worker") {
    await adoptPolicy(database, settings, resetPolicy, (text) => {
      warn(text);
      say(text);
    });
    // So that the first cards can name their approvers. The chore goes on with whatever is left.
    await passes(() => slack.directory.sync(), FIRST_SYNC_MS);
    await scheduleChores(database);
  }
  if (role !== "slack") {
    const closings = new Closings(slack);
    void closings.listen();
    onStop(() => closings.stop());
    const model = outside.model ? metrics.measure(openModel(outside.model)) : NO_MODEL;
    const agent = { ...slack, closings, model };
    const onTaken = ({ key, lag }: Lease): void => metrics.lag.observe({ kind: key.kind }, lag);
    const workers = new Workers({
      database,
      jobs,
      handlers: handlersOf(agent, slack, settings),
      concurrency: settings.concurrency,
      log,
      onTaken,
    });
    onStop(() => workers.stop(), settings.shutdownMs);
  }
  const intake =
    role === "worker" ? null : await (await import("../slack/intake/bolt.js")).startIntake(slack, outside.slack);
  onStop(async () => {
    routes.checks = null;
    await intake?.stop();
  });

  if (role !== "worker") routes.gateway = await offerGateway(slack, settings, onStop);

  const socket = (): void => {
    if (!intake?.isConnected()) throw new Error("The socket is closed.");
  };
  const checks = {
    postgres: () => database.now(),
    queue: () => jobs.ping(),
    // A worker sets no policy, and can do nothing until another process has.
    ...(intake ? { slack: socket } : { policy: () => currentPolicy(database.db) }),
  };
  Object.assign(routes, { checks, metrics, slack: intake?.listener ?? null, page: outside.page });
  say(
    outside.page
      ? `The playground is at ${url}/`
      : `Countersign is ready (role: ${role}). Health and metrics are at ${url}/readyz and /metrics.`,
  );
  if (!outside.model) say("No model is set, so the bot takes no tasks. It serves the calls of clients.");
  else if (!settings.model)
    say(
      "No model key is set, so it replays scripted answers for the example tasks. Set OPENAI_API_KEY to try any task.",
    );
  return { url, services: slack };
}

/** Starts the parts in order. They stop in the opposite order, also when a later one fails to start. */
export async function startApp(settings: Settings, options: AppOptions = {}): Promise<RunningApp> {
  const parts: { close: () => Promise<unknown>; ms: number }[] = [];
  const stop = async (): Promise<void> => {
    for (const { close, ms } of parts.splice(0).reverse()) await passes(close, ms);
  };
  try {
    return { ...(await start(settings, options, (close, ms = CLOSE_MS) => parts.push({ close, ms }))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
