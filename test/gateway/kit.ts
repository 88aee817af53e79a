// The whole app with two clients. Ines owns deploy-bot, and Omar, who is an approver, owns other-bot.
import { Countersign } from "../../src/client.js";
import { startTeam, type TeamOptions } from "../support/team.js";

export const TOKEN = "sample-token-of-deploy-bot-0123456789";
export const OTHER_TOKEN = "sample-token-of-other-bot-0123456789";

export const CLIENTS = {
  "deploy-bot": { token: TOKEN, owner: "ines@example.com", tools: ["*"] },
  "other-bot": { token: OTHER_TOKEN, owner: "U0OMAR", tools: ["refund", "get_order", "undeclared"] },
};
export const CONFIG = {
  code: false,
  clients: CLIENTS,
  externalTools: {
    deploy: { description: "Deploys.", input: { properties: { service: { type: "string" } }, required: ["service"] } },
    exec: { description: "Runs a command." },
    Bash: { description: "Runs a shell command." },
  },
  rules: [{ tool: ["deploy", "refund", "exec", "Bash"], tier: "high", need: { approvers: 1 } }],
};

export async function startGateway({ config, ...options }: TeamOptions = {}) {
  const team = await startTeam({ ...options, config: { ...CONFIG, ...config } });

  async function send(path: string, body?: object | string, headers: Record<string, string> = {}) {
    const response = await fetch(`${team.app().url}${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text.startsWith("{") ? JSON.parse(text) : text };
  }
  return {
    ...team,
    send,
    bot: new Countersign({ url: team.app().url, token: TOKEN }),
    /** Wen gives the one signature that the card with these words needs. */
    signs: async (...words: string[]) => team.wen.click(await team.teamCard("Approve", ...words), "Approve"),
  };
}
