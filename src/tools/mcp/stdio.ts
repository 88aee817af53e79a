import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { networkVariables } from "../../base/network.js";
import { within } from "../../base/time.js";
import { messageOf } from "../errors.js";
import type { Hide } from "../secrets.js";
import type { McpTransport } from "../settings.js";
import { DigitKeeper } from "./digits.js";
import { Shrinker } from "./shrink.js";

/** The request was not handed to the server. */
export class NotSent extends Error {}

/** A server needs the proxy and the authorities as we do, if only for `npx`. Its own value wins in either case. */
function environmentWith(own: Record<string, string>): Record<string, string> {
  const taken = Object.keys(own).map((name) => name.toUpperCase());
  const network = Object.entries(networkVariables()).filter(([name]) => !taken.includes(name.toUpperCase()));
  return { ...getDefaultEnvironment(), ...Object.fromEntries(network), ...own };
}

/** The library's own transport hangs up on a large result, and does not say why a server ended. */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the process ended, once it has. */
  ending: string | undefined;
  /** With `pid`, this is how the client recognises a stdio transport. */
  stderr = "";
  private child: ChildProcessWithoutNullStreams | undefined;
  private closed: Promise<unknown> = Promise.resolve();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly settings: Extract<McpTransport, { command: string }>,
    private readonly hide: Hide,
  ) {}

  get pid(): number | undefined {
    return this.child?.pid;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.settings;
    // In a process group of its own, Ctrl-C does not kill it mid-call, and we can end what `npx` started.
    const child = spawn(command, args, { cwd, env: environmentWith(env), detached: true });
    this.child = child;
    this.closed = new Promise((resolve) => child.on("close", resolve));
    child.on("error", (error) => (this.ending ??= `${command} could not be started (${error.message})`));
    child.on("exit", () => void this.close());
    child.on("close", (code, signal) => {
      this.ending ??= `${signal ? `it was ended by ${signal}` : `it exited with code ${code}`}${this.lastWords()}`;
      this.onclose?.();
    });
    // `send` hears of a failed write through its callback.
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => (this.stderr = (this.stderr + text).slice(-16_000)));
    this.read(child);
    await once(child, "spawn");
  }

  private lastWords(): string {
    const lines = this.hide(this.stderr).trim().split("\n");
    const line = lines.findLast((each) => /^[\w.]*(error|exception)\b/i.test(each)) ?? lines.at(-1);
    return line ? ` after writing "${line.trim().slice(-300)}"` : "";
  }

  private read(child: ChildProcessWithoutNullStreams): void {
    const [shrinker, digits] = [new Shrinker("line"), new DigitKeeper(true)];
    const buffer = new ReadBuffer({ maxBufferSize: Infinity });
    const next = (): JSONRPCMessage | null | undefined => {
      try {
        return buffer.readMessage();
      } catch {
        // Servers do print their logs here.
        return undefined;
      }
    };
    child.stdout.on("data", (chunk: Buffer) => {
      try {
        buffer.append(digits.push(shrinker.push(chunk)));
        for (let message = next(); message !== null; message = next()) if (message) this.onmessage?.(message);
      } catch (error) {
        this.ending ??= messageOf(error);
        child.stdout.destroy();
        void this.close();
      }
    });
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve, reject) => {
      if (!this.child?.stdin.writable) throw new NotSent("the server has stopped");
      // A failed write lacks at least the newline that ends the message.
      this.child.stdin.write(serializeMessage(message), (error) =>
        error ? reject(new NotSent("the server has stopped")) : resolve(),
      );
    });
  }

  close(): Promise<void> {
    return (this.closing ??= this.stop());
  }

  private async stop(): Promise<void> {
    const { child, pid } = this;
    if (!child || !pid) return;
    child.stdin.end();
    for (const [patience, signal] of [
      [500, "SIGTERM"],
      [2000, "SIGKILL"],
    ] as const) {
      if ((await within(patience, this.closed)) !== undefined) return;
      try {
        process.kill(-pid, signal);
      } catch {
        child.kill(signal);
      }
    }
    // A process that left the group may still hold the pipes.
    child.stdout.destroy();
    child.stderr.destroy();
    await this.closed;
  }
}
