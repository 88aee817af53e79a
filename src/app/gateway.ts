import { currentPolicy } from "../actions/policies.js";
import type { Settings } from "../config/settings.js";
import type { GatewayServices } from "../gateway/gateway.js";
import type { OpenGateway } from "../gateway/http.js";
import { hiding } from "../tools/secrets.js";
import type { Routes } from "./server.js";
import type { OnStop } from "./stand-ins.js";

/**
 * The gateway's routes exist only while the policy has clients, and that can change without a restart. It is loaded
 * when first needed, so a process without clients has neither its libraries nor its connection.
 */
export async function offerGateway(
  services: GatewayServices,
  settings: Settings,
  onStop: OnStop,
): Promise<Routes["gateway"]> {
  const { mcpHoldMs, publicUrl } = settings;
  let opening: Promise<OpenGateway> | undefined;
  const open = (): Promise<OpenGateway> =>
    (opening ??= import("../gateway/http.js").then(({ openGateway }) =>
      openGateway(services, { mcpHoldMs, publicUrl, hide: hiding([...settings.secrets, ...settings.tools.secrets]) }),
    ));
  onStop(async () => (await opening)?.waiters.stop());
  if (settings.policy.clients) await open();
  return async () => ((await currentPolicy(services.database.db)).clients ? (await open()).listener : null);
}
