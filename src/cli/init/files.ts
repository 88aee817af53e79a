import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { packaged } from "../package.js";
import type { Answers } from "./answers.js";

export const TOOL_FILE = "tools/notes.mjs";

const quoted = (values: string[]): string => `[${values.map((value) => JSON.stringify(value)).join(", ")}]`;

/** The copy of the package that a module in this folder would import, if there is one. */
export function packageNear(folder: string, mayBeOwn = true): string | null {
  const copy = join(folder, "node_modules", "countersign");
  const isPackage = existsSync(join(folder, "package.json"));
  // In a checkout, Node lets the package's own files import it by name.
  if (mayBeOwn && isPackage && relative(folder, packaged(".")) === "") return folder;
  if (existsSync(join(copy, "package.json"))) return copy;
  return dirname(folder) === folder ? null : packageNear(dirname(folder), mayBeOwn && !isPackage);
}

function schemaFor(folder: string): string {
  const copy = packageNear(folder) ?? join(folder, "node_modules", "countersign");
  return `./${relative(folder, join(copy, "countersign.schema.json")).replaceAll(sep, "/")}`;
}

export function configurationFile({ approvers, admins, channel }: Answers, folder: string): string {
  const groups =
    approvers.length > 0
      ? [`approvers: ${quoted(approvers)}`, `${admins.length > 0 ? "" : "# "}admins: ${quoted(admins)}`]
      : [
          "approvers: [U0OMAR, U0WEN, U0PRIYA] # the playground's sample people: put your own here",
          admins.length > 0 ? `admins: ${quoted(admins)}` : "admins: [U0ADA] # a sample person too",
        ];
  const isAlone = approvers.length === 1 && !approvers[0]?.startsWith("@");
  return `# yaml-language-server: $schema=${schemaFor(folder)}
# After a change, run \`countersign policy check\` and restart.

# Members are Slack user ids, emails or "@user-groups". Admins can cancel any run and pause all calls.
groups:
  ${groups.join("\n  ")}

# low runs at once, medium waits for the requester, high waits for the team, forbidden never runs.
tiers:
  high:
    need: { approvers: ${isAlone ? 1 : 2} } # the requester is never one of them
    channel: ${JSON.stringify(channel)}
    remind: 4h

# Every rule that matches counts, and the strictest wins.
# With no match, a tool that only reads is low and any other is medium.
rules:
  - tool: notes_add
    when: args.important
    tier: high
    reason: An important note needs the team's approval.

# A harmless tool to start with. Add your own files here, or MCP servers under mcpServers.
modules: [./${TOOL_FILE}]
`;
}

/** It names no path of this machine, so that it also works in a container. */
export function toolFile(): string {
  return `// Two harmless tools. They keep notes in notes.txt, in Countersign's data folder.
import { appendFile, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { defineTool, z } from "countersign";

const folder = process.env.COUNTERSIGN_DATA ?? ".countersign";

async function notesFile() {
  await mkdir(folder, { recursive: true });
  return join(folder, "notes.txt");
}

export const add = defineTool({
  name: "notes_add",
  description: "Adds a note to the team's notes.",
  input: z.object({ text: z.string().min(1).max(2000), important: z.boolean().default(false) }),
  async run({ text, important }) {
    await appendFile(await notesFile(), \`\${important ? "Important: " : ""}\${text}\\n\`);
    return "The note was added.";
  },
});

export const list = defineTool({
  name: "notes_list",
  description: "Lists the team's notes.",
  input: z.object({}),
  readOnly: true,
  run: async () => (await readFile(await notesFile(), { encoding: "utf8", flag: "a+" })) || "There are no notes yet.",
});
`;
}

export function environmentFile({ requestUrl }: Answers): string {
  const second = requestUrl
    ? "# From Basic Information, Signing Secret.\nSLACK_SIGNING_SECRET="
    : "# Starts with xapp-. Make it under Basic Information, App-Level Tokens, with the scope connections:write.\nSLACK_APP_TOKEN=";
  return `# Secrets: keep this file out of version control. While the Slack lines are empty, you get the playground.

# Starts with xoxb-. From OAuth & Permissions, once the app is installed.
SLACK_BOT_TOKEN=
${second}

OPENAI_API_KEY=
# For another model, or another server that speaks OpenAI's API:
# OPENAI_MODEL=
# OPENAI_BASE_URL=

# Without this, Countersign runs a private Postgres under .countersign/.
# DATABASE_URL=postgres://user:password@host/countersign

# If your network has a proxy, or a certificate authority of its own:
# HTTPS_PROXY=http://proxy.example.com:3128
# NODE_EXTRA_CA_CERTS=tools/ca.pem
`;
}
