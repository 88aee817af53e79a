import { Environment, type ASTNode, type ParseResult } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { registerFunctions, WIDENED } from "./functions.js";
import { remember } from "./remember.js";

/** What an expression can see, and the CEL type of each. */
export const VARIABLES = {
  args: "map<string, dyn>",
  readOnly: "bool",
  requester: "map<string, dyn>",
  channel: "string",
  channelName: "string",
  totals: "map<string, dyn>",
  calls: "map<string, dyn>",
  facts: "map<string, dyn>",
  now: "google.protobuf.Timestamp",
};

export const compilePattern = remember((pattern: string) => RE2JS.compile(pattern));

const environment = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true });
for (const [name, type] of Object.entries(VARIABLES)) environment.registerVariable(name, type);
registerFunctions(environment);

// The library's `matches` backtracks, so one argument could stall the process, and it cannot be replaced.
environment.registerFunction("string.regex(string): bool", (text: string, pattern: string) =>
  compilePattern(pattern).matcher(text).find(),
);

// JSON numbers are doubles and `2` is an int. Without these, `args.amount * 2` would fail on every call.
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": divide,
};
for (const [sign, apply] of Object.entries(ARITHMETIC)) {
  environment.registerOperator(`double ${sign} int: double`, (a: number, b: bigint) => apply(a, Number(b)));
  environment.registerOperator(`int ${sign} double: double`, (a: bigint, b: number) => apply(Number(a), b));
}
environment.registerOperator("double == int", (a: number, b: bigint) => a === Number(b));

// CEL finds "1500" == 1500 false, which would let a call slip past a rule. We call it a failure instead.
for (const [left, right] of [
  ["string", "int"],
  ["string", "double"],
  ["string", "bool"],
  ["bool", "int"],
  ["bool", "double"],
]) {
  environment.registerOperator(`${left} == ${right}`, mismatch);
}

export const compile = remember((source: string): ParseResult | Error => {
  try {
    const program = environment.parse(widened(source));
    return program.check().error ?? program;
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  }
});

/** The same expression, calling our wider versions of CEL's functions. */
function widened(source: string): string {
  const calls = nodesUnder(environment.parse(source).ast).filter((node) => node.op === "call");
  return calls
    .toSorted((a, b) => b.start - a.start)
    .reduce((text, { start, args: [name] }) => {
      const ours = WIDENED.get(name);
      return ours ? text.slice(0, start) + text.slice(start).replace(name, ours) : text;
    }, source);
}

export interface Reading {
  /** A variable, with as many keys as are written out: `args.a[i].b` gives `["args", "a"]`. */
  path: string[];
  /** It stands in `has()`, so only its presence matters. */
  isTest: boolean;
}

export const readingsOf = remember((source: string): Reading[] => {
  const program = compile(source);
  return program instanceof Error ? [] : readingsUnder(program.ast);
});

export const pathsRead = remember((source: string): string[][] => readingsOf(source).map(({ path }) => path));

/** Each `args.x in [literals]`, or the same of a fact. The library's `in` ignores the operators above, so its types are checked apart. */
export const listsSearched = remember((source: string): { path: string[]; literals: unknown[] }[] => {
  const program = compile(source);
  return (program instanceof Error ? [] : nodesUnder(program.ast)).flatMap((node) => {
    if (node.op !== "in") return [];
    const [needle, list] = node.args;
    const path = pathOf(needle) ?? [];
    if ((path[0] !== "args" && path[0] !== "facts") || list.op !== "list") return [];
    // `-1` is parsed as an operator on a literal. Only the type matters, so the sign is dropped.
    const items = list.args.map((item) => (item.op === "-_" ? item.args : item));
    return items.every((item) => item.op === "value") ? [{ path, literals: items.map((item) => item.args) }] : [];
  });
});

/** The channels that an expression picks out by name. A prefix, as in `startsWith("#ops-")`, names none. */
export const channelsNamed = remember((source: string): string[] => {
  const program = compile(source);
  if (program instanceof Error || !pathsRead(source).some(([variable]) => variable === "channelName")) return [];
  const nodes = nodesUnder(program.ast);
  const fragments = nodes.flatMap((node) =>
    node.op === "rcall" && pathOf(node.args[1])?.[0] === "channelName" ? node.args[2] : [],
  );
  const texts = nodes.filter((node) => !fragments.includes(node)).map(textOf);
  return [...new Set(texts.filter((text): text is string => text !== null && /^#\S+$/.test(text)))];
});

export function kindOf(value: unknown): string {
  return typeof value === "bigint" ? "number" : typeof value;
}

export function pathOf(node: ASTNode): string[] | null {
  if (node.op === "id") return [node.args];
  if (node.op !== "." && node.op !== ".?" && node.op !== "[]" && node.op !== "[?]") return null;
  const [owner, key] = node.args;
  const name = typeof key === "string" ? key : textOf(key);
  const path = pathOf(owner);
  return path && name !== null ? [...path, name] : null;
}

/** The value of a string literal. */
export function textOf(node: ASTNode): string | null {
  return node.op === "value" && typeof node.args === "string" ? node.args : null;
}

export function nodesUnder(node: ASTNode): ASTNode[] {
  return [node, ...childrenOf(node).flatMap(nodesUnder)];
}

/** One line, without the library's drawing of the source. */
export function summaryOf(error: unknown): string {
  const [first = ""] = (error instanceof Error ? error.message : String(error)).split("\n");
  const line = [...WIDENED].reduce((text, [written, ours]) => text.replaceAll(ours, written), first);
  return line.length > 200 ? `${line.slice(0, 200)}…` : line;
}

function readingsUnder(node: ASTNode): Reading[] {
  const [tested] = node.op === "call" && node.args[0] === "has" ? node.args[1] : [];
  const path = pathOf(tested ?? node);
  return path ? [{ path, isTest: tested !== undefined }] : childrenOf(node).flatMap(readingsUnder);
}

function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === "value") return [];
  const parts: unknown[] = [node.args].flat(3);
  return parts.filter((part): part is ASTNode => typeof part === "object" && part !== null);
}

function divide(a: number, b: number): number {
  if (b === 0) throw new Error("division by zero");
  return a / b;
}

export function mismatch(a: unknown, b: unknown): never {
  throw new Error(`a ${kindOf(a)} is compared with a ${kindOf(b)}`);
}
