// Each row's figures in words, as `[measure, result]`.

export const fixed = (value, digits = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const ms = (value) => `${fixed(value, value < 100 ? 1 : 0)} ms`;
const mb = (value) => `${fixed(value)} MB`;
const seconds = (value) => `${fixed(value / 1000, 1)} s`;
const rate = (value) => fixed(value, 1);

const against = (measure, value, base, unit) => [measure, `${unit(value)} against ${unit(base)}`];

const beside = (now, released) => (measure, say) => [measure, say(now), released ? say(released) : ""];

export const RESULTS = {
  backlog: ({ waiting, events, none, full }) => [
    ["Last click to tool", ms(none.voteMs)],
    [`The same with ${fixed(waiting)} actions waiting and ${fixed(events)} events`, ms(full.voteMs)],
    against("With that backlog and without: Home of an approver of all of them", full.homeMs, none.homeMs, ms),
    against("The same: Home of an approver of none", full.emptyHomeMs, none.emptyHomeMs, ms),
    against("The same: resident memory", full.rssMb, none.rssMb, mb),
    against("The same: idle statements a second", full.idlePerSecond, none.idlePerSecond, rate),
  ],
  memory({ idleMb, stages }) {
    const [first, last] = [stages[0], stages.at(-1)];
    const when = `after ${fixed(last.runs)} runs against ${fixed(first.runs)}`;
    return [
      ["Memory of an idle process", mb(idleMb)],
      against(`Resident memory ${when}`, last.rssMb, first.rssMb, mb),
      against(`Live heap ${when}`, last.heapMb, first.heapMb, mb),
    ];
  },
  burst: ({ people, slowestAckMs, unacknowledged, lost, allPlannedMs }) => [
    [`${people} mentions at once: slowest acknowledgement`, `${ms(slowestAckMs)}; ${unacknowledged} timed out`],
    ["The same: mentions lost", `${lost}; all plans posted in ${seconds(allPlannedMs)}`],
  ],
  steps: ({ oneMs, fiveMs }) => [against("Five independent steps against one", fiveMs, oneMs, ms)],
  posts: ({ action, wholeRun }) => [
    ["Posts and updates for a two-vote action, DMs aside", `${action} (${wholeRun} for its whole run)`],
  ],
  limits({ waiting, calm, storm }) {
    const row = (measure, key) => [
      `Rate limits on, ${fixed(waiting)} waiting: slowest ${measure}`,
      `${ms(storm[key].slowestMs)} in the storm, ${ms(calm[key].slowestMs)} in calm`,
    ];
    return [row("new plan card", "plan"), row("result of a click", "click")];
  },
  processes({ runs, shares, duplicates }) {
    const twice = Object.values(duplicates).reduce((sum, count) => sum + count);
    return [[`Four processes, ${runs} runs`, `${twice} duplicates; tool calls shared ${shares.join(" / ")}`]];
  },
  bulk({ small, large, sum }) {
    const sizes = `${fixed(large.rows)} rows against ${small.rows}`;
    return [
      [
        `${fixed(large.rows)} refunds from a spreadsheet`,
        `${large.clicks} clicks, ${large.modelCalls} model calls, ${fixed(large.tokens)} tokens, ${large.sends} Slack sends`,
      ],
      ["The same: last vote acknowledged, and last call made", `${ms(large.ackMs)}, ${seconds(large.ranMs)}`],
      against(`${sizes}: time`, large.wholeMs, small.wholeMs, seconds),
      against(`${sizes}: SQL statements`, large.statements, small.statements, fixed),
      [`A script sums ${fixed(sum.rows)} rows: added memory`, `${mb(sum.moreMb)}, in a run of ${seconds(sum.ms)}`],
    ];
  },
  gateway: ({ directMs, gatewayMs, hookMs, execMs, waiting, addedMb, idlePerSecond, waitingPerSecond }) => [
    against("A `low` call through the gateway against the same call made directly", gatewayMs, directMs, ms),
    [`${fixed(waiting)} waiting requests: resident memory added`, addedMb > 0 ? mb(addedMb) : "too little to measure"],
    against("The same: statements a second, against none waiting", waitingPerSecond, idlePerSecond, rate),
    ["`hook` and `exec`: from the start to the first request", `${ms(hookMs)}, ${ms(execMs)}`],
  ],
};

/** The rows that can measure a released build too, as `[measure, result, released]`. */
export const COMPARED = {
  model({ now, released, modelMs }) {
    const row = beside(now, released);
    return [
      row("Characters of an executor request, 200 read tools connected", ({ executor }) => fixed(executor)),
      row("Characters to read one typed reply, beside 40 waiting calls", ({ reply }) => fixed(reply)),
      row("Characters for nine playground examples", ({ examples }) => fixed(examples)),
      row(
        "Executor requests that begin with the whole of the one before",
        ({ extending, laterTurns }) => `${extending} of ${laterTurns}`,
      ),
      row(`Mention to first sign of life, the model taking ${modelMs / 1000} s`, ({ signMs }) => ms(signMs)),
    ];
  },
  cost: ({ now, released }) => [
    beside(now, released)(
      "CPU for a run with a two-vote action, Node + Postgres",
      ({ nodeMs, postgresMs }) => `${fixed(nodeMs)} + ${fixed(postgresMs)} ms`,
    ),
  ],
  growth({ now, released }) {
    const row = (key, what) =>
      beside(now, released)(
        `Bytes read from Postgres, ${10 * now[key].size} ${what} against ${now[key].size}`,
        ({ [key]: { small, large } }) => `${fixed(large / small, 1)} × (${fixed(large / 1e6, 1)} MB)`,
      );
    return [
      row("signedCalls", "calls signed one by one"),
      row("batchedCalls", "reads in one turn"),
      row("turns", "turns"),
      row("approvers", "approvers"),
    ];
  },
};
