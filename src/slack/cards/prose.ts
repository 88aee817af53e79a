import type { KnownBlock } from "@slack/types";
import { bold, code, type Line, paragraph, pieces, words } from "./blocks.js";

const PART = 2400;
const MOST_PARTS = 10;

function styled(row: string): Line {
  const heading = /^#{1,4} (.+)/.exec(row)?.[1];
  if (heading) return [bold(heading)];
  return row
    .replace(/^(\s{0,8})[-*] /, "$1• ")
    .split(/(\*\*[^*]+\*\*|`[^`]+`)/)
    .map((part, index) =>
      index % 2 === 0 ? part : part.startsWith("`") ? code(part.slice(1, -1)) : bold(part.slice(2, -2)),
    );
}

/** A note's words, a block for each message that they need. Bold, code and lists are kept; links stay text. */
export function prose(content: string): KnownBlock[] {
  return pieces(words(content.trim(), PART * MOST_PARTS), PART).map((part) => {
    const block = paragraph(...part.trimEnd().split("\n").map(styled));
    return JSON.stringify(block).length <= 2 * PART ? block : paragraph([part]);
  });
}

/** For a fallbackText, which would show the marks as they were typed. */
export function withoutMarks(content: string): string {
  return content.replace(/\*\*|`|^#{1,4} /gm, "");
}
