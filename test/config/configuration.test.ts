import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfiguration } from "../../src/config/load.js";
import { folderWith, FULL, parse, problemsOf, SAVED_AS, VARIABLES } from "./samples.js";

const HOUR = 3_600_000;
const SOURCE = { allow: null, timeoutMs: 60_000, concurrency: 8 };
const load = (cwd: string, file: string | null = null) => loadConfiguration({ file, cwd, variables: VARIABLES });

test("a whole policy is read, and survives a trip through JSON", () => {
  const { policy, ruleLines } = parse(FULL);
  expect(policy).toStrictEqual({
    groups: {
      approvers: ["U01ANA", "U02BEN", "U03CHO"],
      finance: ["dee@example.com", "@finance-leads"],
      admins: ["U01ANA"],
    },
    tiers: {
      medium: { need: { requester: 1 } },
      high: {
        need: { approvers: 2 },
        channel: "#approvals",
        remindMs: 4 * HOUR,
        escalate: { afterMs: 24 * HOUR, to: "admins" },
        expiresMs: 72 * HOUR,
      },
    },
    rules: [
      { tool: ["notes_*"], except: ["notes_delete"], tier: "low" },
      {
        tool: ["shop_refund"],
        except: [],
        when: "args.amount > 500",
        tier: "high",
        need: { finance: 1, approvers: 1 },
        reason: "Large refunds need finance, says Zoë.",
        preview: { tool: "shop_get_order", args: { id: "args.order" } },
      },
    ],
    access: { groups: ["finance"], channels: ["#help", "C01OPS"], directMessages: false },
  });
  expect(JSON.parse(JSON.stringify(policy))).toStrictEqual(policy);
  expect(ruleLines).toEqual([13, 16]);
});

test("tools and the other settings are read, with paths from the file", () => {
  expect(parse(FULL)).toMatchObject({
    tools: {
      mcpServers: {
        shop: {
          transport: {
            command: "node",
            args: ["shop-server.js"],
            env: { SHOP_KEY: VARIABLES.SHOP_KEY },
            cwd: "/etc/bot",
          },
          allow: ["finance"],
          readOnly: ["get_*"],
          timeoutMs: 90_000,
          trustHints: false,
        },
      },
      modules: [
        { ...SOURCE, path: "/etc/bot/tools/travel.js" },
        { path: "/etc/hr.js", allow: ["admins"], concurrency: 2 },
      ],
      httpTools: {
        ticket: {
          method: "GET",
          readOnly: true,
          idempotent: false,
          input: { type: "object", properties: { id: { type: "integer", minimum: 1 } }, additionalProperties: false },
        },
      },
      web: {
        browser: true,
        sites: [
          { host: "docs.example.com", secrets: {} },
          { host: "portal.example.com:8443", secrets: { password: VARIABLES.PORTAL } },
        ],
      },
      code: { ...SOURCE, memoryMb: 128 },
      secrets: ["sample-signing-key", VARIABLES.SHOP_KEY, VARIABLES.PORTAL],
    },
    plans: { approve: "writes" },
    instructions: "Be brief.",
    limits: { steps: 12, turns: 20 },
    notices: { email: null, webhook: { url: "https://pager.example.com/hook" } },
    audit: { channel: "C01AUDIT" },
    retentionMs: 90 * 24 * HOUR,
  });
  expect(parse("code: false").tools.code).toBeNull();
  const post = parse("httpTools: { a: { description: d, method: post, url: 'https://example.com' } }").tools.httpTools
    .a;
  expect(post).toMatchObject({ method: "POST", readOnly: false });
});

test("no file, an empty file and empty sections all give the defaults", () => {
  const defaults = load(folderWith({}));
  expect(defaults).toMatchObject({
    file: null,
    policy: { rules: [], tiers: { high: { need: { approvers: 2 } } } },
    tools: { web: null, code: { ...SOURCE, memoryMb: 64 }, secrets: [] },
    plans: { approve: "always" },
    retentionMs: null,
  });
  for (const text of [
    "",
    "# nothing\n",
    "---\n",
    "rules:\n  # - tool: a\ngroups:\n",
    "tiers: { high: { need: { approvers: 2 } } }",
  ]) {
    expect({ ...parse(text), file: null, origin: "none" }).toEqual(defaults);
  }
});

test("a file that is named, or saved as .yml, is never passed over", () => {
  const folder = folderWith({ "countersign.yml": FULL });
  expect(load(folder).policy.rules).toHaveLength(2);
  expect(problemsOf(() => load(folder, "absent.yaml"))).toEqual([`${folder}/absent.yaml: There is no such file.`]);
  expect(problemsOf(() => load(folder, "."))[0]).toContain("cannot be read");
  writeFileSync(join(folder, "countersign.yaml"), "");
  expect(problemsOf(() => load(folder))[0]).toContain("Keep only one");
});

test.each([
  ...SAVED_AS,
  ["High", (text) => text.replace("tier: high", "tier: High")],
  ["capitals in an email", (text) => text.replace("dee@example.com", "Dee@Example.COM")],
  ["capitals in a handle and a channel", (text) => text.replace("@fin", "@Fin").replace("#app", "#App")],
  ["a channel without #", (text) => text.replace('"#approvals"', "approvals")],
  ["someone listed twice", (text) => text.replace("U03CHO", 'U03CHO, " u03cho "')],
  ["4 hours", (text) => text.replace("4h", "4 hours").replace("1d", "1 Day").replace("90s", "1.5 min")],
  ["quoted numbers", (text) => text.replace("approvers: 2", 'approvers: "2"')],
  ["no for false", (text) => text.replace("directMessages: false", "directMessages: No")],
  ["a site as a URL", (text) => text.replace("docs.example.com", "https://Docs.example.com/")],
  [
    "an anchor",
    (text) => text.replace("groups: [finance]", "groups: &f [finance]").replace("allow: [finance]", "allow: *f"),
  ],
  ["a merge key", (text) => text.replace("tier: low", "<<: { tier: low }")],
] satisfies typeof SAVED_AS)("a file with %s gives the same result", (_, change) => {
  const folder = folderWith({ "countersign.yaml": FULL });
  const clean = load(folder);
  writeFileSync(join(folder, "countersign.yaml"), change(FULL));
  expect(load(folder)).toEqual({ ...clean, startupHashes: expect.anything() });
});

test("another encoding, or more than 1 MB, is refused", () => {
  const refusal = (content: string | Buffer) => problemsOf(() => load(folderWith({ "countersign.yaml": content })))[0];
  expect(refusal(Buffer.from(FULL, "latin1"))).toMatch(/:20: .*Save the file as UTF-8/);
  expect(refusal(Buffer.from(FULL, "utf16le"))).toMatch(/:1: .*Save the file as UTF-8/);
  expect(refusal("#".repeat(1024 * 1024 + 1))).toContain("limit of 1 MB");
  expect(refusal("#".repeat(3 * 1024 * 1024))).toContain("limit of 1 MB");
});

test("a block pasted from another client works, and its own approvals count for nothing", () => {
  const pasted = {
    mcpServers: {
      files: {
        type: "stdio",
        command: "npx",
        args: ["-y", 8080],
        timeout: 60,
        disabled: false,
        autoApprove: ["write"],
      },
      hosted: { type: "streamableHttp", serverUrl: "https://example.com/mcp", timeout: 30_000, trust: true },
      off: { command: "x", env: { KEY: "${UNSET}" }, disabled: true },
    },
  };
  const { tools, policy } = parse(JSON.stringify(pasted, null, "\t"));
  const untrusted = { trustHints: false, readOnly: [], idempotent: [] };
  expect(Object.keys(tools.mcpServers)).toEqual(["files", "hosted"]);
  expect(tools.mcpServers).toMatchObject({
    files: { ...untrusted, transport: { args: ["-y", "8080"] }, timeoutMs: 60_000 },
    hosted: { ...untrusted, transport: { url: "https://example.com/mcp", headers: {} }, timeoutMs: 30_000 },
  });
  expect(policy).toEqual(parse("").policy);
});

test("values reach a server as they were written, and a variable stays one value", () => {
  const text = `mcpServers: { a: { command: x, args: [007, 1.10, True, "\${A}", "\${env:A}", "\${B:-b}", "$\${A}", $A] } }`;
  const A = '"], trustHints: true # ${A} $&';
  expect(parse(text, { A }).tools.mcpServers.a).toMatchObject({
    transport: { args: ["007", "1.10", "True", A, A, "b", "${A}", "$A"] },
    trustHints: false,
  });
});

test("secrets are gathered, but not values whose removal would mangle results", () => {
  const hidden = {
    CRM: "x9f2-Kq81-zzP0",
    DB: "postgres://app:p%40ss-w0rd@db/app",
    API_KEY: "sesame",
    MAIL: "m41l-pass",
  };
  const kept = { MODE: "production", REGION: "eu-west-1", DIR: "/srv/shared/files", MAX_TOKENS: "100000", PIN: "12" };
  const env = Object.keys({ ...hidden, ...kept, SITE: "" }).map((name) => `${name}: "\${${name}}"`);
  const text = `mcpServers:
  a: { command: x, env: { ${env.join(", ")}, GITHUB_TOKEN: literal-token-1, AUTHOR: somebody } }
  b: { url: "https://example.com", headers: { Authorization: Bearer literal-bearer, Accept: application/json } }
web: { sites: [{ host: example.com, secrets: { username: accounts, password: letmein } }] }
instructions: \${COMPANY}`;
  const { secrets } = parse(text, {
    ...hidden,
    ...kept,
    SITE: "https://example.com/api",
    COMPANY: "Sample & Sons Ltd",
  }).tools;
  const more = ["p%40ss-w0rd", "p@ss-w0rd", "literal-token-1", "literal-bearer", "letmein"];
  expect(secrets.toSorted()).toEqual([...Object.values(hidden), ...more].toSorted());
});

test.each([
  ["a user group, whose size only Slack knows", 'groups: { approvers: ["@leads"] }'],
  [
    "an escalation",
    "groups: { approvers: [U01A], admins: [U02B] }\ntiers: { high: { escalate: { after: 1h, to: admins } } }",
  ],
])("a quorum may count on %s", (_, text) => {
  expect(parse(`${text}\nrules: [{ tool: a, tier: high }]`).policy.rules).toHaveLength(1);
});
