import type { ASTNode } from "@marcbachmann/cel-js";
import { closest } from "fastest-levenshtein";
import { compile, compilePattern, nodesUnder, pathOf, pathsRead, summaryOf, textOf, VARIABLES } from "./expression.js";

/** The members of each variable whose shape is fixed, and how long a path into it can be. */
const SHAPES = new Map([
  ["requester", { members: ["id", "groups", "email"], depth: 2 }],
  ["totals", { members: ["run", "day"], depth: 3 }],
  ["calls", { members: ["run", "day", "same"], depth: 2 }],
]);

/** What is wrong with a `when`, if anything. Given the policy's groups and facts, it also knows a misspelt one. */
export function checkCondition(source: string, groups?: string[], facts?: string[]): string[] {
  const program = compile(source);
  const type = program instanceof Error ? "dyn" : program.check().type;
  const problems = checkExpression(source, groups, facts);
  return type === "bool" || type === "dyn" ? problems : [...problems, `it must be true or false, but gives ${type}`];
}

/** What is wrong with any expression, such as a preview's argument. */
export function checkExpression(source: string, groups?: string[], facts?: string[]): string[] {
  const program = compile(source);
  if (program instanceof Error) {
    const summary = summaryOf(program);
    const hint = summary.startsWith("Unknown variable")
      ? `. Text needs quotes, and the variables are ${Object.keys(VARIABLES).join(", ")}`
      : "";
    return [summary + hint];
  }
  const problems = [
    ...pathsRead(source).map((path) => (path[0] === "facts" ? factProblem(path[1], facts) : pathProblem(path))),
    ...nodesUnder(program.ast).flatMap((node) => [callProblem(node), ...comparisonProblems(node, groups)]),
  ];
  return [...new Set(problems.filter((problem) => problem !== null))];
}

function pathProblem(path: string[]): string | null {
  const [variable = "", member] = path;
  const shape = SHAPES.get(variable);
  if (!shape || member === undefined) return null;
  if (!shape.members.includes(member)) {
    return `${variable} has no "${member}". Did you mean ${variable}.${closest(member, shape.members)}?`;
  }
  return path.length > shape.depth ? `${path.slice(0, shape.depth).join(".")} has no "${path[shape.depth]}"` : null;
}

/** A fact must be named outright, or we could not know which values to keep on the record. */
function factProblem(name: string | undefined, facts: string[] | undefined): string | null {
  if (name === undefined) return "facts must be followed by a fact's name, as in facts.order or has(facts.order)";
  if (!facts || facts.includes(name)) return null;
  return `there is no fact "${name}". ${facts.length > 0 ? `Did you mean "${closest(name, facts)}"?` : "Add it under facts"}`;
}

function callProblem(node: ASTNode): string | null {
  if (node.op !== "call" && node.op !== "rcall") return null;
  if (node.args[0] === "matches") return 'matches() can hang on some inputs. Write text.regex("pattern"), which cannot';
  const [pattern] = node.op === "rcall" && node.args[0] === "regex" ? node.args[2].map(textOf) : [];
  try {
    if (pattern) compilePattern(pattern);
    return null;
  } catch (error) {
    return summaryOf(error);
  }
}

/** Comparisons that can never hold, so that their rule would silently never match. */
function comparisonProblems(node: ASTNode, groups: string[] | undefined): (string | null)[] {
  const sides = sidesOf(node);
  const literals = sides
    .flatMap((side) => (side.op === "list" ? side.args : [side]))
    .map(textOf)
    .filter((text) => text !== null);
  const whole = node.op !== "rcall";

  return sides.flatMap((side) => {
    const name = pathOf(side)?.join(".");
    return literals.map((text) => {
      const quoted = JSON.stringify(text);
      if (name === "channel" && (text.startsWith("#") || (whole && /[a-z]/.test(text)))) {
        return `channel is an id, so it is never ${quoted}. Use channelName for a "#name"`;
      }
      if (name === "channelName" && whole && text !== "" && (!text.startsWith("#") || text !== text.toLowerCase())) {
        return `channelName is a lower-case "#name", so it is never ${quoted}`;
      }
      if (name === "requester.id" && whole && /[a-z@]/.test(text)) {
        return `requester.id is a Slack user id, so it is never ${quoted}. Put the person in a group`;
      }
      if (name === "requester.email" && text !== text.toLowerCase()) {
        return `requester.email is in lower case, so it never matches ${quoted}`;
      }
      if (name === "requester.groups" && node.op !== "in")
        return `write ${quoted} in requester.groups, which is a list`;
      if (name === "requester.groups" && groups && !groups.includes(text)) {
        const hint = groups.length > 0 ? `Did you mean "${closest(text, groups)}"?` : "Add it under groups";
        return `there is no group ${quoted}. ${hint}`;
      }
      return null;
    });
  });
}

function sidesOf(node: ASTNode): ASTNode[] {
  if (node.op === "==" || node.op === "!=" || node.op === "in") return node.args;
  const searches = node.op === "rcall" && ["startsWith", "endsWith", "contains"].includes(node.args[0]);
  return searches ? [node.args[1], ...node.args[2]] : [];
}
