import { cut } from "../base/text.js";
import type { SharedFile } from "../db/schema.js";
import { notFetched } from "../files/content.js";
import type { Message } from "../runs/messages.js";
import { imageType } from "../tools/results.js";
import type { ToolFile } from "../tools/tool.js";
import type { Said, Workspace } from "./workspace.js";

const THREAD_CHARACTERS = 20_000;
/** For a run, from the task, the thread, feedback and answers together. */
export const MOST_FILES = 10;

/**
 * The thread's first message, which is what the rest answers, and the newest part that fits. Further lines are
 * indented, so nobody can write in another's name.
 */
export function transcript(said: Said[], most = THREAD_CHARACTERS): string {
  const [first = "", ...rest] = said.map(
    ({ name, text }) => `${name}: ${cut(text, most / 5).replaceAll("\n", "\n  ")}`,
  );
  let room = most - first.length;
  const leftOut = rest.findLastIndex((line) => (room -= line.length + 1) < 0) + 1;
  return [first, ...(leftOut > 0 ? [`(${leftOut} earlier messages are left out.)`] : []), ...rest.slice(leftOut)].join(
    "\n",
  );
}

/** A message as its author saw it: their words, and under them whatever they forwarded or pasted. */
export function wordsOf(workspace: Workspace, { text, quoted }: Message): Promise<string> {
  return workspace.withNames([text, quoted].filter(Boolean).join("\n\n"));
}

/** What was said in the thread before a message. */
export async function threadBefore(workspace: Workspace, { channel, thread, ts }: Message): Promise<Said[]> {
  return thread === ts ? [] : (await workspace.thread(channel, thread)).filter((said) => said.ts < ts);
}

/** One mislabelled picture would make the model's API refuse every request of the run. */
function checked(file: ToolFile): ToolFile {
  if (!file.mediaType.startsWith("image/")) return file;
  const mediaType = imageType(file.bytes);
  return mediaType ? { ...file, mediaType } : notFetched(file.name, "it is not a picture, whatever its name says");
}

/**
 * The newest files that the run has room for, oldest first as in `shared`. The rest are named, so that nobody takes
 * some for all.
 */
export async function fetchFiles(workspace: Workspace, shared: SharedFile[], had = 0): Promise<ToolFile[]> {
  const over = Math.max(0, shared.length - Math.max(0, MOST_FILES - had));
  const files = await Promise.all(shared.slice(over).map(async (file) => checked(await workspace.download(file))));
  if (over === 0) return files;
  const names = cut(
    shared
      .slice(0, over)
      .map(({ name }) => name)
      .join(", "),
    500,
  );
  return [notFetched(names, `the limit is ${MOST_FILES} files for one task. Start another in a new thread`), ...files];
}
