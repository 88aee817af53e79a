// Loaded first into each measured process. It counts SQL statements, and reports them with CPU time and memory.
import { createRequire } from "node:module";

let statements = 0;

// Countersign has one copy of the driver, and the peers another.
for (const from of ["../package.json", "./package.json"]) {
  const { Client } = createRequire(new URL(from, import.meta.url))("pg");
  const { query } = Client.prototype;
  if (query.isCounted) continue;
  Client.prototype.query = Object.assign(
    function (...args) {
      statements++;
      return query.apply(this, args);
    },
    { isCounted: true },
  );
}

process.on("message", ({ id, ask, collect }) => {
  if (ask !== "usage") return;
  if (collect) globalThis.gc();
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  process.send({
    id,
    answer: { statements, cpuMs: (user + system) / 1000, rssMb: rss / 1e6, heapMb: heapUsed / 1e6 },
  });
});
process.on("disconnect", () => process.exit());
