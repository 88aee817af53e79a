import { z } from "zod";
import { plural } from "../../base/text.js";
import { withDefinition } from "../definition.js";
import { toolFrom } from "../modules/source.js";
import type { DatabaseSettings } from "../settings.js";
import type { Source, Tool, ToolResult } from "../tool.js";
import { Connection, failure, type Limits } from "./connection.js";
import { execute } from "./execute.js";
import { query } from "./query.js";
import { firstWord } from "./statement.js";
import { showTables } from "./tables.js";

/** This spares people a card for a call that cannot work. What stops a statement is the transaction that it runs in. */
function statement(words: string[], expected: string): z.ZodString {
  return z
    .string()
    .refine((sql) => words.includes(firstWord(sql)), `It must be ${expected}.`)
    .describe(`In PostgreSQL's dialect: ${expected}.`);
}

const tablesInput = z.object({
  table: z.string().optional().describe("A table's name, or part of one. Leave it out for all tables."),
});

const queryInput = z.object({
  sql: statement(["select", "with", "values", "table", "explain", "show"], "one SELECT, EXPLAIN or SHOW"),
});

const executeInput = z.object({
  sql: statement(["insert", "update", "delete", "merge", "with"], "one INSERT, UPDATE, DELETE or MERGE"),
  rows: z.int().min(0).describe("Exactly how many rows will change, in all tables together."),
});

/** Another server, database or account voids the approvals that wait. A new password does not. */
function destination(url: string): string {
  const place = new URL(url);
  place.password = "";
  for (const key of ["password", "sslpassword"]) place.searchParams.delete(key);
  return place.href;
}

interface Definition<Input extends z.ZodObject> {
  name: string;
  description: string[];
  input: Input;
  readOnly: boolean;
  run(args: z.output<Input>, limits: Limits): Promise<ToolResult>;
}

/** Nothing connects until a tool is called, so a database that is away does not delay the start. */
export function openDatabase(name: string, settings: DatabaseSettings): Source {
  const { url, readUrl, maxRows, concurrency } = settings;
  const closing = new AbortController();
  // The work stops a little before the caller's deadline, so that a slow write is known to have failed.
  const timeoutMs = settings.timeoutMs - Math.min(2000, settings.timeoutMs / 5);
  const timeLimit = `The time limit is ${timeoutMs / 1000} s.`;

  function define<Input extends z.ZodObject>({ run, description, ...rest }: Definition<Input>): Tool {
    // Only its spec and its check of the arguments are used.
    const defined = toolFrom({ ...rest, description: description.join(" "), run: () => {} }, name, settings);
    return {
      spec: withDefinition(defined.spec, { database: destination(rest.readOnly ? readUrl : url) }),
      prepare: defined.prepare,
      run: (args, { signal }) => run(rest.input.parse(args), { timeoutMs, signal }),
    };
  }

  function read(limits: Limits, work: (connection: Connection) => Promise<string>): Promise<ToolResult> {
    return Connection.transact(readUrl, "read only", limits, work).then(
      (text) => ({ outcome: "succeeded", text }),
      failure,
    );
  }

  const tools = [
    define({
      name: `${name}_tables`,
      description: [
        `Shows the tables of the Postgres database ${name}, with their columns, keys, cascades and triggers.`,
        "Look here before writing SQL.",
      ],
      input: tablesInput,
      readOnly: true,
      run: ({ table = "" }, limits) => read(limits, (connection) => showTables(connection, table.trim())),
    }),
    define({
      name: `${name}_query`,
      description: [
        `Runs one statement on the Postgres database ${name}, in a read-only transaction.`,
        `The result is JSON, {"rows": [{column: value}]}, with at most ${plural(maxRows, "row")} and 1 MB,`,
        'and "incomplete" if there were more. So count and sum in SQL.',
        "To stay exact, bigint, numeric, timestamps and JSON come as text.",
        timeLimit,
      ],
      input: queryInput,
      readOnly: true,
      run: ({ sql }, limits) => read(limits, (connection) => query(connection, sql, maxRows)),
    }),
    define({
      name: `${name}_execute`,
      description: [
        `Runs one INSERT, UPDATE, DELETE or MERGE on the Postgres database ${name}.`,
        "It commits only if exactly `rows` rows change in all tables together, those of cascades and triggers included.",
        "Otherwise nothing changes, and the result gives the true counts.",
        `Work out the number first, with ${name}_tables and ${name}_query.`,
        timeLimit,
      ],
      input: executeInput,
      readOnly: false,
      run: (args, limits) => execute(settings, args, limits, closing.signal),
    }),
  ];
  return { name, concurrency, tools: () => tools, problems: () => [], close: () => Promise.resolve(closing.abort()) };
}
