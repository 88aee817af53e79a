// A real database for the playground's `prod` tools, beside Countersign's own in the private Postgres.
import { randomBytes } from "node:crypto";
import { Client } from "pg";

const NAME = "sample_prod";

/** Every customer is made up. Three are a load test's, and have twelve orders each. */
const TABLES = `
  drop table if exists orders, customers;
  create table customers (id int primary key, name text not null, email text not null);
  create table orders (
    id serial primary key,
    customer_id int not null references customers on delete cascade,
    total numeric(10, 2) not null
  );
  insert into customers
  select n, 'Sample ' || n, 'sample' || n || case when n > 17 then '@loadtest.example' else '@example.com' end
  from generate_series(1, 20) as n;
  insert into orders (customer_id, total) select n % 20 + 1, 10 + n * 0.75 from generate_series(1, 240) as n`;

async function connected<T>(url: string, use: (client: Client) => Promise<T>): Promise<T> {
  const client = new Client({ connectionString: url });
  await client.connect();
  return use(client).finally(() => client.end());
}

/** Fills the sample database afresh, and gives its address. Its account owns that database and has no other rights. */
export async function openSampleDatabase(adminUrl: string): Promise<string> {
  const password = randomBytes(16).toString("hex");
  await connected(adminUrl, async (admin) => {
    const has = async (query: string): Promise<boolean> => (await admin.query(query, [NAME])).rowCount === 1;
    const verb = (await has("select from pg_roles where rolname = $1")) ? "alter" : "create";
    await admin.query(`${verb} role ${NAME} login password '${password}'`);
    if (!(await has("select from pg_database where datname = $1")))
      await admin.query(`create database ${NAME} owner ${NAME}`);
  });
  const url = Object.assign(new URL(adminUrl), { username: NAME, password, pathname: NAME }).href;
  await connected(url, (owner) => owner.query(TABLES));
  return url;
}
