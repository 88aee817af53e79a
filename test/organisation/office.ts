// The desk, with a restart tool, more people, and short ways to arrange cover and give grants.
import { randomUUID } from "node:crypto";
import { stringify } from "yaml";
import type { Action } from "../../src/actions/action.js";
import { setCover } from "../../src/actions/cover.js";
import { setPolicy } from "../../src/actions/policy-change.js";
import { readActions } from "../../src/actions/store.js";
import { submit } from "../../src/actions/submit.js";
import { castVotes } from "../../src/actions/vote.js";
import { parseConfiguration } from "../../src/config/load.js";
import { actions } from "../../src/db/schema.js";
import { z } from "../../src/index.js";
import { savePeople, type Profile } from "../../src/people/people.js";
import { eq } from "drizzle-orm";
import { FELIX, INES, OMAR, openDesk, WEN } from "../support/desk.js";

export { FELIX, INES, OMAR, WEN };
export const [SAM, ADA] = ["U0SAM", "U0ADA"];
export const inDays = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);

export const OPS = [
  { name: "restart", input: z.object({ service: z.string(), host: z.string() }) },
  { name: "get_service", input: z.object({ name: z.string() }), readOnly: true },
];
export const GRANTED = { tool: "restart", tier: "high", grant: { for: "1h", calls: 3, same: ["service"] } };
export const GROUPS = { approvers: [OMAR, WEN], finance: [FELIX], admins: [ADA] };

export const policyFrom = (config: object) =>
  parseConfiguration(stringify({ groups: GROUPS, ...config }), { file: null, variables: {} }).policy;

export async function openOffice(rules: object[], more: object = {}) {
  const desk = await openDesk(rules, OPS, { groups: GROUPS, ...more });
  const { services, database } = desk;
  function become(id: string, standing: Profile["standing"] = "member") {
    const profile = { id, name: id, email: `${id.slice(2).toLowerCase()}@example.com`, timeZone: null, userGroups: [] };
    return database.transact("people", (tx) => savePeople(tx, [{ ...profile, standing }]));
  }
  for (const id of [INES, OMAR, WEN, FELIX, SAM, ADA]) await become(id);

  let hosts = 0;
  /** Asks for one restart, by default of a new host and in a new scope. */
  async function restart({
    service = "billing",
    host = `host-${++hosts}`,
    requester = INES,
    client = null as string | null,
    id = randomUUID() as string,
  } = {}) {
    const scope = { id, requester, client, title: "", channel: "C0", channelName: "" };
    const submitted = await submit(services, scope, [{ tool: "restart", args: { service, host }, why: "" }]);
    if (!submitted.ok) throw new Error(JSON.stringify(submitted));
    return submitted.actions[0]!;
  }
  const grants = async (voter: string, { id }: Action) =>
    (await castVotes(services, voter, [{ action: id, choice: "approve", isForGrant: true }]))[0]!;

  return {
    ...desk,
    become,
    restart,
    grants,
    /** A restart on which both approvers give the grant. */
    async earn(how: Parameters<typeof restart>[0] = {}) {
      const action = await restart(how);
      for (const voter of [OMAR, WEN]) await grants(voter, action);
      return action;
    },
    cover: (person: string, deputy: string, by = person, day = inDays(7)) =>
      setCover(services, by, { person, deputy, day }),
    changePolicy: (config: object) => setPolicy(database, policyFrom({ rules, ...more, ...config })),
    /** The action that stands for this call now. */
    newest: async ({ scopeId }: Action) => (await readActions(database.db, eq(actions.scopeId, scopeId))).at(-1)!,
    events: async (kind: string) =>
      (await desk.sql("select data from events where kind = $1 order by id", [kind])).map(({ data }) =>
        JSON.parse(data),
      ),
  };
}
