// Other providers' rules and errors, in the shapes and words that their source or their users' reports show.
import { expect, test } from "vitest";
import { planSchema, replySchema, reviewSchema } from "../../src/agent/schemas.js";
import { loadEnvironment } from "../../src/config/load.js";
import { openModel } from "../../src/model/client.js";
import type { FunctionSpec, ModelSettings, PastTurn } from "../../src/model/model.js";
import { modelSettings } from "../support/model.js";
import { folder } from "../tools/toolbox-kit.js";
import { image, stepRequest, text, verdict } from "./setup.js";

const CALL = { id: "abc123def", type: "function", function: { name: "lookup", arguments: '{"id":"1"}' } };
const BLANK_CALL = { ...CALL, function: { name: "lookup", arguments: "" } };

const says = (message: object, finish_reason: string | null = "stop", more = {}) =>
  Response.json({ choices: [{ message, finish_reason, ...more }], usage: { prompt_tokens: 9, completion_tokens: 1 } });
const refuses = (status: number, body: unknown) => Response.json(body, { status });
const gemini = (code: number, message: string, details: object[] = []) => [{ error: { code, message, details } }];
const anthropic = (message: string, type = "invalid_request_error") => ({ type: "error", error: { type, message } });
const openRouter = (code: number, raw: unknown) => ({
  error: { code, message: "Provider returned error", metadata: { raw, provider_name: "Sample" } },
});

/** A provider that gives what its rule returns, and otherwise makes a call. Nothing leaves the process. */
function provider(
  rule: (body: any, nth: number) => Response | false | undefined,
  changes: Partial<ModelSettings> = {},
) {
  const bodies: any[] = [];
  const settings = modelSettings({ url: "http://model.test/v1", apiKey: "sample-key" }, changes);
  const model = openModel(settings, async (_, init) => {
    const body = JSON.parse(init?.body as string);
    return rule(body, bodies.push(body)) || says({ content: null, tool_calls: [CALL] }, "tool_calls");
  });
  async function historyOf(...results: PastTurn["results"]) {
    const { raw } = await openModel(settings, async () => says({ tool_calls: [CALL] })).turn(stepRequest());
    return results.map((result) => ({ raw, results: [result] }));
  }
  return { model, bodies, historyOf };
}

const RETRY_INFO = { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "34s" };
const QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const EXTRA = { type: "extra_forbidden", loc: ["body", "seed"], msg: "Extra inputs are not permitted" };

test.each<[string, number, unknown, boolean, RegExp, number?]>([
  ["Gemini's rate limit", 429, gemini(429, QUOTA, [{ violations: [] }, RETRY_INFO]), true, /limiting.*quota/, 34_000],
  ["Gemini's overload", 503, gemini(503, "The model is overloaded."), true, /503: The model is overloaded/],
  ["Gemini's wrong key", 400, gemini(400, "API key not valid. Please pass a valid API key."), false, /OPENAI_API_KEY/],
  ["Gemini's other errors", 400, gemini(400, "User location is not supported."), false, /\(User location/],
  ["Anthropic's overload", 529, anthropic("Overloaded", "overloaded_error"), true, /529: Overloaded/],
  ["Anthropic's empty account", 400, anthropic("Your credit balance is too low."), false, /credit is used up/],
  ["Mistral's 422", 422, { object: "error", message: { detail: [EXTRA] } }, false, /seed.*Extra inputs/],
  ["a bare detail", 401, { detail: "Unauthorized" }, false, /OPENAI_API_KEY/],
  ["OpenRouter's cause", 400, openRouter(400, JSON.stringify(anthropic("top_k is odd"))), false, /error: top_k is odd/],
  ["OpenRouter's limit", 200, openRouter(429, JSON.stringify(gemini(429, "Wait", [RETRY_INFO]))), true, /Wait/, 34_000],
  ["Groq's limit", 429, { error: { message: "Please try again in 2.5s." } }, true, /limiting/, 2500],
  ["Groq's lack of capacity", 498, { error: { message: "Capacity exceeded" } }, true, /Capacity/],
  ["a template's refusal", 500, { error: { message: "…\nError: Jinja Exception: No tools!" } }, false, /No tools!/],
])("%s is told in its own words", async (_, status, body, retryable, message, retryAfterMs) => {
  const { model, bodies } = provider(() => refuses(status, body));
  await expect(model.turn(stepRequest())).rejects.toMatchObject({
    retryable,
    message: expect.stringMatching(message),
    retryAfterMs: retryAfterMs ?? null,
  });
  expect(bodies).toHaveLength(1);
});

test.each<[string, object?]>([
  ["error"],
  ["insufficient_system_resource"],
  ["aborted"],
  ["stop", { error: { code: 502, message: "Upstream closed" } }],
])("output that ends in %s is a passing failure, and its call is not made", async (finish, more = {}) => {
  const { model } = provider(() => says({ content: "I will", tool_calls: [BLANK_CALL] }, finish, more));
  await expect(model.turn(stepRequest())).rejects.toMatchObject({ name: "ModelError", retryable: true });
});

test.each([
  { status: "cancelled", output: [] },
  { status: "completed", output: [{ type: "function_call", name: "lookup", arguments: "", status: "incomplete" }] },
])("so is %j from Responses", async (answer) => {
  const { model } = provider(() => Response.json(answer), { api: "responses" });
  await expect(model.turn(stepRequest())).rejects.toMatchObject({
    retryable: true,
    message: expect.stringContaining("broke off"),
  });
});

test.each<[string, () => Response]>([
  ["model_length", () => says({ tool_calls: [BLANK_CALL] }, "model_length")],
  ["blank arguments and no reason", () => says({ tool_calls: [BLANK_CALL] }, null)],
  ["MALFORMED_FUNCTION_CALL", () => says({}, "function_call_filter: MALFORMED_FUNCTION_CALL")],
  [
    "tool_use_failed",
    () => refuses(400, { error: { code: "tool_use_failed", message: "Failed to call a function." } }),
  ],
])("after %s the model is asked once more", async (_, bad) => {
  const { model, bodies } = provider((_body, nth) => nth !== 2 && bad());
  expect((await model.turn(stepRequest())).calls).toEqual([CALL.function]);
  expect(bodies[1].messages.at(-1).content).toMatch(/was discarded.*\nThe title$/s);
  await expect(model.turn(stepRequest())).rejects.toMatchObject({ retryable: false });
  expect(bodies).toHaveLength(4);
});

test("a finished call with blank arguments has none", async () => {
  const { model } = provider(() => says({ tool_calls: [BLANK_CALL] }, "tool_calls"));
  expect((await model.turn(stepRequest())).calls).toEqual([{ name: "lookup", arguments: "{}" }]);
});

/** Mistral's API and the Ministral template. Calls and their results do not count as turns there. */
function orderOfRoles({ messages }: any) {
  const roles: string[] = messages.map(({ role }: any) => role);
  if (roles.join().includes("tool,user")) return refuses(400, { message: "Unexpected role 'user' after role 'tool'" });
  const turns = messages.slice(1).filter((each: any) => each.role !== "tool" && !each.tool_calls);
  const alternates = turns.every(({ role }: any, index: number) => (role === "user") === (index % 2 === 0));
  return !alternates && refuses(500, { error: { message: "Jinja Exception: conversation roles must alternate" } });
}

test("roles alternate with trimmed history, after an image and after an unusable answer", async () => {
  const { model, bodies, historyOf } = provider((body, nth) => orderOfRoles(body) || (nth % 2 === 1 && says({})), {
    historyCharacters: 1000,
  });
  const [long, picture] = [[text("x".repeat(800))], [text("Seen"), image("screen")]];
  for (const results of [[], [long, long], [picture, [text("A")]], [picture, picture]]) {
    await model.turn(stepRequest(await historyOf(...results), { title: "Two\nlines" }));
  }
  expect(bodies).toHaveLength(8);
  for (const { messages } of bodies) {
    const { content } = messages.findLast(({ role }: any) => role === "user");
    expect(content.at(-1).text ?? content).toMatch(/(^|\n)Two lines$/);
  }
});

test("no schema holds a list of types, which Gemini refuses", async () => {
  const { model, bodies } = provider(() => undefined);
  for (const schema of [planSchema, reviewSchema, replySchema]) {
    await model.structured<unknown>({ ...verdict, schema }).catch(() => {});
  }
  const properties = {
    type: { type: ["string", "null"], enum: ["a", null], description: "Which.", default: null },
    default: { type: ["array", "object"], items: { type: ["integer", "null"] }, properties: {} },
  };
  await model.turn(stepRequest([], { functions: [{ name: "f", description: "", input: { properties } }] }));
  expect(JSON.stringify(bodies)).not.toContain('"type":[');
  const orNull = (schema: object) => [schema, { type: "null" }];
  expect(bodies.at(-1).tools[0].function.parameters.properties).toEqual({
    type: { description: "Which.", default: null, anyOf: orNull({ type: "string", enum: ["a"] }) },
    default: {
      anyOf: [
        { type: "array", items: { anyOf: orNull({ type: "integer" }) } },
        { type: "object", properties: {} },
      ],
    },
  });
});

test("an answer's schema that Gemini refuses goes in the prompt", async () => {
  const words = "Invalid JSON payload received. Unknown name \"x\" at 'generation_config.response_schema'";
  const { model } = provider((body) =>
    body.response_format ? refuses(400, gemini(400, words)) : says({ content: '{"ok":true}' }),
  );
  expect((await model.structured(verdict)).value.ok).toBe(true);
});

const tool = (name: string, isOdd = false): FunctionSpec => ({
  name,
  description: "Does it.",
  input: { type: "object", properties: { a: isOdd ? { odd: true } : {} } },
});

test.each<[string, (places: number[]) => unknown, string[], number]>([
  [
    "Gemini",
    (places) => gemini(400, places.map((at) => `Unknown name at 'tools[0].function_declarations[${at}]'`).join("\n")),
    ["b", "d"],
    2,
  ],
  ["Anthropic", ([at]) => anthropic(`tools.${at}.custom.input_schema: JSON schema is invalid.`), ["b", "d"], 3],
  ["Mistral", ([at]) => ({ message: { detail: [{ loc: ["body", "tools", at, "function"] }] } }), ["b", "d"], 3],
  ["OpenRouter", ([at]) => openRouter(400, JSON.stringify(anthropic(`tools.${at}.input_schema: bad`))), ["b", "d"], 3],
  ["a server that names none", () => ({ error: { message: "Invalid tool schema" } }), ["a", "b", "c", "d"], 2],
])("tools whose schema %s refuses do not stop the step", async (_, complaint, refused, requests) => {
  const { model, bodies } = provider(({ tools }) => {
    const places = tools.flatMap((each: any, at: number) => (each.function.parameters.properties.a?.odd ? at : []));
    return places.length > 0 && refuses(400, complaint(places));
  });
  const functions = [tool("a"), tool("b", true), tool("c"), tool("d", true)];
  expect((await model.turn(stepRequest([], { functions }))).refusedSchemas).toEqual(refused);
  expect(bodies).toHaveLength(requests);
  expect((await model.turn(stepRequest([], { functions: [tool("a")] }))).refusedSchemas).toEqual([]);
});

test("a description that Azure finds too long is moved into the schema", async () => {
  const message =
    "Invalid 'tools[0].function.description': string too long. Expected a string with maximum length 1024";
  const { model, bodies } = provider(
    ({ tools }) =>
      tools[0].function.description.length > 1024 &&
      refuses(400, { error: { code: "string_above_max_length", message } }),
  );
  const description = "word ".repeat(400);
  const turn = await model.turn(stepRequest([], { functions: [{ ...tool("a"), description }] }));
  expect([turn.refusedSchemas, bodies[1].tools[0].function.parameters.description]).toEqual([[], description]);
});

test.each<[number, unknown]>([
  [400, anthropic("prompt is too long: 210000 tokens > 200000 maximum")],
  [400, gemini(400, "The input token count (9) exceeds the maximum number of tokens allowed (8).")],
  [400, { error: { type: "exceed_context_size_error", message: "the request exceeds the available context size" } }],
  [413, { error: { code: "rate_limit_exceeded", message: "Request too large for model" } }],
])("after %i %j the history is halved until it fits", async (status, complaint) => {
  const isOver = (body: object) => JSON.stringify(body).length > 12_000;
  const { model, bodies, historyOf } = provider((body) => isOver(body) && refuses(status, complaint));
  const history = await historyOf(...Array.from({ length: 10 }, (_, n) => [text(`${n} `.padEnd(4000, "x"))]));
  await model.turn(stepRequest(history));
  expect(bodies.length).toBeLessThanOrEqual(4);
  expect(bodies.at(-1).messages[1].content).toMatch(/^The context.*left out to save room.*The title$/s);
  expect(bodies.at(-1).messages.at(-1).content).toBe("9 ".padEnd(4000, "x"));

  // The task itself is never cut.
  const tooMuch = stepRequest(history, { context: [text("x".repeat(12_000))] });
  await expect(model.turn(tooMuch)).rejects.toMatchObject({
    retryable: false,
    message: expect.stringContaining("more than the model can"),
  });
});

test.each([
  ["", "2024-06-01", "chat", "max_tokens"],
  ["", "2024-10-21", "chat", "max_completion_tokens"],
  ["/openai/deployments/m/chat/completions?api-version=2025-01-01-preview", "", "chat", "max_completion_tokens"],
  ["", "2025-03-01-preview", "responses", "max_completion_tokens"],
  ["/openai/v1/", "2024-06-01", "responses", "max_completion_tokens"],
])("Azure at '%s' with version '%s' is asked through %s", (path, OPENAI_API_VERSION, api, maxTokensField) => {
  const env = { OPENAI_BY_AZURE: "true", OPENAI_API_KEY: "k", OPENAI_MODEL: "m", OPENAI_API_VERSION };
  const { model } = loadEnvironment({ env: { ...env, OPENAI_BASE_URL: `https://azure.test${path}` }, cwd: folder() });
  expect(model).toMatchObject({ api, maxTokensField });
});
