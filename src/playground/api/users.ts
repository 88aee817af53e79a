import { z } from "zod";
import { BOT, BOT_ID, TEAM } from "../identity.js";
import type { Member } from "../page/shapes.js";
import { userPayload } from "../payloads.js";
import type { Workspace } from "../workspace.js";
import { flag, method, pageOf, paging, refuse, type Method } from "./method.js";

const ownPeople = ({ directory }: Workspace): Member[] =>
  [...directory.people.values()].filter((person) => person.kind !== "outsider");

export const userMethods: Record<string, Method> = {
  "auth.test": method(undefined, {}, ({ pageUrl, directory }) => ({
    url: new URL("/", pageUrl).href,
    team: "Playground",
    team_id: TEAM,
    enterprise_id: directory.organisation ?? undefined,
    user: "countersign",
    user_id: BOT,
    bot_id: BOT_ID,
    is_enterprise_install: false,
  })),

  "users.info": method("users:read", { user: z.string() }, (workspace, args) => ({
    user: userPayload(workspace, workspace.directory.people.get(args.user) ?? refuse("user_not_found")),
  })),

  "users.list": method("users:read", paging, (workspace, args) => {
    const [people, more] = pageOf(ownPeople(workspace), args);
    return { members: people.map((person) => userPayload(workspace, person)), ...more };
  }),

  "users.lookupByEmail": method("users:read.email", { email: z.string() }, (workspace, args) => {
    const found = ownPeople(workspace).find((it) => it.email.toLowerCase() === args.email.toLowerCase());
    return found && !found.deactivated ? { user: userPayload(workspace, found) } : refuse("users_not_found");
  }),

  "usergroups.list": method("usergroups:read", { include_users: flag }, ({ directory }, args) => ({
    usergroups: [...directory.groups.values()].map(({ id, handle, members }) => ({
      id,
      handle,
      name: handle,
      team_id: TEAM,
      date_delete: 0,
      users: args.include_users ? members : undefined,
    })),
  })),

  "usergroups.users.list": method("usergroups:read", { usergroup: z.string() }, ({ directory }, args) => ({
    users: directory.groups.get(args.usergroup)?.members ?? refuse("no_such_subteam"),
  })),
};
