// Installs the programs that the tests need. It imports TypeScript, so load it through tsx.
import { spawnSync } from "node:child_process";
import { findProgram, usualFolders } from "../src/db/local/binaries.js";
import { askOnTerminal, findConda, installFromConda } from "../src/db/local/install.js";
import { condaPrefix, has } from "../test/support/programs.js";

/** conda-forge has no Chromium, PgBouncer or Squid. */
const PACKAGES = {
  postgres: { debian: "postgresql", conda: "postgresql" },
  redis: { debian: "redis-server", conda: "redis-server" },
  chromium: { debian: "chromium" },
  // Only slow suites need these. Debian's docker-compose is too old for the file.
  pgbouncer: { debian: "pgbouncer", isForFull: true },
  squid: { debian: "squid", isForFull: true },
  openssl: { debian: "openssl", conda: "openssl", isForFull: true },
  "docker-compose": { conda: "docker-compose", isForFull: true },
};

async function installFromDebian(names) {
  if (!findProgram("apt-get", usualFolders())) return;
  const hasTerminal = process.stdin.isTTY && !process.env.CI;
  if (hasTerminal && !(await askOnTerminal(`The tests need ${names.join(", ")}. Install with apt-get?`))) return;
  console.error(`Installing ${names.join(", ")} with apt-get.`);
  const sudo = process.getuid?.() === 0 ? [] : ["sudo", ...(hasTerminal ? [] : ["--non-interactive"])];
  const apt = (...args) => {
    const [program, ...rest] = [...sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", ...args];
    spawnSync(program, rest, { stdio: ["ignore", "ignore", "inherit"] });
  };
  apt("update");
  // One at a time, so that a package this system lacks does not hold back the others.
  for (const name of names) apt("-o", "DPkg::Lock::Timeout=300", "install", "-y", "--no-install-recommends", name);
}

/** Tries conda-forge first, which leaves the system as it is. Resolves to the programs that are still missing. */
export async function installPrograms(isFull, only = Object.keys(PACKAGES)) {
  const wanted = only.filter((program) => isFull || !PACKAGES[program].isForFull);
  const missing = () => wanted.filter((program) => !has(program));
  const conda = findConda(usualFolders());
  for (const program of missing()) {
    if (!conda || !PACKAGES[program].conda) continue;
    console.error(`Installing ${program} from conda-forge into ${condaPrefix(program)}.`);
    const failure = await installFromConda(conda, condaPrefix(program), PACKAGES[program].conda);
    if (failure) console.error(`That failed: ${failure}`);
  }
  const rest = missing().flatMap((program) => PACKAGES[program].debian ?? []);
  if (rest.length > 0) await installFromDebian(rest);
  return missing();
}
