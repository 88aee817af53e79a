import { Socket } from "node:net";
import { Client, type ClientBase, type ClientConfig, Pool, type PoolConfig } from "pg";
import { within } from "../base/time.js";

const CONNECT_MS = 10_000;

/** What our queries rely on, whatever defaults the server, the database, the role or the URL has. */
const SESSION = {
  // The migrations name this schema.
  search_path: "public",
  datestyle: "ISO, MDY",
  intervalstyle: "postgres",
  default_transaction_isolation: "read committed",
};

/** `pg` would look for a file named "system". To libpq it means the usual authorities, and a full check. */
export function connectionString(url: string): string {
  const rest = url.replace(/(?<=[?&])sslrootcert=system(?=&|$)/, "");
  return rest === url ? url : `${rest}&sslmode=verify-full`;
}

/** For every `Client` and `Pool`. It holds no start-up parameter that a pooler such as PgBouncer would refuse. */
export function connectionOptions(url: string): ClientConfig {
  return {
    connectionString: connectionString(url),
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    application_name: "countersign",
  };
}

/** A connection's first statement. Behind a full pooler it would wait for minutes, although connecting succeeded. */
export async function firstAnswer<T>(query: Promise<T>): Promise<T> {
  const answer = await within(CONNECT_MS, query);
  if (answer === undefined) throw new Error("The connection was taken, but no query was answered.");
  return answer;
}

/** Done after connecting, at the price of a round trip, because `options=` in the URL would replace our own. */
async function setUpSession(client: ClientBase, settings: Record<string, string>): Promise<void> {
  const text = "select set_config(key, value, false) from json_each_text($1)";
  await firstAnswer(client.query(text, [JSON.stringify({ ...SESSION, ...settings })]));
}

/**
 * `pg` corks its socket around each statement. One more cork, until the end of the event loop's turn, sends statements
 * that are made together as one packet, and a packet costs both ends more than most of our statements do. `uncork` must
 * stay as it is: `end` relies on it, and a socket that never closes never fails its query.
 */
class GatheringSocket extends Socket {
  override cork(): void {
    if (this.writableCorked === 0) {
      super.cork();
      setImmediate(() => this.uncork());
    }
    super.cork();
  }
}

/** `settings` are Postgres's own, for each session. */
export function openPool(url: string, settings: Record<string, string>, options: PoolConfig): Pool {
  const pool = new Pool({
    ...connectionOptions(url),
    idleTimeoutMillis: 60_000,
    stream: () => new GatheringSocket(),
    ...options,
    onConnect: (client) => setUpSession(client, settings),
  });
  // A broken connection fails its own query; unheard, the event would end the process.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

/** One connection, set up like those of a pool. The caller ends it. */
export async function connect(url: string, settings: Record<string, string> = {}): Promise<Client> {
  const client = new Client(connectionOptions(url)).on("error", () => {});
  try {
    await client.connect();
    await setUpSession(client, settings);
    return client;
  } catch (error) {
    await client.end();
    throw error;
  }
}
