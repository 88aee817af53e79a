import { afterEach, expect, test, vi } from "vitest";
import { openModel } from "../../src/model/client.js";
import type { ModelSettings } from "../../src/model/model.js";
import { modelSettings } from "../support/model.js";
import { APIS, setUp, stepRequest, verdict } from "./setup.js";

afterEach(() => vi.unstubAllEnvs());

const KEY = "sample-key-123";
const AZURE = "https://sample.openai.azure.com";

/** What would have left the machine. Nothing does. */
async function sent(changes: Partial<ModelSettings>) {
  let seen!: { url: string; headers: Headers; body: any };
  const settings = modelSettings({ url: "", apiKey: KEY }, { baseUrl: null, model: "m", ...changes });
  const model = openModel(settings, async (url, init) => {
    seen = { url: url as string, headers: new Headers(init?.headers), body: JSON.parse(init?.body as string) };
    const output = [{ type: "message", content: [{ type: "output_text", text: "Hi" }] }];
    return Response.json({ choices: [{ message: { content: "Hi" } }], output });
  });
  expect((await model.turn(stepRequest())).text).toBe("Hi");
  return seen;
}

test.each<[Partial<ModelSettings>, string]>([
  [{ provider: "openai", api: "responses" }, "https://api.openai.com/v1/responses"],
  [{ provider: "openai", api: "chat" }, "https://api.openai.com/v1/chat/completions"],
  [{ provider: "ark", api: "chat" }, "https://ark.cn-beijing.volces.com/api/v3/chat/completions"],
  [{ provider: "ark", api: "responses" }, "https://ark.cn-beijing.volces.com/api/v3/responses"],
  [{ baseUrl: "http://models.example/v1/" }, "http://models.example/v1/chat/completions"],
])("%j goes to %s with a bearer key", async (changes, expected) => {
  const { url, headers, body } = await sent(changes);
  expect([url, headers.get("authorization"), headers.get("api-key")]).toEqual([expected, `Bearer ${KEY}`, null]);
  expect(body.model).toBe("m");
});

test.each([
  ["chat", "", "V", "/openai/deployments/m/chat/completions?api-version=V"],
  ["responses", "/", "V", "/openai/responses?api-version=V"],
  ["responses", "/openai", "V", "/openai/responses?api-version=V"],
  ["responses", "", "2024-10-21", "/openai/v1/responses"],
  ["responses", "/openai/deployments/m/chat/completions?api-version=2025-01-01-preview", null, "/openai/v1/responses"],
  ["responses", "", null, "/openai/v1/responses"],
  ["chat", "/openai/v1/", "V", "/openai/v1/chat/completions"],
  [
    "chat",
    "/openai/deployments/m/chat/completions?api-version=W",
    null,
    "/openai/deployments/m/chat/completions?api-version=W",
  ],
] as const)("Azure %s at '%s' with version %s goes to %s", async (api, path, azureApiVersion, expected) => {
  const { url, headers } = await sent({ provider: "azure", api, baseUrl: AZURE + path, azureApiVersion });
  expect([url, headers.get("api-key")]).toEqual([AZURE + expected, KEY]);
  expect(headers.has("authorization")).toBe(expected.includes("/v1/"));
});

test("nothing comes from the environment", async () => {
  for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "leak");
  vi.stubEnv("OPENAI_BASE_URL", "https://leak.example");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-custom: leak");
  const { url, headers } = await sent({ provider: "openai" });
  expect(JSON.stringify([url, [...headers]])).not.toContain("leak");
});

test("only what is configured is sent, under each API's own name", async () => {
  const provider = "openai";
  const set = { provider, maxOutputTokens: 500, temperature: 0, reasoningEffort: "low" } as const;
  expect(Object.keys((await sent({ provider })).body)).toEqual(["model", "messages", "tools"]);
  expect((await sent(set)).body).toMatchObject({
    max_completion_tokens: 500,
    temperature: 0,
    reasoning_effort: "low",
    tools: [{ function: { name: "lookup", strict: false } }],
  });
  expect((await sent({ ...set, maxTokensField: "max_tokens" })).body.max_tokens).toBe(500);
  expect((await sent({ ...set, api: "responses" })).body).toMatchObject({
    store: false,
    include: ["reasoning.encrypted_content"],
    max_output_tokens: 500,
    temperature: 0,
    reasoning: { effort: "low" },
    tools: [{ name: "lookup", strict: false }],
  });
});

test.each(APIS)("the stand-in takes Azure's %s route", async (api) => {
  const { settings, last } = await setUp({}, { json: { ok: true } });
  const baseUrl = new URL(settings.baseUrl!).origin;
  await openModel({ ...settings, provider: "azure", api, baseUrl, azureApiVersion: "V" }).structured(verdict);
  expect(last()).toMatchObject({ api, headers: { "api-key": settings.apiKey } });
});

test.each<[Partial<ModelSettings>, RegExp]>([
  [{ baseUrl: null }, /OPENAI_BASE_URL/],
  [{ provider: "azure", baseUrl: null }, /OPENAI_BASE_URL/],
  [{ baseUrl: "models.example:8000" }, /OPENAI_BASE_URL/],
  [{ apiKey: "two\nlines" }, /API key/],
])("%j is refused at once, and never falls back on OpenAI", (changes, message) => {
  expect(() => openModel(modelSettings({ url: "http://models.example", apiKey: KEY }, changes))).toThrow(message);
});
