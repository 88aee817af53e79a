import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { format, resolveConfig } from "prettier";
import { barChart } from "./chart.js";
import { COMPARED, fixed, ms, RESULTS } from "./results.js";

const inRepository = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const [PAGE, CHART, FIGURES] = ["docs/performance.md", "docs/performance.svg", "bench/figures.json"].map(inRepository);

const NAMES = {
  postgres: "Countersign, default queue",
  redis: "Countersign, Redis queue",
  released: "0.1.0, default queue",
  releasedRedis: "0.1.0, Redis queue",
  dbos: "DBOS",
  langGraph: "LangGraph",
  floorRedis: "Floor, Redis queue",
  floorPostgres: "Floor, Postgres queue",
};

/** Our throughput over theirs: on Redis, and for `defaultVsDbos` on the Postgres queue. */
export function ratiosOf({ cycle = {} }) {
  const over = (name, ours = cycle.redis) =>
    ours && cycle[name] ? Number((ours.perSecond / cycle[name].perSecond).toFixed(2)) : null;
  return {
    vsDbos: over("dbos"),
    vsLangGraph: over("langGraph"),
    vsFloor: over("floorRedis"),
    defaultVsDbos: over("dbos", cycle.postgres ?? null),
  };
}

function table(heads, rows) {
  if (rows.length === 0) return "";
  const widths = heads.map((_, column) => Math.max(...[heads, ...rows].map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [heads, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

/** Markdown, by the name of its place in the page. */
export function tablesOf(figures) {
  const { machine, cycle = {} } = figures;
  const spread = ({ p50, p99 }) => `${fixed(p50, 1)} / ${ms(p99)}`;
  const contenders = Object.entries(cycle).map(([name, each]) => [
    NAMES[name],
    fixed(each.perSecond),
    spread(each.alone),
    spread(each.loaded),
    fixed(each.statements),
    `${fixed(each.nodeMs, 2)} + ${fixed(each.postgresMs, 2)} ms`,
  ]);
  const heads = ["Cycles a second", "Vote to tool, p50 / p99", "The same, 32 at once", "Statements"];
  const rowsOf = (wording) => Object.entries(wording).flatMap(([row, say]) => (figures[row] ? say(figures[row]) : []));
  return {
    machine: `Measured on ${machine}.`,
    cycle: table(["Contender", ...heads, "CPU, Node + Postgres"], contenders),
    compared: table(["Measure", "Now", "0.1.0"], rowsOf(COMPARED)),
    app: table(["Measure", "Result"], rowsOf(RESULTS)),
  };
}

async function save(filepath, text) {
  writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
}

/** Rewrites the marked parts of the page, and the chart. Rows that were not measured keep their figures. */
export async function write(measured) {
  const figures = { ...JSON.parse(readFileSync(FIGURES, "utf8")), ...measured };
  const rounded = (_, value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
  await save(FIGURES, JSON.stringify(figures, rounded));
  const tables = tablesOf(figures);
  const marked = /<!-- bench:(\w+) -->[^]*?<!-- \/bench -->/g;
  const fill = (_, name) => `<!-- bench:${name} -->\n\n${tables[name]}\n\n<!-- /bench -->`;
  await save(PAGE, readFileSync(PAGE, "utf8").replace(marked, fill));
  const bars = Object.entries(figures.cycle ?? {}).map(([key, { perSecond, slowest, fastest }]) => {
    const name = NAMES[key];
    return { name, value: perSecond, least: slowest, most: fastest, isOurs: name.startsWith("Countersign") };
  });
  writeFileSync(CHART, barChart("Approval cycles a second: median round, with a line from slowest to fastest", bars));
}
