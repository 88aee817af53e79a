// Records the points that one whole story passes, then kills the real process at each of them.
// A story has five stages, one for each thing that a person does. Every stage starts from rest, so its points come in a
// known number, and one story can take a kill in each stage.
import { expect, test } from "vitest";
import type { Program, Trap } from "./program.js";
import { testSite, type TestSite } from "./kit.js";
import { FACTS } from "./site.js";

const IS_FULL = process.env.TEST_FULL === "1";
const STAGES = ["mention", "plan approved", "first vote", "second vote", "own approval"];
const LANES = IS_FULL ? 4 : 2;

interface Target {
  stage: number;
  at: string;
  nth: number;
  misses: number;
}

const label = ({ stage, at, nth }: Target) => `${STAGES[stage]}: ${at} #${nth}`;

/** A site of its own, whose process is started again whenever it dies. */
async function openLane() {
  const site = await testSite({ config: { facts: FACTS }, toolTimeout: "1s", env: { COUNTERSIGN_LEASE_SECONDS: "1" } });
  const lane = { site, program: site.start() };
  const restartOnTrap = (program: Program) => {
    program.onTrapped = () => (lane.program = program.ended.then(() => site.start()).then(restartOnTrap));
    return program;
  };
  restartOnTrap(await lane.program);
  return lane;
}

async function tell(
  lane: { site: TestSite; program: Promise<Program> },
  trapFor: (stage: number) => Trap,
  afterStage: (stage: number, program: Program) => void,
) {
  let telling;
  for (const stage of STAGES.keys()) {
    if (telling && lane.site.crowd.isOver(telling)) break;
    const program = await lane.program;
    await program.set(trapFor(stage));
    // Someone new each time, as only a person's first mention looks them up.
    telling ??= lane.site.begin(
      "whole",
      lane.site.slack.addPerson({ name: `Sample ${lane.site.crowd.tellings.length}` }),
    );
    await lane.site.play(telling, stage - 1);
    await program.set(null);
    afterStage(stage, program);
  }
  return lane.site.play(telling!);
}

/** Around the tool calls, where a mistake costs most, and one of each other kind. */
const SAMPLE = [
  "mention: after:commit start-run #1",
  "mention: after:slack chat.postMessage #1",
  "plan approved: before:job work #1",
  "plan approved: after:model step #1",
  "first vote: before:commit vote #1",
  "first vote: after:commit vote #1",
  "second vote: after:recheck refund #1",
  "second vote: after:tool refund #1",
  "second vote: after:commit record #1",
  "own approval: before:tool add_note #1",
  "own approval: after:tool add_note #1",
];

test("killed at any point of a story, it keeps every promise", { timeout: 1_200_000 }, async () => {
  const lanes = await Promise.all(Array.from({ length: LANES }, openLane));
  const found: Target[] = [];
  const note = (stage: number, program: Program) => {
    // The sealer keeps its own time, and the end of a job is no side of an effect.
    const points = program.takePoints().filter((at) => !/^after:work|commit seal$/.test(at));
    for (const [index, at] of points.entries())
      found.push({ stage, at, nth: points.slice(0, index + 1).filter((each) => each === at).length, misses: 0 });
  };
  await tell(lanes[0]!, () => ({ record: true }), note);
  expect(lanes[0]!.site.called()).toEqual(["get_order", "refund", "add_note"]);
  expect(new Set(found.map(({ at }) => at.split(" ")[0])).size).toBe(12);
  expect(found.map(label)).toEqual(expect.arrayContaining(SAMPLE));

  const left = found.filter((target) => IS_FULL || SAMPLE.includes(label(target)));
  const [hit, missed]: [Target[], Target[]] = [[], []];
  const take = (stage: number) => {
    const index = left.findIndex((target) => target.stage === stage);
    return index < 0 ? undefined : left.splice(index, 1)[0];
  };
  async function work(lane: (typeof lanes)[number]) {
    while (left.length > 0) {
      const killedAt: Target[] = [];
      let target: Target | undefined;
      const telling = await tell(
        lane,
        (stage) => {
          target = take(stage);
          return target ? { ...target, signal: "SIGKILL" } : null;
        },
        (_, program) => target && (program.trapped ? killedAt : ++target.misses < 3 ? left : missed).push(target),
      );
      const when = `after kills at ${killedAt.map(label).join("; ")}`;
      await lane.site.expectPromisesKept([telling], when);
      const [run] = await lane.site.sql("select status from runs where id = $1", [telling.run]);
      expect(run.status, when).toBe("completed");
      // Only a kill between a claim and its call, or a read's lost result, may leave a call unmade.
      const mayStopShort = killedAt.some(({ at }) => /after:commit (claim|record)|:tool|before:commit record/.test(at));
      const calls = lane.site.ledger().filter(({ args }) => args.order === telling.order);
      if (!mayStopShort) expect(calls, when).toHaveLength(3);
      hit.push(...killedAt);
    }
  }
  await Promise.all(lanes.map(work));

  // How many jobs and Slack calls a stage takes depends on timing, as updates merge. The rest always comes.
  expect(missed.filter(({ at }) => !/:(job|slack) /.test(at)).map(label)).toEqual([]);
  expect(missed.length).toBeLessThanOrEqual(found.length / 10);
  if (IS_FULL) console.log(`Killed at ${hit.length} of ${found.length} points.`, missed.map(label));
});

test("killed at any commit while starting, it starts again and works", { timeout: 600_000 }, async () => {
  const points = ["after:commit set-policy", "before:commit set-policy", "before:commit chores", "after:commit chores"];
  for (const at of IS_FULL ? points : points.slice(0, 1)) {
    const site = await testSite({ env: { COUNTERSIGN_LEASE_SECONDS: "1" } });
    const telling = site.begin("read");
    const doomed = site.launch(["start"], { TEST_TRAP: JSON.stringify({ at, nth: 1, signal: "SIGKILL" }) });
    expect(await doomed.ended).toBe("SIGKILL");
    await site.start();
    await site.play(telling);
    expect(site.called()).toEqual(["get_order"]);
    expect(await site.sql("select from events where kind = 'policy.changed'")).toHaveLength(1);
    await site.expectPromisesKept();
  }
});
