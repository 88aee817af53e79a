import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { probeAgain } from "../support/slack.js";
import { build } from "./build.js";

/** `at` is a point's name, with or without its detail. With `record`, every point is reported. */
export type Trap = { at: string; nth: number; signal: "SIGKILL" | "SIGSTOP" } | { record: true } | null;

// A frozen process cannot notice that the test has gone.
const alive = new Set<ChildProcess>();
process.on("exit", () => alive.forEach((child) => child.kill("SIGKILL")));

/** One process of the built program, with a heap of 512 MB. */
export class Program {
  readonly out: string[] = [];
  readonly logs: string[] = [];
  /** The exit code, or the signal. */
  readonly ended: Promise<number | string>;
  /** False if it ended first. */
  readonly started: Promise<boolean>;
  readonly isWorker: boolean;
  url = "";
  isAlive = true;
  /** How many traps it has sprung. */
  trapped = 0;
  onTrapped = (_signal: string) => {};
  readonly #child: ChildProcess;

  constructor(args: string[], cwd: string, env: Record<string, string>) {
    const flags = ["--max-old-space-size=512", "--import", pathToFileURL(join(build(), "preload.js")).href];
    const child = spawn(process.execPath, [...flags, join(build(), "dist/cli/main.js"), ...args], {
      cwd,
      env: { PATH: process.env.PATH, ...env },
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    this.#child = child;
    this.isWorker = args.includes("worker");
    alive.add(child);
    this.ended = new Promise((resolve) =>
      child.on("close", (code, signal) => {
        this.isAlive = false;
        alive.delete(child);
        resolve(code ?? signal!);
        probeAgain();
      }),
    );
    createInterface(child.stderr!).on("line", (line) => {
      this.logs.push(line);
      probeAgain();
    });
    this.started = new Promise((resolve) => {
      void this.ended.then(() => resolve(false));
      createInterface(child.stdout!).on("line", (line) => {
        this.out.push(line);
        this.url ||= /(http:\S+)\/readyz/.exec(line)?.[1] ?? "";
        if (this.url) resolve(true);
        if (!line.startsWith("trapped ")) return;
        this.trapped++;
        this.onTrapped(line.slice("trapped ".length));
      });
    });
  }

  async ready(): Promise<this> {
    if (await this.started) return this;
    throw new Error(`It ended with ${await this.ended} before it was ready:\n${this.logs.join("\n")}`);
  }

  /** Resolves once the trap is set, or the process has ended. */
  async set(trap: Trap): Promise<void> {
    const answered = new Promise((resolve) => this.#child.once("message", resolve));
    this.#child.send({ trap }, () => {});
    await Promise.race([answered, this.ended]);
  }

  /** The points that it has reported since this was last called. */
  takePoints(): string[] {
    return this.out.splice(0).flatMap((line) => /^point (.*)/.exec(line)?.[1] ?? []);
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  end(signal: NodeJS.Signals = "SIGKILL"): Promise<number | string> {
    this.signal(signal);
    return this.ended;
  }

  async readiness(): Promise<Record<string, unknown>> {
    const response = await fetch(`${this.url}/readyz`);
    return { status: response.status, ...((await response.json()) as object) };
  }
}
