// Each row's figures against its targets, as `[measure, result, target, verdict]`.

export const fixed = (value, digits = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const ms = (value) => `${fixed(value, value < 100 ? 1 : 0)} ms`;
const mb = (value) => `${fixed(value)} MB`;
const times = (value) => `${fixed(value, 2)} ×`;

const missedBy = (value, target) => `**missed by ${fixed(Math.ceil(Math.abs(value / target - 1) * 100))}%**`;
const atLeast = (value, target) => (value >= target ? "met" : missedBy(value, target));
const atMost = (value, target) => (value <= target ? "met" : missedBy(value, target));

function against(measure, value, base, most, unit) {
  return [measure, `${unit(value)} against ${unit(base)}`, `at most ${most} ×`, atMost(value / base, most)];
}

export const TARGETS = {
  cycle({ redis, postgres, dbos, langGraph }) {
    if (!redis || !postgres || !dbos || !langGraph) return [];
    const faster = (measure, ours, theirs, least) => {
      const ratio = ours.perSecond / theirs.perSecond;
      return [`Cycles a second, ${measure}`, times(ratio), `at least ${least} ×`, atLeast(ratio, least)];
    };
    const sooner = (load, words) =>
      ["p50", "p99"].map((at) =>
        against(`Vote to tool against DBOS, ${words}, ${at}`, redis[load][at], dbos[load][at], 1, ms),
      );
    return [
      faster("Redis queue against DBOS", redis, dbos, 1.5),
      faster("Redis queue against DBOS (the aim)", redis, dbos, 2),
      faster("Redis queue against LangGraph", redis, langGraph, 3),
      faster("Postgres queue against DBOS", postgres, dbos, 1),
      ...sooner("alone", "one at a time"),
      ...sooner("loaded", "32 at once"),
    ];
  },
  backlog: ({ waiting, events, none, full }) => [
    against(`${fixed(waiting)} waiting and ${fixed(events)} events: click to tool`, full.voteMs, none.voteMs, 1.2, ms),
    against("The same: Home tab of an approver of all of them", full.homeMs, none.homeMs, 1.2, ms),
    against("The same: Home tab of an approver of none", full.emptyHomeMs, none.emptyHomeMs, 1.2, ms),
    against("The same: resident memory", full.rssMb, none.rssMb, 1.1, mb),
    against("The same: live heap", full.heapMb, none.heapMb, 1.1, mb),
    [
      "The same: idle statements a second",
      `${fixed(full.idlePerSecond, 1)} against ${fixed(none.idlePerSecond, 1)}`,
      "no more, give or take a round of the sealer",
      atMost(full.idlePerSecond, none.idlePerSecond + 0.4),
    ],
  ],
  memory({ idleMb, stages }) {
    const [first, last] = [stages[0], stages.at(-1)];
    const when = `after ${fixed(last.runs)} runs against ${fixed(first.runs)}`;
    return [
      ["Memory of an idle process", mb(idleMb), "under 200 MB", atMost(idleMb, 200)],
      against(`Resident memory ${when}`, last.rssMb, first.rssMb, 1.1, mb),
      against(`Live heap ${when}`, last.heapMb, first.heapMb, 1.1, mb),
    ];
  },
  burst({ people, slowestAckMs, unacknowledged, lost, allPlannedMs }) {
    const late = unacknowledged > 0 ? `**missed: ${unacknowledged} timed out**` : "met";
    const planned = `${lost}; all plans posted in ${fixed(allPlannedMs / 1000, 1)} s`;
    return [
      [`${people} mentions at once: slowest acknowledgement`, ms(slowestAckMs), "under 3,000 ms", late],
      ["The same: mentions lost", planned, "none", lost > 0 ? "**missed**" : "met"],
    ];
  },
  steps: ({ oneMs, fiveMs }) => [against("Five independent steps against one", fiveMs, oneMs, 1.3, ms)],
  posts: ({ action, wholeRun }) => [
    [
      "Posts and updates for a two-vote action, DMs aside",
      `${action} (${wholeRun} for its whole run)`,
      "at most 6",
      atMost(action, 6),
    ],
  ],
  limits({ waiting, calm, storm }) {
    // Queueing behind even one rate-limited call costs a second or more.
    const row = (measure, key) => [
      `Rate limits on, ${fixed(waiting)} waiting: slowest ${measure}`,
      `${ms(storm[key].slowestMs)} in the storm, ${ms(calm[key].slowestMs)} in calm`,
      "under 1,000 ms",
      atMost(storm[key].slowestMs, 1000),
    ];
    return [row("new plan card", "plan"), row("result of a click", "click")];
  },
  bulk({ small, large, sum }) {
    const count = (measure, value, most) => [measure, fixed(value), `at most ${fixed(most)}`, atMost(value, most)];
    const within = (measure, value, most) => [measure, ms(value), `under ${ms(most)}`, atMost(value, most)];
    const sizes = `${fixed(large.rows)} rows against ${small.rows}`;
    return [
      count(`${fixed(large.rows)} refunds from a spreadsheet: clicks`, large.clicks, 6),
      count("The same: model calls", large.modelCalls, 8),
      count("The same: tokens sent", large.tokens, 30_000),
      count("The same: Slack posts, updates and uploads", large.sends, 30),
      within("The same: last vote acknowledged", large.ackMs, 1000),
      within("The same: last vote to last call", large.ranMs, 20_000),
      against(`${sizes}: time`, large.wholeMs, small.wholeMs, 12, ms),
      against(`${sizes}: SQL statements`, large.statements, small.statements, 12, fixed),
      [
        `A script sums ${fixed(sum.rows)} rows: added memory`,
        `${mb(sum.moreMb)}, in a run of ${fixed(sum.ms / 1000, 1)} s`,
        "under 400 MB",
        atMost(sum.moreMb, 400),
      ],
    ];
  },
  model({ now, released, modelMs }) {
    const beside = (key, unit) => `${unit(now[key])}${released ? ` (released: ${unit(released[key])})` : ""}`;
    const row = (measure, key, most, unit = fixed) => [
      measure,
      beside(key, unit),
      `at most ${unit(most)}`,
      atMost(now[key], most),
    ];
    const turns = ({ extending, trimmed, laterTurns }) => `${extending} of ${laterTurns}, and ${trimmed} after a trim`;
    return [
      row("Characters of an executor request, 200 read tools connected", "executor", 12_000),
      row("Characters to read one typed reply, beside 40 waiting calls", "reply", 6000),
      ...(released ? [row("Characters for the released playground examples", "examples", released.examples / 2)] : []),
      [
        "Executor requests that begin with the whole of the one before",
        `${turns(now)}${released ? ` (released: ${turns(released)})` : ""}`,
        "all, until history is trimmed",
        atLeast(now.extending + now.trimmed, now.laterTurns),
      ],
      row(`Mention to first sign of life, the model taking ${modelMs / 1000} s`, "signMs", modelMs / 10, ms),
    ];
  },
  gateway({ directMs, gatewayMs, hookMs, execMs, waiting, addedMb, idlePerSecond, waitingPerSecond }) {
    const start = (name, value) => [
      `\`${name}\`: from its start to its first request`,
      ms(value),
      "under 300 ms",
      atMost(value, 300),
    ];
    return [
      [
        "A `low` call through the gateway against the same call made directly",
        `${ms(gatewayMs)} against ${ms(directMs)}`,
        "at most 25 ms more",
        atMost(gatewayMs - directMs, 25),
      ],
      [`${fixed(waiting)} waiting requests: resident memory added`, mb(addedMb), "under 50 MB", atMost(addedMb, 50)],
      [
        "The same: statements a second",
        `${fixed(waitingPerSecond, 1)} against ${fixed(idlePerSecond, 1)}`,
        "no more, give or take a round of the sealer",
        atMost(waitingPerSecond, idlePerSecond + 0.4),
      ],
      start("hook", hookMs),
      start("exec", execMs),
    ];
  },
  processes({ runs, shares, duplicates }) {
    const twice = Object.values(duplicates).reduce((sum, count) => sum + count);
    const verdict = twice === 0 && !shares.includes(0) ? "met" : "**missed**";
    const result = `${twice} duplicates; tool calls shared ${shares.join(" / ")}`;
    return [[`Four processes, ${runs} runs`, result, "shared, no duplicates", verdict]];
  },
};
