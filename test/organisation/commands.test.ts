import { expect, onTestFinished, test, vi } from "vitest";
import { checkCover } from "../../src/cli/doctor/cover.js";
import { checkQuorums } from "../../src/cli/doctor/quorums.js";
import { readPeople } from "../../src/people/people.js";
import type { ToolSpec } from "../../src/tools/tool.js";
import { folderWith, shopWith } from "../cli/cli.js";
import { GRANTED, inDays, INES, OMAR, openOffice, policyFrom, SAM, WEN } from "./office.js";

const [HIGH, COVER] = [{ tool: "restart", tier: "high" }, { cover: { groups: ["approvers"] } }];

test("policy check warns of a signer whom the caller chooses, and fails a grant on an unknown argument", async () => {
  const folder = folderWith(
    shopWith(`
facts: { large: { for: shop_refund, value: args.amount > 5 } }
groups: { owner: { from: 'facts.large ? "U0OMAR" : "U0WEN"' } }
rules: [{ tool: shop_refund, tier: high, need: { owner: 1 }, grant: { for: 1h, same: [amont] } }]`),
  );
  expect(await folder.json("policy", "check")).toMatchObject({
    warnings: [expect.stringMatching(/group owner: .*can choose who signs/)],
    problems: [expect.stringMatching(/amont.*Did you mean amount/)],
  });
});

test("policy explain names a computed group's members, the deputies and the grant", async () => {
  const office = await openOffice([HIGH], COVER);
  await office.cover(OMAR, SAM);
  const yaml = `
groups: { approvers: [${OMAR}], manager: { from: '{"${INES}": "${WEN}"}[requester.id]' } }
cover: { groups: [approvers] }
rules: [{ tool: shop_refund, tier: high, need: { approvers: 1, manager: 1 }, grant: { for: 90 minutes } }]`;
  const folder = folderWith(shopWith(yaml), { DATABASE_URL: office.database.url });
  const { out } = await folder.run("policy", "explain", "shop_refund", "--requester", INES);
  expect(out).toMatch(new RegExp(`Group manager +${WEN}\\nCover +${SAM} signs for ${OMAR} until ${inDays(7)}`));
  expect(out).toContain("up to 100 later calls with the same arguments, for 90 minutes");
});

test("policy apply says that a call under a grant will be asked again", async () => {
  const office = await openOffice([GRANTED]);
  await office.earn();
  await office.restart();
  const yaml = `groups: { approvers: [${OMAR}, ${WEN}] }\ntiers: { medium: { need: { approvers: 2 } } }`;
  const folder = folderWith(shopWith(yaml), { DATABASE_URL: office.database.url });
  const { waiting } = await folder.json("policy", "apply");
  expect(waiting).toMatchObject([
    { effect: "kept", actions: 1 },
    { effect: "asked_again", actions: 1 },
  ]);
  expect(await office.events("grant.ended")).toMatchObject([{ ending: "policy_changed" }]);
});

test("doctor lists who is away, and warns when a deputy who has a seat already leaves a quorum short", async () => {
  const office = await openOffice([HIGH], COVER);
  vi.stubEnv("DATABASE_URL", office.database.url);
  onTestFinished(() => void vi.unstubAllEnvs());
  const policy = policyFrom({ rules: [HIGH], ...COVER });
  const listed = [...(await readPeople(office.database.db, [OMAR, WEN])).values()];
  const findingsWith = async (deputy: string) => {
    await office.cover(OMAR, deputy);
    const { findings, present } = await checkCover(policy, listed);
    const quorums = checkQuorums(policy, [{ name: "restart" } as ToolSpec], listed, present);
    return [...findings, ...quorums].map(({ message }) => message);
  };
  expect(await findingsWith(WEN)).toEqual([
    `${OMAR} is away until ${inDays(7)}, and ${WEN} signs for them.`,
    expect.stringContaining("lacks 1 from approvers while people are away"),
  ]);
  expect((await findingsWith(SAM))[1]).not.toContain("away");
});
