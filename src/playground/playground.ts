import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Fault, FaultKind, FaultOptions } from "./api/faults.js";
import { WebApi, type ApiCall } from "./api/web-api.js";
import { Apps } from "./apps.js";
import { Delivery, type Delivered } from "./delivery.js";
import type { Directory } from "./directory.js";
import { announceChanges } from "./events.js";
import type { Files } from "./files.js";
import { Gestures } from "./gestures.js";
import { localOnly, whyNotLocal, type Handler } from "./http.js";
import { APP_TOKEN, BOT, BOT_TOKEN, SIGNING_SECRET, TEAM } from "./identity.js";
import { Journal } from "./journal.js";
import type { Messages } from "./messages.js";
import { PageServer } from "./page-server.js";
import type { Example } from "./page/shapes.js";
import { Sockets } from "./sockets.js";
import type { Statuses } from "./statuses.js";
import { openSupport } from "./support.js";
import type { Entries, Views } from "./views.js";
import { Workspace } from "./workspace.js";

export { messageProblems, viewProblems } from "./block-kit/problems.js";
export { ALL_SCOPES } from "./identity.js";
export type { Block, Example, Message, Surface, View } from "./page/shapes.js";
export type { ApiCall, Delivered, Fault };

export interface PlaygroundOptions {
  /** Keeps messages, files, views and undelivered events across restarts. With it, no logs or old versions are kept. */
  file?: string;
  /** The stand-in's own loopback port; any free one by default. */
  port?: number;
  /** Where `handlePage` is mounted, for permalinks. By default the stand-in's own port, which serves the page too. */
  pageUrl?: string;
  /** Says on the page that the model's answers are replayed, and how to add a key. */
  scripted?: boolean;
  /** With any, the workspace also has #support, with a complaint and an alert in it. */
  examples?: Example[];
  /** A shell command that asks for a call as a client, for the guide to show. */
  clientLine?: string;
  scopes?: string[];
  rateLimits?: boolean;
  /** How long the bot has to acknowledge, and how long a trigger lasts. Slack gives 3,000 for each. */
  ackMs?: number;
  triggerMs?: number;
  /** The wait before each further try at an event. Slack also tries three more times, but over six minutes. */
  retryDelaysMs?: number[];
}

export interface Playground {
  /** Ends in /api/. */
  readonly apiUrl: string;
  readonly botToken: string;
  readonly appToken: string;
  readonly signingSecret: string;
  readonly botUserId: string;
  readonly teamId: string;
  pageUrl: string;
  readonly handlePage: Handler;
  close(): Promise<void>;

  readonly directory: Directory;
  readonly messages: Messages;
  readonly views: Views;
  readonly entries: Entries;
  readonly files: Files;
  readonly statuses: Statuses;
  readonly gestures: Gestures;
  readonly apps: Apps;
  /** Calls `listener` after anything changes. Returns a function that stops it. */
  onChange(listener: () => void): () => void;

  /** Sends events and clicks as signed HTTP to this address, in place of Socket Mode. */
  deliverTo(url: string | undefined): void;
  readonly delivery: Pick<
    Delivery,
    "connected" | "pending" | "log" | "copies" | "hold" | "repeat" | "sendEvent" | "interact"
  >;
  readonly sockets: Pick<Sockets, "count" | "drop" | "refresh">;
  readonly calls: ApiCall[];
  fail(method: string, kind: FaultKind, options?: FaultOptions): Fault;
  clearFaults(): void;
  setScopes(scopes: string[]): void;
  enforceRateLimits(enforced?: boolean): void;
}

/** Starts a strict stand-in for Slack on loopback. */
export async function startPlayground(options: PlaygroundOptions = {}): Promise<Playground> {
  const { file, port = 0, scripted = false, examples = [], clientLine } = options;
  const { ackMs = 3000, triggerMs = 3000, retryDelaysMs = [0, 2000, 20_000] } = options;
  const keepLog = file === undefined;
  const journal = new Journal(file);
  const workspace = new Workspace(journal, keepLog);
  const sockets = new Sockets();
  const delivery = new Delivery(sockets, journal, {
    ackMs,
    retryDelaysMs,
    keepLog,
    changed: () => workspace.changed(),
  });
  const gestures = new Gestures(workspace, delivery, triggerMs);
  const api = new WebApi(workspace, sockets, keepLog);
  const page = new PageServer(workspace, gestures, delivery, { scripted, examples, clientLine });
  const apps = new Apps(workspace);
  // Before anything listens: these messages are from before the bot's time.
  if (examples.length > 0) openSupport(workspace, gestures, apps);
  announceChanges(workspace, delivery);
  workspace.scopes = options.scopes ?? workspace.scopes;
  api.rateLimits.enforced = options.rateLimits ?? false;

  const server = createServer(
    localOnly(async (request, response, url) => {
      if (!(await api.serve(request, response, url))) await page.serve(request, response, url);
    }),
  );
  // Longer than any client's own, so that no call is sent down a connection just as it is closed.
  server.keepAliveTimeout = 120_000;
  server.on("upgrade", (request, stream, head) => {
    stream.on("error", () => stream.destroy());
    if (whyNotLocal(request)) stream.end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n");
    else sockets.accept(request, stream, head);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  workspace.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  workspace.pageUrl = options.pageUrl ?? `${workspace.origin}/`;

  const { directory, messages, views, entries, files, statuses } = workspace;
  return {
    apiUrl: `${workspace.origin}/api/`,
    botToken: BOT_TOKEN,
    appToken: APP_TOKEN,
    signingSecret: SIGNING_SECRET,
    botUserId: BOT,
    teamId: TEAM,
    get pageUrl(): string {
      return workspace.pageUrl;
    },
    set pageUrl(url: string) {
      workspace.pageUrl = url;
    },
    handlePage: localOnly((request, response, url) => page.serve(request, response, url)),
    async close(): Promise<void> {
      delivery.close();
      page.close();
      await sockets.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
    directory,
    messages,
    views,
    entries,
    files,
    statuses,
    gestures,
    apps,
    delivery,
    sockets,
    calls: api.calls,
    onChange: (listener) => workspace.onChange(listener),
    deliverTo: (url) => delivery.deliverTo(url),
    fail: (method, kind, faultOptions) => api.faults.add(method, kind, faultOptions),
    clearFaults: () => api.faults.clear(),
    setScopes: (scopes) => void (workspace.scopes = scopes),
    enforceRateLimits: (enforced = true) => void (api.rateLimits.enforced = enforced),
  };
}
