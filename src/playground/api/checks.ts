import { z } from "zod";
import { blockProblems, viewProblems } from "../block-kit/problems.js";
import { BOT } from "../identity.js";
import type { Payload } from "../payloads.js";
import { conversationMethods } from "./conversations.js";
import { ApiError, method, type Method, pageOf, paging, refuse } from "./method.js";

const listed = z.object({
  channels: z.array(z.looseObject({ id: z.string() })),
  response_metadata: z.object({ next_cursor: z.string() }),
});
const given = z.unknown().optional();

function blocksIn(message: unknown): unknown {
  try {
    return z.object({ blocks: given }).parse(typeof message === "string" ? JSON.parse(message) : message).blocks;
  } catch {
    return null;
  }
}

/** What a bot asks to check its own set-up. */
export const checkMethods: Record<string, Method> = {
  /** As `conversations.list`, but only those that the bot is in, and without `is_member`. */
  "users.conversations": (workspace, args) => {
    const joined: Payload[] = [];
    let cursor: string | undefined;
    do {
      const page = listed.parse(
        conversationMethods["conversations.list"]?.(workspace, { ...args, limit: 1000, cursor }),
      );
      for (const { is_member: _, ...channel } of page.channels) {
        if (workspace.directory.channels.get(channel.id)?.members.includes(BOT)) joined.push(channel);
      }
      cursor = page.response_metadata.next_cursor;
    } while (cursor);
    const [channels, more] = pageOf(joined, z.object(paging).parse(args));
    return { channels, ...more };
  },

  "blocks.validate": method(undefined, { blocks: given, message: given, view: given }, (_, args) => {
    const [[kind, value] = [], ...others] = Object.entries(args).filter(([, each]) => each !== undefined);
    if (!kind || others.length > 0) refuse("invalid_arguments", ["give one of blocks, message and view"]);
    const problems =
      kind === "view" ? viewProblems(value) : blockProblems(kind === "message" ? blocksIn(value) : value);
    if (problems.length === 0) return {};
    const errors = problems.map((problem) => {
      const [path = "", ...message] = problem.split(": ");
      return { pointer: `/${path.replaceAll(".", "/")}`, code: "failed_constraint", message: message.join(": ") };
    });
    throw new ApiError(`invalid_${kind}`, [], { errors });
  }),
};
