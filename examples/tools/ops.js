// Sample tools for an incident. Restarts and access are only stored on this machine.
import { defineTool } from "countersign";
import { z } from "zod";
import { createOnce } from "./store.js";

const name = z.string().min(1).max(100);

export const restart = defineTool({
  name: "ops_restart",
  description: "Sample operations: restarts a service on one host.",
  input: z.object({ service: name, host: name }),
  idempotent: true,
  run: (args, { idempotencyKey }) =>
    createOnce("ops/restarts", idempotencyKey, (id) => ({ restart: `R-${id}`, ...args })),
});

export const giveAccess = defineTool({
  name: "ops_give_access",
  description: "Sample operations: lets the requester read a service's logs for some days.",
  input: z.object({ service: name, days: z.int().min(1).max(30) }),
  idempotent: true,
  run: (args, { idempotencyKey, requester }) =>
    createOnce("ops/access", idempotencyKey, (id) => ({ access: `A-${id}`, ...args, requester })),
});
