// The checks behind the crash suite and `npm run chaos` can fail: each is shown a real run with one thing falsified.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Report } from "../chaos/chaos.js";
import { hasPassed } from "../chaos/report.js";
import { check, duplicates, type Findings, NOTHING_WRONG } from "./checks.js";
import { testSite } from "./kit.js";
import { EVERYTHING } from "./site.js";

test("each check finds its own kind of fault, and only that", async () => {
  const site = await testSite({ config: EVERYTHING });
  const program = await site.start();
  const { crowd, slack } = site;
  const telling = await site.play(site.begin("whole"));
  await site.expectPromisesKept();
  await program.end();

  async function finds(expected: Partial<Record<keyof Findings, RegExp[]>>, tellings = [telling]) {
    const findings = await check(crowd, tellings);
    const wanted = Object.entries(expected).map(([name, all]) => [name, all.map((it) => expect.stringMatching(it))]);
    expect(findings).toEqual({ ...NOTHING_WRONG, ...Object.fromEntries(wanted) });
    expect(hasPassed({ findings, crashes: [] } as unknown as Report)).toBe(wanted.length === 0);
  }
  const ledger = join(site.folder, "data/ledger");
  const [trueLedger, [, refund]] = [readFileSync(ledger, "utf8"), site.ledger()];

  const secondVote = telling.clicks.find(({ by }) => by === "U0WEN")!;
  writeFileSync(ledger, trueLedger.replace(`"at":${refund!.at}`, `"at":${secondVote.sentAt - 1}`));
  await finds({ withoutQuorum: [/too few votes/] });
  writeFileSync(ledger, trueLedger.replace('"amount":900', '"amount":9000'));
  await finds({ withoutQuorum: [/other arguments/] });
  writeFileSync(ledger, trueLedger.replace(`${JSON.stringify(refund)}\n`, ""));
  await finds({ untrueCards: [/refund is succeeded, but the ledger/] });
  writeFileSync(ledger, trueLedger);
  appendFileSync(ledger, `${JSON.stringify(refund)}\n`);
  await finds({ startedTwice: [/refund started again/] });
  writeFileSync(ledger, trueLedger.replace(`"at":${refund!.at},"times":0`, `"at":${refund!.at},"times":1`));
  await finds({ onChangedFact: [/signed at 0 earlier refunds, and ran at 1/] }, [
    { ...telling, refundedByHandAt: secondVote.sentAt - 1 },
  ]);
  await finds({}, [{ ...telling, refundedByHandAt: refund!.at }]);
  writeFileSync(ledger, trueLedger);
  const stoppedAt = (ackedAt: number) => [{ ...telling, stop: { word: telling.mention, ackedAt } }];
  await finds({ afterStop: [/refund started after/, /add_note started after/] }, stoppedAt(secondVote.sentAt - 1));
  await finds({ afterStop: [/add_note started after/] }, stoppedAt(refund!.at));

  // Priya and her deputy fill one seat between them.
  const votes = telling.clicks.map((it) => ({ ...it, by: { U0OMAR: "U0PRIYA", U0WEN: "U0FELIX" }[it.by] ?? it.by }));
  const { withoutQuorum } = await check(crowd, [{ ...telling, clicks: votes }]);
  expect(withoutQuorum).toEqual([expect.stringMatching(/refund had too few votes/)]);

  telling.clicks.push({ ...secondVote, by: "U0PRIYA" });
  await finds({ lost: [/U0PRIYA's click/] });
  telling.clicks.pop();
  await site.sql("update runs set thread = 'x' || thread");
  await finds({ lost: [/the mention has no run/], stuck: [/not started/], auditBreaks: Array(3).fill(/no action/) });
  await site.sql("update runs set thread = substr(thread, 2), ended_at = null, status = 'running'");
  await finds({ stuck: [/the run is running/] });
  await site.sql("update runs set ended_at = now(), status = 'completed'");

  const { messages } = slack.playground;
  const { message: card } = crowd.cards(telling).find(({ key }) => key.startsWith("team"))!;
  messages.update(card, { blocks: slack.versions(card)[0]!.blocks });
  await finds({ untrueCards: [/team .* shows/] });
  messages.update(card, { blocks: card.blocks });
  messages.post(card);
  expect(duplicates(crowd)).toHaveLength(1);
  await finds({});

  // Only a superuser gets past the trigger that guards the trail.
  const edit = (change: string) => site.sql(`begin; set local session_replication_role = replica; ${change}; commit`);
  await edit("update events set data = '{}' where kind = 'run.started'");
  await finds({ auditBreaks: [/does not match its hash/] });
  await edit("delete from events where kind = 'run.completed'; delete from votes where voter = 'U0WEN'");
  await finds({ lost: [/U0WEN's click/], auditBreaks: [/no run.completed event/, /does not match its hash/] });
});
