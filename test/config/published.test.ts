import { existsSync, readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { parseConfiguration } from "../../src/config/load.js";
import { jsonSchema } from "../../src/config/schema.js";
import { FULL } from "./samples.js";

const inRepository = (path: string) => new URL(`../../${path}`, import.meta.url);
const read = (path: string) => readFileSync(inRepository(path), "utf8");
const published = JSON.parse(read("countersign.schema.json"));
const fitsSchema = new Ajv({ allowUnionTypes: true }).compile(published);

const pages = ["README.md", ...readdirSync(inRepository("docs")).map((name) => `docs/${name}`)];
const samples = pages
  .filter((page) => page.endsWith(".md") && existsSync(inRepository(page)))
  .flatMap((page) =>
    [...read(page).matchAll(/^( *)```ya?ml\n(.*?)^\1```/gms)].map((match) => ({
      place: `${page}:${match.input.slice(0, match.index).split("\n").length}`,
      text: match[2]!,
    })),
  );

function keysIn(schema: unknown): [string, { description?: string }][] {
  if (typeof schema !== "object" || schema === null) return [];
  const own = "properties" in schema ? Object.entries(schema.properties as Record<string, object>) : [];
  return [...own, ...Object.values(schema).flatMap(keysIn)];
}

test("countersign.schema.json is current (if not, run: node scripts/schema.js)", () => {
  expect(published).toEqual(jsonSchema());
});

test("the schema takes a whole file, and marks mistakes", () => {
  expect(fitsSchema(parseYaml(FULL))).toBe(true);
  for (const text of [
    "rule: []",
    "rules: [{ tool: a }]",
    "rules: [{ tool: a, tier: hihg }]",
    "code: { memoryMb: x }",
  ]) {
    expect(fitsSchema(parseYaml(text)), text).toBe(false);
  }
});

test("every key is described in the schema and named in the reference", () => {
  const [keys, reference] = [keysIn(published), read("docs/configuration.md")];
  expect(keys.length).toBeGreaterThan(80);
  expect(keys.filter(([, schema]) => !schema.description).map(([key]) => key)).toEqual([]);
  const isNamed = (key: string) => ["`", "."].some((before) => reference.includes(`${before}${key}\``));
  expect(keys.map(([key]) => key).filter((key) => !isNamed(key))).toEqual([]);
});

test("the docs hold samples", () => {
  expect(samples.length).toBeGreaterThan(15);
});

test.each(samples)("the sample at $place is a whole configuration", ({ place, text }) => {
  // A variable that stands for a whole URL needs a value that is one.
  const uses = [...text.matchAll(/(url: *["']?)?\$\{(?:env:)?(\w+)/gi)];
  const scheme = (name: string) => (/SMTP|MAIL/.test(name) ? "smtps" : name.startsWith("PROD_") ? "postgres" : "https");
  const url = (name: string) => `${scheme(name)}://example.com`;
  const variables = Object.fromEntries(
    uses.map(([, isUrl, name]) => [name, isUrl ? url(name!) : `sample-value-of-${name}`.padEnd(32, "0")]),
  );
  expect(() => parseConfiguration(text, { file: place, variables })).not.toThrow();
  expect(fitsSchema(parseYaml(text)) || fitsSchema.errors).toBe(true);
});
