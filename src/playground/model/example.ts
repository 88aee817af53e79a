import type { Example } from "../page/shapes.js";
import type { Speech } from "./answer.js";
import type { ModelRequest } from "./request.js";

export interface ExampleStep {
  id: string;
  title: string;
  tools: string[];
  needs: string[];
  /** The step's next turn. Its closing text is built from its results, and goes into the final answer. */
  turn(request: ModelRequest): Speech;
}

export interface ExamplePlan {
  description: string;
  reasoning: string;
  steps: ExampleStep[];
  question?: { problem: string; question: string; options: string[]; context: string };
  schedule?: { cron: string | null; at: string | null };
  lessons?: number[];
}

export interface ScriptedExample extends Example {
  /** Every step that any of its plans can have. They are found by title. */
  steps: ExampleStep[];
  /** Null when the request holds something that the script does not cover. */
  plan(request: ModelRequest, revised: boolean): ExamplePlan | null;
  /** How to read typed replies that only this example understands. */
  replies?: { pattern: RegExp; intent: "change" | "answer" }[];
}

export function calling(why: string, tool: string, args: object): Speech {
  return { text: why, calls: [{ tool, args }] };
}

export function dollars(amount: number): string {
  return amount.toLocaleString("en-US", {
    style: "currency",
    currency: "USD",
    minimumFractionDigits: amount % 1 ? 2 : 0,
  });
}

export function daysFromNow(days: number): string {
  return new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
}
