import { describe, expect, test } from "vitest";
import { openModel } from "../../src/model/client.js";
import type { PastTurn } from "../../src/model/model.js";
import { APIS, image, imageNames, lookup, setUp, stepRequest, text } from "./setup.js";

describe.each(APIS)("%s", (api) => {
  test("returns calls as written, and replays them with their results and reasoning", async () => {
    const calls = [lookup, { tool: "lookup", args: "{broken" }];
    const { model, server, last } = await setUp({ api }, { text: "<think>Hm</think> Why.\0", calls }, { text: "Done" });
    const first = await model.turn(stepRequest());
    expect(first).toMatchObject({ text: "Why.\uFFFD", calls: [{ arguments: '{"id":"1"}' }, { arguments: "{broken" }] });
    expect(first.raw).not.toContain("\0");

    await model.turn(stepRequest([{ raw: first.raw, results: [[text("A")], [text("B")]] }]));
    expect(last()).toMatchObject({ title: "The title", turn: 1, results: ["A", "B"] });
    const replayed = (last().body.messages ?? last().body.input) as unknown[];
    for (const item of JSON.parse(first.raw).items) expect(replayed).toContainEqual(item);
    expect(server.refusals).toEqual([]);
  });

  test("results join calls by position when ids are empty or repeated, or a name is illegal", async () => {
    const calls = ["", "x", "x", "call00001"].map((id) => ({ ...lookup, id, tool: id ? "lookup" : "shop.look up" }));
    const { model, server, last } = await setUp({ api }, { calls });
    const { raw } = await model.turn(stepRequest());
    const results = (...words: string[]) => ({ raw, results: words.map((word) => [text(word)]) });
    await model.turn(stepRequest([results("a", "b", "c", "d"), results("e", "f", "g")]));
    expect(last().results).toEqual(["a", "b", "c", "d", "e", "f", "g", "No result was recorded."]);
    expect(server.refusals).toEqual([]);
  });

  test.each([{ api: api === "chat" ? "responses" : "chat" } as const, { model: "other" }])(
    "a history goes on under %j, without the old reasoning",
    async (change) => {
      const { model, settings, server, last } = await setUp({ api }, { text: "Because.", calls: [lookup] });
      const { raw } = await model.turn(stepRequest());
      await openModel({ ...settings, ...change }).turn(stepRequest([{ raw, results: [[text("A")]] }]));
      expect(last()).toMatchObject({ turn: 1, results: ["A"], text: expect.stringContaining("Because.") });
      expect(JSON.stringify(last().body)).not.toMatch(/"reasoning_content"|"encrypted_content"/);
      expect(server.refusals).toEqual([]);
    },
  );

  test("a history that the server no longer accepts is rebuilt", async () => {
    const { model, server, last } = await setUp({ api }, { calls: [lookup] });
    const { raw } = await model.turn(stepRequest());
    server.fault({ status: 400, message: "The encrypted content could not be verified." });
    await model.turn(stepRequest([{ raw, results: [[text("A")]] }]));
    expect(last().results).toEqual(["A"]);
  });

  test.each([{}, { text: "<think>Hm</think>" }, { calls: [lookup], cutOff: "length" as const }])(
    "%j is never returned; the title stays last in the second try",
    async (bad) => {
      const { model, last } = await setUp({ api }, bad, { text: "Done" }, bad);
      expect(await model.turn(stepRequest())).toMatchObject({ text: "Done", calls: [] });
      expect(last()).toMatchObject({ title: "The title", text: expect.stringContaining("was discarded") });
      await expect(model.turn(stepRequest())).rejects.toMatchObject({ name: "ModelError", retryable: false });
    },
  );

  test("the context's images and the newest two of five others are sent, and the title stays last", async () => {
    const { model, last } = await setUp({ api }, { calls: [lookup, lookup] });
    const history: PastTurn[] = [];
    for (const name of ["one", "two", "three", "four", "five"]) {
      const { raw } = await model.turn(stepRequest(history));
      history.push({ raw, results: [[text(name), image(name)], [text("plain")]] });
    }
    await model.turn(stepRequest(history, { context: [text("Look."), image("attached")] }));
    expect(imageNames(last().images)).toEqual(["attached", "four", "five"]);
    expect(last().results[0]).toContain("older image is left out");
    expect(last().title).toBe("The title");
  });

  test.each([
    [false, null, [0, 0]],
    [true, "image_url is only supported by certain models.", [1, 0, 0]],
    [true, "You uploaded an unsupported image.", [1, 0, 1]],
  ])("with images: %s and the complaint %j, it goes on", async (images, message, counts) => {
    const { model, server } = await setUp({ api, images }, { text: "Done" });
    if (message) server.fault({ status: 400, message });
    const request = stepRequest([], { context: [image("attached")] });
    await model.turn(request);
    expect(server.requests.at(-1)!.text).toContain("image is left out");
    await model.turn(request);
    expect(server.requests.map((each) => each.images.length)).toEqual(counts);
  });

  test("history is trimmed by whole turns, visibly, and seldom", async () => {
    const { model, server, last } = await setUp({ api, historyCharacters: 10_000 }, { calls: [lookup] });
    const history: PastTurn[] = [];
    for (let n = 0; n < 30; n++) {
      const { raw } = await model.turn(stepRequest(history));
      history.push({ raw, results: [[text(`${n} `.padEnd(900, "x"))]] });
    }
    const texts = server.requests.map((request) => request.text);
    expect(Math.max(...texts.map((each) => each.length))).toBeLessThan(10_500);
    expect(texts.filter((each, index) => !each.startsWith(texts[index - 1] ?? "")).length).toBeLessThanOrEqual(4);
    expect(last().text).toContain(`left out to save room: ${29 - last().turn}.`);
    expect(last().results.at(-1)).toMatch(/^28 x+$/);
    expect([last().title, server.refusals]).toEqual(["The title", []]);
  });

  test("one huge turn keeps both ends of every result", async () => {
    const { model, last } = await setUp({ api, historyCharacters: 2000 }, { calls: [lookup, lookup] });
    const { raw } = await model.turn(stepRequest());
    const result = [text(`Result 1:${"😀".repeat(9000)}Edited`)];
    await model.turn(stepRequest([{ raw, results: [result, result] }]));
    expect(last().results).toEqual(Array(2).fill(expect.stringMatching(/^Result 1:.{400,700}Edited$/su)));
  });

  test("one schema that the API refuses does not stop the other tools", async () => {
    const { model, last } = await setUp({ api }, { text: "Done" });
    const odd = {
      name: "odd",
      description: "Odd.",
      input: { type: "object", properties: { list: { type: "array" } } },
    };
    const turn = await model.turn(stepRequest([], { functions: [...stepRequest().functions, odd] }));
    expect(turn.refusedSchemas).toEqual(["odd"]);
    expect(last().functions).toEqual(["lookup", "odd"]);
  });
});

test("unknown fields are sent back, and loosely spelt calls are made legal", async () => {
  const call = { extra_content: { signature: "s" }, function: { name: "lookup", arguments: { id: "1" } } };
  const raw = JSON.stringify({ choices: [{ message: { content: null, novel: [1], tool_calls: [call] } }] });
  const { model, last } = await setUp({}, { raw });
  const turn = await model.turn(stepRequest());
  expect(turn.calls).toEqual([{ name: "lookup", arguments: '{"id":"1"}' }]);
  await model.turn(stepRequest([{ raw: turn.raw, results: [[text("A")]] }]));
  expect((last().body.messages as unknown[])[2]).toMatchObject({
    novel: [1],
    tool_calls: [{ extra_content: call.extra_content }],
  });
});

test("reasoning is switched off where Chat Completions refuses it beside tools", async () => {
  const message = "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions.";
  const { model, last } = await setUp({}, { status: 400, message }, { text: "Done" });
  await model.turn(stepRequest());
  expect(last().body.reasoning_effort).toBe("none");
});

test("another model's turn gets blank reasoning where the server insists on some", async () => {
  const { model, settings, server, last } = await setUp({}, { calls: [lookup] });
  const { raw } = await openModel({ ...settings, model: "other" }).turn(stepRequest());
  server.fault({ status: 400, message: "Missing `reasoning_content` field in the assistant message." });
  await model.turn(stepRequest([{ raw, results: [[text("A")]] }]));
  expect((last().body.messages as unknown[])[2]).toMatchObject({ reasoning_content: "", tool_calls: [{}] });
});

test("too many tools, or a damaged history, fail in plain words before any request", async () => {
  const { model, server } = await setUp({}, { text: "Done" });
  const functions = Array.from({ length: 129 }, (_, n) => ({ ...stepRequest().functions[0]!, name: `t${n}` }));
  await expect(model.turn(stepRequest([], { functions }))).rejects.toThrow("at most 128");
  await expect(model.turn(stepRequest([{ raw: "{", results: [] }]))).rejects.toThrow("cannot be read");
  expect(server.requests).toEqual([]);
});
