import { connect, type Fetch } from "./connection.js";
import type { Conversation, Ending, Reply } from "./dialect.js";
import { complaintError, isBadOutput, isOverflow, quote } from "./failure.js";
import { DIALECTS, historySize } from "./history.js";
import { ModelError, type ModelSettings, type Usage } from "./model.js";
import { adaptConversation, adaptOptions, isLasting, type Quirk, suspectedQuirks } from "./quirks.js";

export type Reading<T> = { ok: true; value: T } | { ok: false; problem: string };

/** An answer that could not be used, which the second try tells the model of. */
export interface Mistake {
  reply: Reply;
  problem: string;
}

export interface Question<T> {
  /** `room` is the budget for the history, in characters. */
  conversation(room: number, mistake: Mistake | null): Conversation;
  read(reply: Reply): Reading<T>;
  signal: AbortSignal;
}

export type Ask = <T>(question: Question<T>) => Promise<{ value: T; usage: Usage; quirks: ReadonlySet<Quirk> }>;

const LEAST_ROOM = 1000;
const UNFINISHED: Record<Exclude<Ending, "whole" | "broken">, string> = {
  length: "The answer was cut off before its end, and needs to be shorter.",
  filtered: "The answer was cut off by the provider's content filter.",
  malformed: "The answer was not well formed. A call needs an offered name, and a whole JSON object as its arguments.",
};

/** Halves the room until the conversation has become shorter. Null if it cannot. */
function lessRoom(conversationIn: (room: number) => Conversation, room: number): number | null {
  const size = (within: number): number => historySize(conversationIn(within).messages);
  const before = size(room);
  for (let less = Math.floor(room / 2); less >= LEAST_ROOM; less = Math.floor(less / 2)) {
    if (size(less) < before) return less;
  }
  return null;
}

function badReply(): Reply {
  return { text: "", calls: [], items: [], refusal: null, ending: "malformed", usage: { input: 0, output: 0 } };
}

export function openAsk(settings: ModelSettings, fetch: Fetch): Ask {
  const post = connect(settings, fetch);
  const dialect = DIALECTS[settings.api];
  const known = new Set<Quirk>(settings.images ? [] : ["no images"]);

  function parse(body: unknown): Reply {
    try {
      return dialect.reply(body);
    } catch {
      const advice = "If this lasts, an admin needs to check the model's base URL and OPENAI_API.";
      throw new ModelError(`The model's server sent something that is not an answer. ${advice}`, { retryable: true });
    }
  }

  return async <T>(question: Question<T>) => {
    const usage = { input: 0, output: 0 };
    const quirks = new Set(known);
    let room = settings.historyCharacters;

    /**
     * Goes again at once without whatever the server says it cannot take. Each quirk is tried once and the room only
     * shrinks, so this ends.
     */
    async function exchange(mistake: Mistake | null): Promise<Reply> {
      const conversationIn = (within: number): Conversation => question.conversation(within, mistake);
      for (;;) {
        const sent = adaptConversation(conversationIn(room), quirks);
        const outcome = await post(
          dialect.path,
          dialect.body(sent, adaptOptions(settings, sent, quirks)),
          question.signal,
        );
        if (outcome.ok) {
          for (const quirk of quirks) if (isLasting(quirk)) known.add(quirk);
          return parse(outcome.body);
        }
        const { complaint } = outcome;
        if (isBadOutput(complaint)) return badReply();
        const suspects = suspectedQuirks(complaint, sent, quirks);
        for (const quirk of suspects) quirks.add(quirk);
        if (suspects.length > 0) continue;
        const less = isOverflow(complaint) ? lessRoom(conversationIn, room) : null;
        if (less === null) throw complaintError(complaint, settings);
        room = less;
      }
    }

    const fail = (what: string, detail: string): ModelError =>
      new ModelError(`${what} ${quote(detail, settings.apiKey)}`, { retryable: false });

    async function answer(mistake: Mistake | null): Promise<T> {
      const reply = await exchange(mistake);
      usage.input += reply.usage.input;
      usage.output += reply.usage.output;
      const { ending, refusal } = reply;
      if (refusal !== null) throw fail("The model declined:", refusal);
      if (ending === "broken") throw new ModelError("The model's server broke off its answer.", { retryable: true });

      const reading: Reading<T> =
        ending === "whole" ? question.read(reply) : { ok: false, problem: UNFINISHED[ending] };
      if (reading.ok) return reading.value;
      if (mistake) throw fail("The model twice gave an answer that could not be used.", reading.problem);
      return answer({ reply, problem: reading.problem });
    }

    try {
      return { value: await answer(null), usage, quirks };
    } catch (error) {
      if (error instanceof ModelError && !question.signal.aborted) Object.assign(error.usage, usage);
      throw error;
    }
  };
}
