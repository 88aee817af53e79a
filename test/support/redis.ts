import { type ChildProcess, spawn } from "node:child_process";
import { Redis } from "ioredis";
import { freePort } from "../../src/db/local/port.js";
import { end, need, printed, serverFolder } from "./programs.js";

export interface TestRedis {
  /** Stays the same across restarts. */
  url: string;
  /** Nothing is saved, so the next start is empty. */
  stop: () => Promise<void>;
  start: () => Promise<void>;
  flush: () => Promise<void>;
  destroy: () => Promise<void>;
}

/** A running Redis of the caller's own. `more` adds to its settings. It needs no vitest. */
export async function startRedis(more: Record<string, string> = {}): Promise<TestRedis> {
  const program = need("redis");
  const { folder, remove } = serverFolder("redis", "redis.pid");
  const port = await freePort();
  const url = `redis://127.0.0.1:${port}`;
  const settings = {
    port,
    bind: "127.0.0.1",
    save: "",
    pidfile: "redis.pid",
    "maxmemory-policy": "noeviction",
    ...more,
  };
  let server: ChildProcess | null = null;

  async function start() {
    if (server?.exitCode === null && server.signalCode === null) return;
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
    server = spawn(program, args, { cwd: folder });
    await printed(server, "Ready to accept connections");
  }
  async function stop() {
    await end(server, "SIGTERM");
  }
  async function flush() {
    const redis = new Redis(url, { lazyConnect: true, retryStrategy: () => null }).on("error", () => {});
    await redis.connect();
    await redis.flushall().finally(() => redis.disconnect());
  }
  async function destroy() {
    await stop();
    remove();
  }

  await start();
  return { url, stop, start, flush, destroy };
}
