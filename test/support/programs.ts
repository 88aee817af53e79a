import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { accountFor } from "../../src/db/local/account.js";
import { findBinaries, findProgram, usualFolders } from "../../src/db/local/binaries.js";
import { findChromium } from "../../src/tools/web/find-chromium.js";

export type Program = "postgres" | "redis" | "chromium" | "pgbouncer" | "squid" | "docker-compose" | "openssl";

/** Where `npm test` puts a program from conda-forge. Root's checkout may be closed to the account that runs Postgres. */
export function condaPrefix(program: Program): string {
  const cache = fileURLToPath(new URL("../../node_modules/.cache", import.meta.url));
  return join(process.getuid?.() === 0 ? "/var/cache" : cache, "countersign-tests", program);
}

/** The folder of Postgres's programs, or the path of any other. */
export function locate(program: Program): string | null {
  const folders = [...usualFolders(), join(condaPrefix(program), "bin")];
  if (program === "postgres") return findBinaries(folders, null, accountFor(null));
  if (program === "redis") return findProgram("redis-server", folders);
  if (program !== "chromium") return findProgram(program, [...folders, "/usr/sbin"]);
  const found = findChromium(null);
  return found.ok ? found.path : null;
}

/** For `describe.skipIf(!has("redis"))`. */
export function has(program: Program): boolean {
  return locate(program) !== null;
}

export function need(program: Program): string {
  const path = locate(program);
  if (path === null) throw new Error(`This needs ${program}, which is not installed. \`npm test\` installs it.`);
  return path;
}

/**
 * A temporary folder for a server. Once this process ends, however it ends, a watcher stops the
 * server whose pid is in `pidFile` and removes the folder.
 */
export function serverFolder(name: string, pidFile: string): { folder: string; remove: () => void } {
  const folder = mkdtempSync(join(tmpdir(), `countersign-test-${name}-`));
  const script = 'read -r _; kill -INT "$(head -n 1 "$1/$2")"; sleep 2; rm -rf "$1"';
  const watcher = spawn("/bin/sh", ["-c", script, "sh", folder, pidFile], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.unref();
  (watcher.stdin as Socket).unref();
  const remove = () => {
    watcher.kill();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  return { folder, remove };
}

/** Resolves when the server prints `line`; rejects with its output if it exits first. */
export function printed(server: ChildProcess, line: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let output: string | null = "";
    const read = (chunk: Buffer) => {
      if (output === null) return;
      output += chunk.toString();
      if (!output.includes(line)) return;
      output = null;
      resolve();
    };
    server.stdout?.on("data", read);
    server.stderr?.on("data", read);
    server.once("error", reject);
    server.once("close", () => reject(new Error(`${server.spawnfile} did not start:\n${output}`)));
  });
}

export async function end(child: ChildProcess | null, signal: NodeJS.Signals): Promise<void> {
  if (!child || child.exitCode !== null || child.signalCode !== null) return;
  const exited = new Promise((resolve) => child.once("exit", resolve));
  child.kill(signal);
  await exited;
}
