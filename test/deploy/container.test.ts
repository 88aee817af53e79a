import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";

const dockerfile = readFileSync("Dockerfile", "utf8");
const { services } = parse(readFileSync("docker-compose.yml", "utf8"), { merge: true });

test("the image copies all that the package ships, and the build context holds exactly that", () => {
  const copied = [...dockerfile.matchAll(/^COPY (?!--from)(.+) \S+$/gm)].flatMap((match) => match[1]!.split(" "));
  const allowed = readFileSync(".dockerignore", "utf8").match(/(?<=^!).+/gm)!;
  const shipped: string[] = JSON.parse(readFileSync("package.json", "utf8")).files;
  expect(copied.filter((path) => !existsSync(path))).toEqual([]);
  expect(allowed.sort()).toEqual(copied.sort());
  expect(shipped.filter((path) => !copied.includes(path) && !/^(!|dist|docs)/.test(path))).toEqual([]);
});

test("the health checks pass only while /readyz answers 200", async () => {
  let status = 200;
  const server = createServer((request, response) =>
    response.writeHead(request.url === "/readyz" ? status : 404).end(),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const PORT = String((server.address() as AddressInfo).port);
  const checks: string[][] = [
    JSON.parse(/^HEALTHCHECK.*\n\s*CMD (.*)/m.exec(dockerfile)![1]!),
    ...[services.bot, services.worker].map((service) => service.healthcheck.test.slice(1)),
  ];
  const exitOf = async ([program, ...args]: string[]) =>
    (await once(execFile(program!, args, { env: { ...process.env, PORT } }), "exit"))[0];

  expect(await Promise.all(checks.map(exitOf))).toEqual([0, 0, 0]);
  status = 503;
  expect(await Promise.all(checks.map(exitOf))).toEqual([1, 1, 1]);
});

test("only the bot publishes a port, on loopback, so workers scale and the stores stay private", () => {
  const published = Object.keys(services).filter((name) => services[name].ports);
  expect(published).toEqual(["bot"]);
  expect(services.bot.ports).toEqual([expect.stringMatching(/^127\.0\.0\.1:/)]);
});

test("every log is rotated, and the bot and its workers have a name for the host", () => {
  for (const service of Object.values<any>(services)) expect(service.logging.options).toHaveProperty("max-size");
  for (const name of ["bot", "worker"])
    expect(services[name].extra_hosts).toEqual(["host.docker.internal:host-gateway"]);
});
