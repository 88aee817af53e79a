// The Compose recipe without a Docker engine. The Dockerfile's own steps run in a folder that stands for the image's
// root, and the program then runs from there as a user who is not root.
import { execFile, spawn } from "node:child_process";
import { appendFileSync, chmodSync, cpSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { accountFor } from "../../src/db/local/account.js";
import { freePort } from "../../src/db/local/port.js";
import { call, FINAL, startModel, step } from "../support/model.js";
import { newDatabase } from "../support/postgres.js";
import { end, has, need, printed, serverFolder } from "../support/programs.js";
import { startSlack } from "../support/slack.js";

const [, building = "", running = ""] = readFileSync("Dockerfile", "utf8")
  .replaceAll("\\\n", "")
  .split(/^FROM .*/m);
const account = accountFor(null);
// npm hands its own settings to the scripts that it runs, and they would point the install at the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/i.test(name)),
);
const run = (cwd: string, program: string, ...args: string[]) => promisify(execFile)(program, args, { cwd, env });

let scratch: ReturnType<typeof serverFolder>;
const inScratch = (...path: string[]) => join(scratch.folder, ...path);
const inImage = (path: string) => inScratch("image", path);

async function runBuildStage(folder: string) {
  for (const [, instruction, rest = ""] of building.matchAll(/^(COPY|RUN) (.*)/gm)) {
    if (instruction === "RUN") await run(folder, "sh", "-c", rest);
    else {
      const sources = rest.split(" ");
      const target = sources.pop()!;
      for (const source of sources)
        cpSync(source, join(folder, target, target.endsWith("/") ? basename(source) : ""), { recursive: true });
    }
  }
}

beforeAll(async () => {
  scratch = serverFolder("image", "none");
  chmodSync(scratch.folder, 0o755);
  const checkout = inScratch("checkout");
  for (const folder of [checkout, inScratch("host"), inImage("opt"), inImage("usr/local/bin")])
    mkdirSync(folder, { recursive: true });
  await runBuildStage(checkout);

  // `init` runs in a checkout whose path is then gone, as the host's paths are in a container.
  const approvers = ["--approvers", "omar@example.com,wen@example.com"];
  await run(checkout, process.execPath, "dist/cli/main.js", "init", "--yes", ...approvers);
  for (const name of ["countersign.yaml", "tools", ".env"]) renameSync(join(checkout, name), inScratch("host", name));
  renameSync(checkout, inImage("opt/countersign"));

  const owner = account ?? { uid: process.getuid!(), gid: process.getgid!() };
  const layout = /^RUN (mkdir .*)/m.exec(running)![1]!;
  await run("/", "sh", "-c", layout.replaceAll(" /", ` ${inImage("/")}`).replace("node:node", `${owner.uid}`));
  for (const name of ["countersign.yaml", "tools"])
    cpSync(inScratch("host", name), inImage(`config/${name}`), { recursive: true });
  symlinkSync(process.execPath, inImage("usr/local/bin/node"));
}, 400_000);
afterAll(() => scratch.remove());

test("what init wrote in a checkout runs a signed call in the image", async () => {
  const [slack, model, port] = await Promise.all([startSlack({ ackMs: 20_000 }), startModel(), freePort()]);
  onTestFinished(async () => {
    await Promise.all([slack.close(), model.close()]);
  });
  const variables = {
    ...slack.env,
    ...model.env,
    PATH: inImage("usr/local/bin"),
    NODE_ENV: "production",
    PORT: String(port),
    COUNTERSIGN_DATA: inImage("data"),
    DATABASE_URL: await newDatabase(),
  };
  const inContainer = { ...account, cwd: inImage("config"), env: variables };
  const bot = spawn("countersign", ["start"], inContainer);
  onTestFinished(() => end(bot, "SIGTERM"));
  await printed(bot, "is ready");
  const [program, ...args] = z.array(z.string()).parse(JSON.parse(/^HEALTHCHECK.* CMD (.*)/m.exec(running)![1]!));
  await promisify(execFile)(program!, args, inContainer);

  model.script("Note it", [step("Add the note", [call("notes_add", { text: "Ship on Friday", important: true })])]);
  const mention = slack.ines.mention("Note it");
  await slack.ines.click(await slack.card(mention, "Approve & Run"), "Approve & Run");
  const card = await slack.card("#approvals", "Ship on Friday");
  await slack.omar.click(card, "Approve");
  await slack.updated(card, "1 of 2 signed");
  await slack.wen.click(card, "Approve");
  await slack.card(mention, FINAL);
  expect(readFileSync(inImage("data/notes.txt"), "utf8")).toBe("Important: Ship on Friday\n");
});

test.skipIf(!has("docker-compose"))("Compose names a missing setting, and then takes the file", async () => {
  cpSync("docker-compose.yml", inScratch("host/docker-compose.yml"));
  const config = () => promisify(execFile)(need("docker-compose"), ["config"], { cwd: inScratch("host"), env: {} });
  await expect(config()).rejects.toThrow(/Set it in \.env/);
  appendFileSync(inScratch("host/.env"), "SLACK_BOT_TOKEN=xoxb-sample\nPOSTGRES_PASSWORD=sample\n");
  const { stdout, stderr } = await config();
  expect(stdout).toContain("postgres://countersign:sample@postgres/countersign");
  expect(stderr).toBe("");
});
