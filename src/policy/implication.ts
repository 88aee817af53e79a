import { type ASTNode, serialize } from "@marcbachmann/cel-js";
import { compile } from "./expression.js";

/**
 * Whether the second condition is sure to hold wherever the first does. A missing condition always holds. It knows
 * only `&&`, `||` and thresholds, so it may say no where the answer is yes, but never the reverse.
 */
export function implies(first: string | undefined, second: string | undefined): boolean {
  if (second === undefined) return true;
  if (first === undefined) return false;
  const [a, b] = [compile(first), compile(second)];
  return !(a instanceof Error) && !(b instanceof Error) && follows(a.ast, b.ast);
}

function follows(a: ASTNode, b: ASTNode): boolean {
  if (a.op === "||") return a.args.every((side) => follows(side, b));
  if (b.op === "&&") return b.args.every((side) => follows(a, side));
  if (b.op === "||" && b.args.some((side) => follows(a, side))) return true;
  if (a.op === "&&") return a.args.some((side) => follows(side, b));
  const [from, to] = [thresholdOf(a), thresholdOf(b)];
  if (!from || !to) return serialize(a) === serialize(b);
  if (from.subject !== to.subject || from.direction !== to.direction) return false;
  const margin = (from.limit - to.limit) * from.direction;
  return margin > 0 || (margin === 0 && (to.isInclusive || !from.isInclusive));
}

interface Threshold {
  subject: string;
  /** 1 if the subject must be above the limit, and -1 if below. */
  direction: number;
  limit: number;
  isInclusive: boolean;
}

function thresholdOf(node: ASTNode): Threshold | null {
  if (node.op !== ">" && node.op !== ">=" && node.op !== "<" && node.op !== "<=") return null;
  const [subject, limit] = node.args;
  if (limit.op !== "value" || (typeof limit.args !== "number" && typeof limit.args !== "bigint")) return null;
  return {
    subject: serialize(subject),
    direction: node.op.startsWith(">") ? 1 : -1,
    limit: Number(limit.args),
    isInclusive: node.op.endsWith("="),
  };
}
