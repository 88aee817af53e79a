import { Socket } from "node:net";
import { Client, DatabaseError, type QueryArrayConfig, type QueryArrayResult } from "pg";
import type { z } from "zod";
import { messageOf } from "../errors.js";
import { MB } from "../results.js";
import type { ToolResult } from "../tool.js";

/** Every value is the text that Postgres sent, so nothing has been rounded or moved to another time zone. */
export type Answer = QueryArrayResult<(string | null)[]>;

export interface Limits {
  /** For everything that is done on the connection. */
  timeoutMs: number;
  signal: AbortSignal;
}

const CONNECT_MS = 10_000;
const MOST_BYTES = 16 * MB;
/** How long the server waits for a frozen process before it frees the rows that the process has locked. */
export const IDLE_MS = 10_000;

/** The transaction could not be started, so the caller's statement was never sent. */
class NotConnected extends Error {}

/**
 * One transaction on a connection of its own. Connecting for each call costs some milliseconds, but no setting or lock
 * of one call can reach the next, and closing the socket is a rollback that needs no answer.
 */
export class Connection {
  readonly #socket = new Socket();
  readonly #client: Client;
  readonly #watch: NodeJS.Timeout;
  #deadline: number;
  #signal: AbortSignal | null;
  #cutOff: Error | null = null;

  private constructor(url: string, { timeoutMs, signal }: Limits) {
    this.#deadline = performance.now() + timeoutMs;
    this.#signal = signal;
    this.#client = new Client({
      connectionString: url,
      stream: () => this.#socket,
      connectionTimeoutMillis: CONNECT_MS,
      fallback_application_name: "countersign tool",
      types: { getTypeParser: () => (text: string) => text },
    });
    // A broken connection fails its own query. Unheard, the event would end the process.
    this.#client.on("error", () => {});
    // The driver holds a whole row in memory, and one value can be a gigabyte. Under TLS the socket has no data events,
    // so its count of bytes has to be polled.
    this.#watch = setInterval(() => this.#enforceLimits(), 10);
  }

  /** Runs `work` in a transaction, which is rolled back unless `work` commits it. */
  static async transact<T>(
    url: string,
    access: "read only" | "read write",
    limits: Limits,
    work: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    const connection = new Connection(url, limits);
    try {
      await connection.#begin(access);
      return await work(connection);
    } finally {
      connection.#close();
    }
  }

  /** Runs one statement. The server's parser refuses a second one, since the extended protocol allows only one. */
  async run(text: string, values: string[] = []): Promise<Answer> {
    // The server stops the work itself, as it does not notice a closed socket until it has something to send.
    const left = Math.max(1, Math.ceil(this.#deadline - performance.now()));
    await this.#send({ text: `set local statement_timeout = ${left}`, rowMode: "array" });
    return this.#send({ text, values, rowMode: "array", queryMode: "extended" });
  }

  /** Runs one of our own queries, and gives its rows in the shape of `row`. */
  async select<Row>(row: z.ZodType<Row>, query: string, values: string[] = []): Promise<Row[]> {
    const { rows } = await this.run(`select pg_catalog.row_to_json(found) from (${query}) as found`, values);
    return rows.map(([json]) => row.parse(JSON.parse(json ?? "null")));
  }

  /** Throws if the limits have been reached. After it they no longer apply, and the connection gets `ms` more. */
  extend(ms: number): void {
    this.#enforceLimits();
    if (this.#cutOff) throw this.#cutOff;
    this.#deadline = performance.now() + ms;
    this.#signal = null;
  }

  async #begin(access: string): Promise<void> {
    try {
      await this.#client.connect();
      // These are local settings, not start-up parameters, so that they work through a connection pooler.
      await this.#client.query(`begin ${access}; set local idle_in_transaction_session_timeout = ${IDLE_MS};
        set local datestyle = iso; set local extra_float_digits = 3`);
    } catch (error) {
      throw new NotConnected("The database could not be reached", { cause: this.#cutOff ?? error });
    }
  }

  async #send(query: QueryArrayConfig & { queryMode?: "extended" }): Promise<Answer> {
    try {
      return await this.#client.query(query);
    } catch (error) {
      this.#enforceLimits();
      throw this.#cutOff ?? error;
    }
  }

  #enforceLimits(): void {
    if (this.#cutOff) return;
    if (this.#signal?.aborted) this.#cutOff = new Error("The call was stopped.");
    else if (performance.now() >= this.#deadline) this.#cutOff = new Error("It ran out of time.");
    else if (this.#socket.bytesRead > MOST_BYTES)
      this.#cutOff = new Error(`The answer is over the limit of ${MOST_BYTES / MB} MB. Ask for fewer rows or columns.`);
    if (this.#cutOff) this.#socket.destroy();
  }

  #close(): void {
    clearInterval(this.#watch);
    // The goodbye keeps a complaint out of the server's log. A server that has gone silent would never answer it.
    const giveUp = setTimeout(() => this.#socket.destroy(), 1000).unref();
    void this.#client.end().finally(() => clearTimeout(giveUp));
  }
}

export function describeError(error: unknown): string {
  if (error instanceof NotConnected && /self.signed|unable to (verify|get local)/i.test(messageOf(error)))
    return `${messageOf(error)}. For a private CA, end the URL in ?sslmode=verify-full&sslrootcert=FILE.`;
  if (!(error instanceof DatabaseError)) return messageOf(error);
  if (error.code === "42601" && error.routine === "exec_parse_message")
    return "Send one statement in each call. This call had several, so none of them ran.";
  return [`Postgres says: ${error.message} (${error.code}).`, error.detail, error.hint].filter(Boolean).join(" ");
}

/** The result of a call whose transaction did not commit. */
export function failure(error: unknown): ToolResult {
  // A server that refuses the password or has no such database was reached, and will say the same next time.
  const isRefused = (cause: unknown): boolean => cause instanceof DatabaseError && /^(28|3D)/.test(cause.code ?? "");
  const unsent = error instanceof NotConnected && !isRefused(error.cause);
  return { outcome: "failed", text: describeError(error), ...(unsent && { unsent }) };
}
