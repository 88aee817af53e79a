import { Client } from "pg";
import { causeAndFix, causes, UNTRUSTED } from "../base/unreachable.js";
import { connectionOptions, firstAnswer } from "./connection.js";
import { causeOf } from "./errors.js";

const SESSION_MODE =
  "Countersign needs session settings, prepared statements, locks and LISTEN. Give its database pool_mode=session, or point DATABASE_URL at the pooler's session port or at Postgres itself.";

/** Matched against the code and the message together. A pooler has one code for everything. */
const FIXES: [RegExp, string][] = [
  [
    /^28P01|authentication failed|password must be|no such user|role .* does not exist/i,
    "Check the user and password in DATABASE_URL. Percent-encode any @, :, / or # in them.",
  ],
  [/^3D000|no such database/, "Create it with createdb, or correct DATABASE_URL."],
  [
    /no encryption|SSL off|SSL.* required/i,
    "Add sslmode=verify-full to DATABASE_URL, or allow this host in pg_hba.conf.",
  ],
  [/pg_hba\.conf/, "Allow this host and user in pg_hba.conf."],
  [/does not support SSL/, "Turn on TLS in Postgres, or take sslmode out of DATABASE_URL."],
  [/^53300|no more connections/, "Raise its limit on connections, or lower COUNTERSIGN_DATABASE_POOL."],
  [
    /no query was answered|query_wait_timeout/,
    "If a pooler is in between, raise its pool size, or check that it reaches Postgres.",
  ],
  [/^57P03/, "Wait until it has started, and try again."],
  [/unsupported startup parameter/, "A pooler refuses that parameter. Take it out of DATABASE_URL."],
  [/statement pooling|transaction blocks not allowed/i, SESSION_MODE],
  [
    /^(ENOENT|EACCES|EISDIR) .*(open|read)\b/,
    "Check the files that sslrootcert, sslcert and sslkey name in DATABASE_URL.",
  ],
];

function explain(error: unknown): string {
  const [code, message] = [causes(error).find((link) => link.code)?.code, causeOf(error).replace(/\.$/, "")];
  // `pg` checks the certificate even for sslmode=require, which other clients do not.
  if (UNTRUSTED.test(String(code))) {
    const verified = "Put sslmode=verify-full&sslrootcert=FILE in DATABASE_URL, with your provider's CA certificate";
    return `its certificate comes from an authority that is not trusted (${String(code)}). ${verified}. Or, to encrypt without checking it, sslmode=require&uselibpqcompat=true.`;
  }
  const [, fix] = FIXES.find(([pattern]) => pattern.test(`${String(code)} ${message}`)) ?? [];
  return fix
    ? `${message}. ${fix}`
    : causeAndFix(error, "Check that Postgres is running and that DATABASE_URL is right.");
}

/**
 * A pooler in transaction mode says nothing of it. It shows when a second client is given the first one's server
 * process, or the first one gets another. Nothing is set on these connections, as others would inherit it.
 */
async function sharesSessions(first: Client, second: Client): Promise<boolean> {
  const processOf = async (client: Client): Promise<number | undefined> =>
    (await firstAnswer(client.query<{ id: number }>("select pg_backend_pid() as id"))).rows[0]?.id;
  const own = await processOf(first);
  await firstAnswer(second.query("begin"));
  const isShared = (await processOf(second)) === own || (await processOf(first)) !== own;
  await second.query("rollback");
  return isShared;
}

/** Why the database cannot be used, with the fix; null if it can. Every command says it in these words. */
export async function connectionProblem(url: string): Promise<string | null> {
  const clients: Client[] = [];
  async function open(): Promise<Client> {
    const client = new Client(connectionOptions(url)).on("error", () => {});
    clients.push(client);
    await client.connect();
    return client;
  }
  const name = (): string => `the database${clients[0] ? ` at ${clients[0].host}:${clients[0].port}` : ""}`;
  try {
    if (!(await sharesSessions(await open(), await open()))) return null;
    return `Cannot use ${name()}: it is behind a pooler in transaction mode. ${SESSION_MODE}`;
  } catch (error) {
    return `Cannot connect to ${name()}: ${explain(error)}`;
  } finally {
    await Promise.all(clients.map((client) => client.end()));
  }
}
