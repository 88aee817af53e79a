import { isInMainBox } from "../../runs/messages.js";
import { bold, button, buttons, fallbackText, line, paragraph, small } from "../cards/blocks.js";
import type { Card } from "../cards/card.js";
import type { RunBoard } from "./board.js";

/** A reply is usually read sooner than this, and then nothing needs saying. */
export const HOLD_SHOWS_AFTER_MS = 8000;

/** Says why a run's calls wait for the requester's own message, where they wrote it. Null while nothing holds them. */
export function holdCard({ run, holding }: RunBoard): Card | null {
  const [first] = holding;
  const newest = holding.at(-1);
  if (!first || !newest || run.endedAt) return null;
  const value = `${run.id} ${newest.ts}`;
  const place = {
    key: `hold ${first.ts}`,
    channel: first.channel,
    thread: isInMainBox(first) ? undefined : first.thread,
    fallback: run.requester,
    isPassing: true,
  };
  const task = `“${line(run.task, 150)}”`;
  const [cancel, goOn] = [button("Cancel Run", "cancel", run.id, "danger"), button("Go on", "go_on", value)];
  if (first.status === "which_run") {
    const blocks = [
      paragraph(["⏸️ ", bold("Which task should I stop? This one: "), task]),
      buttons(cancel, button("Cancel all", "cancel_all", value), goOn),
      small("None of your calls here starts until you choose. Cancelling one lets the others go on."),
    ];
    return { ...place, text: fallbackText(`Should I stop ${task}?`), blocks, phase: "which" };
  }
  const cause = first.problem ? line(first.problem, 400) : "The model is slow to answer.";
  const blocks = [
    paragraph(
      ["⏸️ ", bold("I have not been able to read your message, so no call starts for "), task],
      [`${cause}${first.status === "new" ? " I will keep trying." : ""}`],
    ),
    buttons(goOn, cancel),
    small("Go on carries on as if you had not written it."),
  ];
  const notBefore = first.problem ? 0 : first.receivedAt.getTime() + HOLD_SHOWS_AFTER_MS;
  return {
    ...place,
    text: "Your calls wait until I have read your message.",
    blocks,
    phase: `${first.status} ${newest.ts}`,
    notBefore,
  };
}
