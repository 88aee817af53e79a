// Real programs and certificates for the tests of outside services. Everything listens on loopback.
import { execFileSync, spawn } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Finding } from "../../src/cli/doctor/finding.js";
import { accountFor, handOver, runningAs } from "../../src/db/local/account.js";
import type { TestSite } from "../faults/kit.js";
import { end, need, printed, serverFolder } from "../support/programs.js";

/** A private authority, and its certificate for these names and 127.0.0.1. Each value is a file. */
export function certificates(...names: string[]) {
  const { folder, remove } = serverFolder("certificates", "none");
  onTestFinished(remove);
  const files = { ca: join(folder, "ca.pem"), cert: join(folder, "cert.pem"), key: join(folder, "key.pem") };
  const issue = (...args: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
    execFileSync(need("openssl"), ["req", "-x509", "-days", "2", ...key, ...args], { cwd: folder, stdio: "pipe" });
  };
  issue("-subj", "/CN=Sample CA", "-keyout", "ca.key", "-out", files.ca);
  const covers = ["IP:127.0.0.1", ...names.map((name) => `DNS:${name}`)].join();
  const extensions = ["-addext", `subjectAltName=${covers}`, "-addext", "basicConstraints=CA:FALSE"];
  issue(
    "-subj",
    "/CN=localhost",
    "-CA",
    files.ca,
    "-CAkey",
    "ca.key",
    ...extensions,
    "-keyout",
    files.key,
    "-out",
    files.cert,
  );
  chmodSync(folder, 0o755);
  handOver(files.key, accountFor(null));
  return files;
}

/** Runs a server that refuses to be root, in a folder with these files, until the test ends. */
export async function runServer(
  program: "pgbouncer" | "squid",
  files: (folder: string) => Record<string, string>,
  args: string[],
  readyLine: string,
) {
  const { folder, remove } = serverFolder(program, "pid");
  const account = accountFor(null);
  handOver(folder, account);
  for (const [name, text] of Object.entries(files(folder))) writeFileSync(join(folder, name), text);
  const server = spawn(need(program), args, { ...runningAs(account), cwd: folder });
  onTestFinished(() => end(server, "SIGTERM").then(remove));
  await printed(server, readyLine);
  return folder;
}

/** What `doctor` says under one check. */
export async function doctorOn(site: TestSite, check: string, env: Record<string, string> = {}) {
  const { checks } = JSON.parse((await site.command(["doctor", "--json"], env)).out) as { checks: Finding[] };
  return checks.filter((each) => each.check === check).map(({ status, message }) => `${status}: ${message}`);
}
