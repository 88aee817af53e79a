import type { ToolContext } from "./tool.js";

/** Who asked, for a server whose configuration has `sendRequester`. */
export function requesterHeaders({ requester, requesterEmail }: ToolContext): Record<string, string> {
  // A header cannot carry every character that an address can.
  const email = requesterEmail?.replace(/[^!-$&-~]/gu, (character) => encodeURIComponent(character));
  return { "countersign-requester": requester, ...(email && { "countersign-requester-email": email }) };
}
