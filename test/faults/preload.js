// Loaded with --import into the built program, to report its named points and to signal it at one of them.
import { subscribe } from "node:diagnostics_channel";
import { writeSync } from "node:fs";

// This budget spares the real Slack. Here it would only keep finished cards waiting for minutes.
const { PROGRESS_BUDGET } = await import(new URL("dist/slack/services.js", import.meta.url).href);
PROGRESS_BUDGET.perMinute = 1e9;

let trap = JSON.parse(process.env.TEST_TRAP ?? "null");

// Written at once and unbuffered, as there may be no next tick.
const report = (line) => writeSync(1, `${line}\n`);

subscribe("countersign.point", ({ name, detail }) => {
  const point = `${name} ${detail}`;
  if (trap?.record) report(`point ${point}`);
  if (!trap?.at || !`${point} `.startsWith(`${trap.at} `) || --trap.nth > 0) return;
  const { signal } = trap;
  trap = null;
  report(`trapped ${signal}`);
  process.kill(process.pid, signal);
});

process.on("message", (next) => {
  trap = next.trap;
  process.send("set");
});
// However the test ends, it leaves nothing running.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
if (!process.connected) process.kill(process.pid, "SIGKILL");
process.channel?.unref();
