// A program that asks through the gateway, with the published client library, and tries again as a patient one would.
import { setTimeout as delay } from "node:timers/promises";
import { UNENDED } from "../../src/actions/action.js";
import { type Action, Countersign, GatewayError, NotClaimed } from "../../src/client.js";
import { CLIENT, type Site } from "./site.js";
import type { Wanted } from "./stories.js";

/** Resolves once the call has ended. `onAsked` hears of the action as soon as the gateway has acknowledged it. */
export async function playClient(site: Site, { tool, args }: Wanted, onAsked: (id: string) => void): Promise<void> {
  const client = new Countersign({ url: site.gatewayUrl, token: CLIENT.token });
  const options = { key: args.order, task: `Handle order ${args.order}.`, external: tool === "deploy" };

  async function insist<T>(request: () => Promise<T>): Promise<T> {
    for (; ; await delay(500)) {
      try {
        return await request();
      } catch (error) {
        const mayPass = error instanceof GatewayError && ([0, 424, 429].includes(error.status) || error.status >= 500);
        if (!mayPass || site.isClosed()) throw error;
      }
    }
  }

  async function deploy(): Promise<void> {
    const { id, args: approved } = await insist(() => client.obtain(tool, args, options));
    site.addToLedger({ tool, args: approved as Wanted["args"], key: id, at: Date.now() });
    await insist(() => client.report(id, { ok: true, text: "Deployed." }));
  }

  let action: Action = await insist(() => client.ask(tool, args, options));
  onAsked(action.id);
  // A claim whose answer was lost cannot be made again. Its owner is then asked what happened.
  if (options.external) await deploy().catch((error: unknown) => error instanceof NotClaimed || Promise.reject(error));
  for (; UNENDED.includes(action.status); await delay(action.status === "unknown" ? 500 : 0))
    action = await insist(() => client.get(action.id, { wait: 50 }));
}
