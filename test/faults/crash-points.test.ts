// Records the points that a story passes, then kills the real process at each of them.
// A story has a stage for each thing that people do. Every stage starts from rest, so its points come in a known number,
// and one telling can take a kill in each stage.
import { expect, test } from "vitest";
import type { Telling } from "./crowd.js";
import { testSite } from "./kit.js";
import type { Program, Trap } from "./program.js";
import { EVERYTHING } from "./site.js";

const IS_FULL = process.env.TEST_FULL === "1";
const LANES = IS_FULL ? 3 : 2;

interface Target {
  stage: number;
  at: string;
  nth: number;
  misses: number;
}

const CUT_OFF = "select from actions where scope_id = any($1) and sends > 0 and status <> 'succeeded'";

const label = ({ stage, at, nth }: Target) => `${stage}: ${at} #${nth}`;

/** A site of its own, whose process is started again whenever it dies. */
async function openLane(story: string) {
  const externalTools = { deploy: { ...EVERYTHING.externalTools.deploy, timeout: "5s" } };
  const config = { ...EVERYTHING, externalTools, code: { timeout: "10s" } };
  const site = await testSite({ config, toolTimeout: "2s", env: { COUNTERSIGN_LEASE_SECONDS: "1" } });
  const lane = { site, program: site.start() };
  const restartOnTrap = (program: Program) => {
    program.onTrapped = () => (lane.program = program.ended.then(() => site.start()).then(restartOnTrap));
    return program;
  };
  restartOnTrap(await lane.program);
  if (story === "covered") await site.crowd.arrangeCover();
  await expect.poll(site.isIdle).toBe(true);
  return lane;
}

type Lane = Awaited<ReturnType<typeof openLane>>;

async function tell(
  lane: Lane,
  story: string,
  trapFor: (stage: number) => Trap,
  afterStage: (stage: number, program: Program) => void,
) {
  const { site } = lane;
  let telling: Telling | undefined;
  const isLeft = (stage: number) => !telling || (stage <= telling.beats.length + 1 && !site.crowd.isOver(telling));
  for (let stage = 0; isLeft(stage); stage++) {
    const program = await lane.program;
    await program.set(trapFor(stage));
    // Someone new each time, as only a person's first mention looks them up.
    telling ??= site.begin(story, site.slack.addPerson({ name: `Sample ${site.crowd.tellings.length}` }));
    await site.play(telling, stage - 1);
    await program.set(null);
    afterStage(stage, program);
  }
  return site.play(telling!);
}

/** Tells the story once undisturbed, and then with a kill at each point that `isWanted`. Gives all its points. */
async function killThroughout(story: string, isWanted: (target: Target) => boolean) {
  const lanes = await Promise.all(Array.from({ length: LANES }, () => openLane(story)));
  const found: Target[] = [];
  const note = (stage: number, program: Program) => {
    // The sealer and an open Home tab keep their own time, and the end of a job is no side of an effect.
    const points = program.takePoints().filter((at) => !/^after:work|commit (seal|refresh-homes)$/.test(at));
    for (const [index, at] of points.entries())
      found.push({ stage, at, nth: points.slice(0, index + 1).filter((each) => each === at).length, misses: 0 });
  };
  const outcomeOf = async ({ site }: Lane, { run, order }: Telling) => ({
    ending: await site.sql("select status from runs where id = $1", [run]),
    calls: site.ledger().filter(({ args }) => args.order === order).length,
  });
  const usual = await outcomeOf(lanes[0]!, await tell(lanes[0]!, story, () => ({ record: true }), note));

  const left = found.filter(isWanted);
  const [hit, missed]: [Target[], Target[]] = [[], []];
  const take = (stage: number) => {
    const index = left.findIndex((target) => target.stage === stage);
    return index < 0 ? undefined : left.splice(index, 1)[0];
  };
  async function work(lane: Lane) {
    while (left.length > 0) {
      const killedAt: Target[] = [];
      let target: Target | undefined;
      const telling = await tell(
        lane,
        story,
        (stage) => {
          target = take(stage);
          return target ? { ...target, signal: "SIGKILL" } : null;
        },
        (_, program) => target && (program.trapped ? killedAt : ++target.misses < 3 ? left : missed).push(target),
      );
      const when = `after kills at ${killedAt.map(label).join("; ")}`;
      await lane.site.expectPromisesKept([telling], when);
      const { ending, calls } = await outcomeOf(lane, telling);
      expect(ending, when).toEqual(usual.ending);
      // Only a kill between a claim and its result may leave a call unmade. Any kill can land there, as cards are sent
      // while calls run.
      const cutOff = await lane.site.sql(CUT_OFF, [telling.scopes]);
      if (cutOff.length === 0) expect(calls, when).toBe(usual.calls);
      hit.push(...killedAt);
    }
    // The last kill may have come after the story's last effect, and closing the site would cut the restart short.
    await lane.program;
  }
  await Promise.all(lanes.map(work));

  // How many jobs and Slack calls a stage takes depends on timing, as updates merge. The rest comes at least once.
  expect(missed.filter(({ at, nth }) => nth === 1 && !/:(job|slack) /.test(at)).map(label)).toEqual([]);
  expect(missed.length).toBeLessThanOrEqual(hit.length / 9);
  if (IS_FULL) console.log(`${story}: killed at ${hit.length} points.`, missed.map(label));
  return { found, calls: usual.calls };
}

/** Around the tool calls, where a mistake costs most, and one of each other kind. */
const SAMPLE = [
  "0: after:commit start-run #1",
  "0: after:slack chat.postMessage #1",
  "1: before:job work #1",
  "1: after:model step #1",
  "2: before:commit vote #1",
  "2: after:commit vote #1",
  "3: after:recheck refund #1",
  "3: after:tool refund #1",
  "3: after:commit record #1",
  "4: before:tool add_note #1",
  "4: after:tool add_note #1",
];

test("killed at any point of a whole story, it keeps every promise", { timeout: 1_200_000 }, async () => {
  const { found, calls } = await killThroughout("whole", (target) => IS_FULL || SAMPLE.includes(label(target)));
  expect(calls).toBe(3);
  expect(new Set(found.map(({ at }) => at.split(" ")[0])).size).toBe(12);
  expect(found.map(label)).toEqual(expect.arrayContaining(SAMPLE));
});

/** Each with the calls that it makes, and the stage at which it parts from the whole story. */
const OTHERS = [
  { story: "stopped", calls: 0, from: 3 },
  { story: "changed", calls: 1, from: 4 },
  { story: "bulk", calls: 60, from: 1 },
  { story: "granted", calls: 3, from: 3 },
  { story: "covered", calls: 1, from: 2 },
  { story: "scheduled", calls: 1, from: 1 },
  { story: "clientDeploys", calls: 1, from: 0 },
  { story: "clientRefunds", calls: 1, from: 0 },
];

for (const { story, calls, from } of IS_FULL ? OTHERS : [])
  test(`killed after any effect of the story "${story}", it keeps every promise`, { timeout: 600_000 }, async () => {
    // A client's owner is looked up only once, so that commit cannot be met again.
    const EFFECT = /^after:(commit (?!save-people)|recheck|tool|slack (chat.postMessage|files))/;
    const isWanted = ({ stage, at, nth }: Target) => stage >= from && nth <= 2 && EFFECT.test(at);
    expect((await killThroughout(story, isWanted)).calls).toBe(calls);
  });

if (IS_FULL)
  test.each(["before", "after"])(
    "killed %s cover is committed, it is set once and its deputy is told",
    async (when) => {
      const site = await testSite({ config: EVERYTHING, env: { COUNTERSIGN_LEASE_SECONDS: "1" } });
      const doomed = await site.start();
      await doomed.set({ at: `${when}:commit cover`, nth: 1, signal: "SIGKILL" });
      await expect(site.crowd.arrangeCover()).rejects.toThrow("did not answer");
      await site.start();
      await site.crowd.arrangeCover();
      await site.slack.card(site.slack.felix.dmChannel, "Priya is away");
      await site.play(site.begin("covered"));
      expect(await site.sql("select from events where kind like 'cover.%'")).toHaveLength(1);
      expect(site.called()).toEqual(["refund"]);
      await site.expectPromisesKept();
    },
  );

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
