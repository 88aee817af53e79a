import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { openPool } from "../../src/db/connection.js";
import { newMigratedDatabase } from "../support/postgres.js";

test("a statement that has not left yet fails when the server hangs up without a word", async () => {
  const url = new URL(await newMigratedDatabase());
  const { hostname, port } = url;
  const sockets: Socket[] = [];
  const relay = createServer((near) => {
    const far = connect(Number(port), hostname);
    for (const socket of [near, far]) socket.on("error", () => {});
    near
      .on("close", () => far.destroy())
      .pipe(far)
      .pipe(near);
    sockets.push(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  url.port = String((relay.address() as AddressInfo).port);
  const pool = openPool(url.href, {}, { pipeline: true });
  onTestFinished(() => pool.end().then(() => void relay.close()));

  const client = await pool.connect();
  await nextTurn();
  sockets[0]!.destroy();
  // The hang-up is heard later in this turn of the event loop, while the statement waits for others to join it.
  await expect(client.query("select $1::int", [1])).rejects.toThrow(/terminated|ECONNRESET|EPIPE/);
  client.release(true);
});
