// Loaded first into each measured process. It counts SQL statements and the bytes of their answers, and reports them
// with CPU time and memory.
import { createRequire } from "node:module";

let statements = 0;
const sockets = new Set();

// Countersign has one copy of the driver, the peers another, and a released build a third.
for (const from of [new URL("../package.json", import.meta.url), import.meta.url, process.argv[1]]) {
  const { Client } = createRequire(from)("pg");
  const { query, connect } = Client.prototype;
  if (query.isCounted) continue;
  Client.prototype.query = Object.assign(
    function (...args) {
      statements++;
      return query.apply(this, args);
    },
    { isCounted: true },
  );
  Client.prototype.connect = function (...args) {
    sockets.add(this.connection.stream);
    return connect.apply(this, args);
  };
}

process.on("message", ({ id, ask, collect }) => {
  if (ask !== "usage") return;
  if (collect) globalThis.gc();
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  const bytesRead = [...sockets].reduce((sum, socket) => sum + socket.bytesRead, 0);
  process.send({
    id,
    answer: { statements, bytesRead, cpuMs: (user + system) / 1000, rssMb: rss / 1e6, heapMb: heapUsed / 1e6 },
  });
});
process.on("disconnect", () => process.exit());
