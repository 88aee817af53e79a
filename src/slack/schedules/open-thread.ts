import type { Lease } from "../../queue/lease.js";
import { timeInZone, timingInWords } from "../../runs/timing.js";
import type { Opening } from "../../schedules/firing.js";
import type { ListedSchedule } from "../../schedules/schedule.js";
import { MOST_MISSED } from "../../schedules/timer.js";
import { codeOf, isFinal, permalink } from "../api.js";
import { bold, fallbackText, line, link, mention, paragraph, small } from "../cards/blocks.js";
import type { Card } from "../cards/card.js";
import { Delivery } from "../delivery/deliver.js";
import { readSent } from "../delivery/sent.js";
import type { SlackServices } from "../services.js";

const KEY = "firing";

/** It mentions the owner, because Slack tells people of a thread's replies only if they are part of it. */
function openingCard(schedule: ListedSchedule, scheduleUrl: string): Card {
  const { owner, task, channel, timing, lastDueAt, missed } = schedule;
  // Feedback may have changed the time since the task was written, so the task's own words are not enough.
  const thisTime =
    "cron" in timing && lastDueAt ? ` This one was due on ${timeInZone(lastDueAt, timing.timeZone)}.` : "";
  const due = `${line(timingInWords(timing), 1000)}.${thisTime}`;
  const later = missed === 1 ? "1 later time" : `${missed}${missed === MOST_MISSED ? " or more" : ""} later times`;
  return {
    key: KEY,
    channel,
    phase: "",
    text: fallbackText(`Scheduled run: ${task}`),
    blocks: [
      paragraph(
        ["🗓️ ", bold("Scheduled run"), " for ", mention(owner), " · ", link(scheduleUrl, "Open the schedule")],
        [`“${line(task, 500)}”`],
      ),
      small(missed > 0 ? `${due} I was away then, and also missed ${later}. This one run stands for them all.` : due),
    ],
  };
}

/** The message is recorded under the id of the run to come, so after a crash it is found and not posted again. */
export async function openThread(slack: SlackServices, schedule: ListedSchedule, lease: Lease): Promise<Opening> {
  const { database, channels, identity } = slack;
  const { channel, thread } = schedule;
  const delivery = new Delivery(slack, lease, await readSent(database.db, lease.key.subject), Date.now());
  if (!delivery.sent.get(KEY)?.hash)
    await delivery.send(openingCard(schedule, permalink(identity, { channel, ts: thread })));
  const afterMs = delivery.conclude();
  const sent = delivery.sent.get(KEY);
  if (sent?.problem) return { kind: "refused", code: sent.problem };
  if (!sent?.ts) return { kind: "later", afterMs: afterMs ?? slack.patience.firstRetryMs };
  try {
    // Rules may read the channel's name, and it may have been renamed or made private since the plan was approved.
    const [channelName, isPublic] = await Promise.all([channels.nameOf(channel), channels.isPublic(channel)]);
    return { kind: "opened", thread: sent.ts, channelName, isPublic };
  } catch (error) {
    if (!isFinal(error)) throw error;
    return { kind: "refused", code: codeOf(error) ?? "" };
  }
}
