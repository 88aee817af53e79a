import { expect, test } from "vitest";
import { endCover } from "../../src/actions/cover.js";
import { revokeGrant, watchGrant } from "../../src/actions/grants.js";
import { inboxOf } from "../../src/actions/inbox.js";
import type { Signer } from "../../src/policy/seats.js";
import { reportActions } from "../../src/audit/report.js";
import { ADA, FELIX, GRANTED, INES, OMAR, openOffice, policyFrom, SAM, WEN } from "./office.js";

test("a grant covers only its requester, its client and its arguments, and only so many calls", async () => {
  const office = await openOffice([GRANTED]);
  const first = await office.earn();
  const others = [{ service: "search" }, { requester: SAM }, { client: "deploy-bot" }];
  for (const how of others) expect((await office.restart(how)).status).toBe("pending");

  const racing = await Promise.all([1, 2, 3, 4, 5].map(() => office.restart()));
  const covered = racing.filter(({ status }) => status === "approved");
  expect(covered).toHaveLength(3);
  for (const action of covered) await office.advance(action);
  expect(office.shop.changes()).toHaveLength(3);
  expect(await office.events("grant.ended")).toMatchObject([{ ending: "used_up", used: 3 }]);
  const named = [];
  for await (const { grant } of reportActions(office.database, { outcome: "succeeded" })) named.push(grant);
  expect(named).toEqual(covered.map(() => ({ id: first.id, signers: [OMAR, WEN] })));

  await office.earn({ client: "deploy-bot" });
  const askers = await Promise.all([null, "other-bot", "deploy-bot"].map((client) => office.restart({ client })));
  expect(askers.map(({ status }) => status)).toEqual(["pending", "pending", "approved"]);
});

test("one signer who approves the call alone means no grant", async () => {
  const office = await openOffice([GRANTED]);
  const first = await office.restart();
  await office.vote(OMAR, first);
  await office.grants(WEN, first);
  expect([await office.statusOf(first), (await office.restart()).status]).toEqual(["approved", "pending"]);
});

test("a grant never covers what is forbidden, asks more, is a repeat, or was rejected", async () => {
  const onHost = (host: string, terms: object) => ({ tool: "restart", when: `args.host == "${host}"`, ...terms });
  const office = await openOffice([
    GRANTED,
    onHost("vault", { tier: "forbidden" }),
    onHost("ledger", { ...GRANTED, need: { finance: 1 } }),
    onHost("edge", { tier: "high" }),
  ]);
  await office.vote(OMAR, await office.restart({ host: "refused", requester: SAM }), "reject");
  const { scopeId } = await office.earn({ host: "first" });

  const calls = [
    { host: "vault" },
    { host: "ledger" },
    { host: "edge" },
    { host: "refused" },
    { host: "first", id: scopeId },
  ];
  const statuses = [];
  for (const how of [...calls, { host: "first" }]) statuses.push((await office.restart(how)).status);
  expect(statuses).toEqual(["forbidden", "pending", "pending", "pending", "pending", "approved"]);
});

test("however a grant ends, a call under it that has not started goes back to its signers", async () => {
  const office = await openOffice([GRANTED], { cover: { groups: ["approvers"] } });
  const endings: Record<string, (id: string) => Promise<unknown>> = {
    revoked: (id) => revokeGrant(office.services, id, ADA),
    expired: () => office.sql("update grants set until = now()"),
    // The same policy comes back, and the grant must not come back with it.
    policy_changed: () =>
      office.changePolicy({ access: { directMessages: false } }).then(() => office.changePolicy({})),
    seat_lost: () => office.become(WEN, "deactivated"),
  };
  for (const [ending, end] of Object.entries(endings)) {
    const { id } = await office.earn();
    const waiting = await office.restart();
    expect(waiting.status).toBe("approved");
    await end(id);
    await office.advance(waiting);

    expect(await office.newest(waiting)).toMatchObject({ status: "pending", requirement: { need: { approvers: 2 } } });
    expect((await office.events("grant.ended")).at(-1)).toMatchObject({ grant: id, ending });
    expect((await office.restart()).status).toBe("pending");
  }
  expect(office.shop.changes()).toEqual([]);

  await office.become(WEN);
  await office.cover(WEN, SAM);
  const byDeputy = await office.restart();
  for (const voter of [OMAR, SAM]) await office.grants(voter, byDeputy);
  expect(await watchGrant(office.services, byDeputy.id)).toBeGreaterThan(3_000_000);
  await endCover(office.services, WEN, WEN);
  await watchGrant(office.services, byDeputy.id);
  expect((await office.events("grant.ended")).at(-1)).toMatchObject({ grant: byDeputy.id, ending: "seat_lost" });
});

test("only a signer or an admin ends a grant, and it is not used while its signers cannot be looked up", async () => {
  const office = await openOffice([GRANTED]);
  const { id } = await office.earn();
  for (const by of [INES, FELIX])
    expect(await revokeGrant(office.services, id, by)).toMatchObject({ refusal: "may_not_end_grant" });

  office.services.directory = { refresh: () => Promise.reject(new Error("Slack is away.")) };
  expect((await office.restart()).status).toBe("pending");
  expect(await revokeGrant(office.services, id, WEN)).toEqual({ ok: true });
  expect(await revokeGrant(office.services, id, WEN)).toMatchObject({ refusal: "grant_ended" });
});

test("a card's offer is replaced when the policy narrows it, and a misspelt argument offers nothing", async () => {
  const office = await openOffice([GRANTED]);
  const waiting = await office.restart();
  await office.changePolicy({ rules: [{ ...GRANTED, grant: { for: "1h", same: ["servise"] } }] });
  expect(await office.grants(OMAR, waiting)).toMatchObject({ refusal: "superseded" });
  expect((await office.newest(waiting)).requirement).not.toHaveProperty("grant");
});

test("a looser policy ends the grant, and does not lower a call that waited under it", async () => {
  const office = await openOffice([GRANTED]);
  await office.earn();
  const waiting = await office.restart();
  await office.changePolicy({ rules: [] });
  await office.advance(waiting);
  expect(await office.newest(waiting)).toMatchObject({ status: "pending", requirement: { need: { approvers: 2 } } });
});

test("an admin's deputy is not shown calls of unknown outcome", async () => {
  const office = await openOffice([], { cover: { groups: ["admins"] } });
  await office.restart();
  await office.sql("update actions set status = 'unknown', audience = '{admins}'");
  const unknownFor = async (signer: Signer) =>
    (await inboxOf(office.database.db, policyFrom({}), signer, 5)).unknown.length;
  const ada = { id: ADA, groups: ["admins"] };
  expect([await unknownFor(ada), await unknownFor({ id: SAM, groups: [], covers: [ada] })]).toEqual([1, 0]);
});
