import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import type { Program } from "./program.js";

/** One address for clients, as a company's load balancer gives. It sends connections to the live processes in turn. */
export async function startBalancer(programs: Program[]) {
  let turn = 0;
  const server = createServer((socket) => {
    const live = programs.filter(({ isAlive, url, isWorker }) => isAlive && url && !isWorker);
    const program = live[turn++ % live.length];
    if (!program) return void socket.destroy();
    pipeline(socket, connect(Number(new URL(program.url).port), "127.0.0.1"), socket, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => void server.close() };
}
