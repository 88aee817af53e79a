/**
 * Scripts for the stand-in model. An answer depends only on what its request says, so retries,
 * restarts and any number of runs at once all get the same one.
 *
 *   const model = await startModel();
 *   model.script("Refund order 1042", {
 *     steps: [
 *       step("Look it up", [call("shop_get_order", { id: "1042" })]),
 *       step("Refund it", [call("shop_refund", { order: "1042", amount: 900 }), "Refunded."], { needs: ["Look it up"] }),
 *     ],
 *     after: { "only half": { steps: [step("Refund half", [call("shop_refund", { order: "1042", amount: 450 })])] } },
 *     replies: { nvmd: "cancel" },
 *     final: "Order 1042 is refunded.",
 *   });
 */
import type { ModelSettings } from "../../src/model/model.js";
import { standInSettings } from "../../src/model/stand-in.js";
import { hasEnded, progress, section, type StepProgress } from "../../src/playground/model/prompt.js";
import { startModelServer } from "../../src/playground/model/server.js";
import type { Answer, Call, ModelRequest, ModelServerOptions, Probe } from "../../src/playground/model/server.js";

export { progress, section };
export type { Answer, Call, ModelRequest, StepProgress };

type Given<T> = T | ((request: ModelRequest) => T | Promise<T>);

/** Text (which ends the step), one call, several, `{ text, calls }` or a fault; or a function that gives one. */
export type Turn = Given<string | Call | Call[] | Answer>;

export interface Step {
  id?: string;
  title: string;
  turns: Turn[];
  tools: string[];
  /** Titles or ids. */
  needs: string[];
}

export interface Question {
  question: string;
  problem?: string;
  options?: string[];
  context?: string;
}

/** Steps, a question or a plain answer. */
export interface Plan {
  steps?: Step[];
  question?: Question;
  answer?: string;
  description?: string;
  reasoning?: string;
  schedule?: { cron?: string; at?: string };
  lessons?: number[];
}

export interface Review {
  reasoning?: string;
  /** Titles or ids. */
  reached?: string[];
  steps?: Step[];
  question?: Question;
  answer?: string;
}

export type Intent = "approve" | "reject" | "cancel" | "change" | "answer" | "task" | "chat" | "ignore";

export interface Script extends Plan {
  /** Other plans, by words in the feedback, answers or lessons. The last key that is heard wins. */
  after?: Record<string, Given<Plan>>;
  /** Decides every plan itself. Returning nothing leaves it to the rest of the script. */
  plan?: (request: ModelRequest) => Plan | undefined | Promise<Plan | undefined>;
  /** What any review makes of the steps that have not started, unless they are these already. */
  replan?: Step[];
  /** Returning nothing leaves it to `replan` and `final`. */
  review?: (request: ModelRequest, steps: StepProgress[]) => Review | undefined | Promise<Review | undefined>;
  /** By words in the typed reply; the longest match wins. Anything else is ignored. */
  replies?: Record<string, Given<Intent | { intent: Intent; text: string; about?: number }>>;
  /** Given once every step has ended. */
  final?: Given<string>;
}

export const FINAL = "That is everything.";
const BUILT_IN = ["ask_user", "replan"];

export function call(tool: string, args: object | string = {}): Call {
  return { tool, args };
}

const fullQuestion = (question: Question) => ({
  problem: "I need to know more.",
  options: [],
  context: "",
  ...question,
});

/** A call to `ask_user`. */
export function ask(question: Question): Call {
  return call("ask_user", fullQuestion(question));
}

function answerOf(turn: Exclude<Turn, Function>): Answer {
  if (typeof turn === "string") return { text: turn };
  if (Array.isArray(turn)) return { calls: turn };
  return "tool" in turn ? { calls: [turn] } : turn;
}

/**
 * After its last turn a step ends with "Done: TITLE". It needs no other step unless told, and its tools
 * default to those that its turns call; a turn that is a function cannot be seen into, so name its tools.
 * Steps are found by title: within one script, give steps that act differently different titles.
 */
export function step(
  title: string,
  turns: Turn[] = [],
  options: { tools?: string[]; needs?: (string | Step)[]; id?: string } = {},
): Step {
  const answers = turns.flatMap((turn) => (typeof turn === "function" ? [] : answerOf(turn)));
  const called = answers.flatMap((answer) => ("calls" in answer ? (answer.calls ?? []) : [])).map(({ tool }) => tool);
  return {
    id: options.id,
    title,
    turns,
    tools: options.tools ?? [...new Set(called)].filter((tool) => !BUILT_IN.includes(tool)),
    needs: (options.needs ?? []).map((need) => (typeof need === "string" ? need : need.title)),
  };
}

async function given<T>(value: Given<T>, request: ModelRequest): Promise<T> {
  return typeof value === "function" ? (value as (request: ModelRequest) => T)(request) : value;
}

function longestIn(text: string, keys: Iterable<string>) {
  return [...keys].filter((key) => text.includes(key)).sort((a, b) => b.length - a.length)[0];
}

class Player {
  readonly #script: Script;
  /** Every step of the script, by title, in the order that numbers them. */
  readonly #steps = new Map<string, Step>();

  constructor(script: Script) {
    this.#script = script;
    const others = Object.values(script.after ?? {}).flatMap((plan) => (typeof plan === "function" ? [] : plan));
    const steps = [script, ...others, { steps: script.replan }].flatMap((plan) => plan.steps ?? []);
    for (const each of steps) if (!this.#steps.has(each.title)) this.#steps.set(each.title, each);
  }

  async answer(request: ModelRequest): Promise<Answer> {
    if (request.kind === "plan") return { json: await this.#plan(request) };
    if (request.kind === "review") return { json: await this.#review(request) };
    if (request.kind === "reply") return { json: await this.#reply(request) };
    const found = this.#steps.get(request.title);
    if (!found) throw new Error(`no step is scripted with the title "${request.title}"`);
    return answerOf(await given(found.turns[request.turn] ?? `Done: ${found.title}`, request));
  }

  #id(name: string, known: StepProgress[]) {
    const place = [...this.#steps.keys()].indexOf(name);
    const own = this.#steps.get(name)?.id ?? known.findLast(({ title }) => title === name)?.id;
    return own ?? (place < 0 ? name : `s${place + 1}`);
  }

  #spell(steps: Step[], known: StepProgress[]) {
    for (const each of steps) this.#steps.set(each.title, each);
    return steps.map(({ title, tools, needs }) => ({
      id: this.#id(title, known),
      title,
      tools,
      needs: needs.map((need) => this.#id(need, known)),
    }));
  }

  async #plan(request: ModelRequest) {
    const heard = ["feedback", "answers", "lessons"].map((name) => section(request, name)).join("\n");
    const other = Object.entries(this.#script.after ?? {}).findLast(([words]) => heard.includes(words))?.[1];
    const plan: Plan = (await this.#script.plan?.(request)) ?? (await given(other ?? this.#script, request));
    return {
      description: plan.description ?? "A scripted plan.",
      reasoning: plan.reasoning ?? "The script says so.",
      steps: this.#spell(plan.steps ?? [], []),
      question: plan.question ? fullQuestion(plan.question) : null,
      answer: plan.answer ?? null,
      schedule: plan.schedule ?? null,
      lessons: plan.lessons ?? null,
    };
  }

  async #review(request: ModelRequest) {
    const known = progress(request);
    const review = (await this.#script.review?.(request, known)) ?? (await this.#usualReview(request, known));
    return {
      reasoning: review.reasoning ?? "The script says so.",
      reached: (review.reached ?? []).map((name) => this.#id(name, known)),
      steps: review.steps ? this.#spell(review.steps, known) : null,
      question: review.question ? fullQuestion(review.question) : null,
      answer: review.answer ?? null,
    };
  }

  async #usualReview(request: ModelRequest, known: StepProgress[]): Promise<Review> {
    const titles = (steps: { title: string }[]) => JSON.stringify(steps.map(({ title }) => title).sort());
    const started = new Set(known.filter(({ status }) => status !== "waiting").map(({ title }) => title));
    const steps = this.#script.replan?.filter(({ title }) => !started.has(title));
    const isNew = steps && titles(steps) !== titles(known.filter(({ status }) => status === "waiting"));
    const isOver = isNew
      ? steps.length === 0 && known.every((each) => each.status !== "running")
      : known.every(hasEnded);
    return {
      steps: isNew ? steps : undefined,
      answer: isOver ? await given(this.#script.final ?? FINAL, request) : undefined,
    };
  }

  async #reply(request: ModelRequest) {
    const { replies = {} } = this.#script;
    const text = section(request, "reply");
    const words = longestIn(text, Object.keys(replies));
    const reading = words === undefined ? "ignore" : await given(replies[words]!, request);
    return typeof reading === "string" ? { intent: reading, text } : reading;
  }
}

export interface Hold {
  /** Resolves with the first request that is held. */
  reached: Promise<ModelRequest>;
  /** Lets go of what is held, and holds nothing more. */
  release(): void;
}

export type ScriptedModel = Awaited<ReturnType<typeof startModel>>;

/** The stand-in's `url`, `requests`, `refusals`, `fault`, `until` and `close`, with scripts on top. */
export async function startModel(options: ModelServerOptions = {}) {
  const players = new Map<string, Player>();
  const holds = new Set<{ probe: Probe; reach: (request: ModelRequest) => void; released: Promise<void> }>();

  function taskOf(request: ModelRequest) {
    const task = section(request, "task");
    return players.has(task) ? task : longestIn(task, players.keys());
  }

  const server = await startModelServer(
    async (request) => {
      const holding = [...holds].filter(({ probe }) => probe(request));
      for (const { reach } of holding) reach(request);
      await Promise.all(holding.map(({ released }) => released));
      const task = taskOf(request);
      if (task === undefined) throw new Error(`no script for the ${request.kind} of "${section(request, "task")}"`);
      return players.get(task)!.answer(request);
    },
    { keep: Infinity, ...options },
  );

  /** Holds back the answers to requests that match, from now until `release`. */
  function hold(probe: Probe = () => true): Hold {
    let reach!: (request: ModelRequest) => void;
    let letGo!: () => void;
    const reached = new Promise<ModelRequest>((resolve) => (reach = resolve));
    const held = { probe, reach, released: new Promise<void>((resolve) => (letGo = resolve)) };
    holds.add(held);
    return {
      reached,
      release() {
        holds.delete(held);
        letGo();
      },
    };
  }

  return {
    ...server,
    hold,
    /** For a product that runs as a process. */
    env: { OPENAI_API_KEY: server.apiKey, OPENAI_BASE_URL: server.url, OPENAI_MODEL: "sample-model" },
    /** For `openModel`. */
    settings: (changes: Partial<ModelSettings> = {}) => modelSettings(server, changes),
    /**
     * Scripts the tasks that contain these words; the longest match wins, and "" matches any task.
     * What it returns is like the model's own `requests`, `until`, `hold` and `fault`, for this task alone.
     */
    script(words: string, script: Script | Step[]) {
      const task = words.trim();
      players.set(task, new Player(Array.isArray(script) ? { steps: script } : script));
      const own = (probe?: Probe) => (request: ModelRequest) => taskOf(request) === task && (!probe || probe(request));
      return {
        task,
        get requests() {
          return server.requests.filter(own());
        },
        until: (probe?: Probe) => server.until(own(probe)),
        hold: (probe?: Probe) => hold(own(probe)),
        fault: (answer: Answer, { when, times }: { when?: Probe; times?: number } = {}) =>
          server.fault(answer, { when: own(when), times }),
      };
    },
  };
}

export function modelSettings(
  server: { url: string; apiKey: string },
  changes: Partial<ModelSettings> = {},
): ModelSettings {
  return { ...standInSettings(server, "sample-model"), ...changes };
}
