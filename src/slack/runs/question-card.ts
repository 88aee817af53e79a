import type { KnownBlock } from "@slack/types";
import type { Question } from "../../runs/run.js";
import {
  bold,
  button,
  buttons,
  fallbackText,
  fitsMessage,
  line,
  markup,
  paragraph,
  small,
  words,
  type Line,
} from "../cards/blocks.js";
import { nameOf, type Content } from "../cards/card.js";
import type { RunBoard } from "./board.js";

const LONGEST_LABEL = 70;

export function questionLines({ problem, question }: Question): Line[] {
  return [["💬 ", bold(line(question, 600))], ...(problem.trim() ? [[words(problem, 600)]] : [])];
}

export function questionCard(board: RunBoard, asked: Question): Content {
  const { id, question, context, options, answer, answeredBy, closedAt } = asked;
  if (closedAt) {
    const ending: Line = answeredBy
      ? [bold(`${nameOf(board, answeredBy)} answered: `), words(answer ?? "", 1500)]
      : ["The run ended before this was answered."];
    return {
      text: fallbackText(`${answeredBy ? "Answered" : "No longer asked"}: ${question}`),
      blocks: [paragraph(...questionLines(asked), ending)],
      phase: "closed",
    };
  }
  // A button's label is short, so long options are listed in full and picked by number.
  const isListed = options.some((option) => line(option, 200).length > LONGEST_LABEL);
  const list = isListed ? options.map((option, index): Line => [`${index + 1}. ${line(option, 200)}`]) : [];
  const choices = options.map((option, index) =>
    button(line(isListed ? `${index + 1}. ${option}` : option, LONGEST_LABEL), `choose ${index}`, `${id} ${index}`),
  );
  const draw = (contextLength: number): KnownBlock[] => [
    paragraph(...questionLines(asked), ...list),
    ...(context.trim() ? [small(words(context, contextLength))] : []),
    ...(choices.length > 0 ? [buttons(...choices)] : []),
    buttons(
      button("Answer", "answer", id, options.length === 0 ? "primary" : undefined),
      button("Cancel Run", "cancel", asked.runId),
    ),
    markup("Paused until you answer. Use Answer for your own words, or reply in the thread."),
  ];
  const full = draw(1200);
  return {
    text: fallbackText(`Question: ${question}`),
    blocks: fitsMessage(full) ? full : draw(300),
    whole: true,
    phase: "open",
  };
}
