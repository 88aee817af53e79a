import { cut } from "../base/text.js";
import type { SharedFile } from "../db/schema.js";
import type { Message } from "../runs/messages.js";
import { imageType } from "../tools/results.js";
import type { ToolFile } from "../tools/tool.js";
import type { Said, Workspace } from "./workspace.js";

const THREAD_CHARACTERS = 20_000;
const MOST_FILES = 5;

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

function notRead(name: string, why: string): ToolFile {
  return { name, mediaType: "text/plain", bytes: Buffer.from(`(Not read: ${why}.)`) };
}

/** One mislabelled picture would make the model's API refuse every request of the run. */
function checked(file: ToolFile): ToolFile {
  if (!file.mediaType.startsWith("image/")) return file;
  const mediaType = imageType(file.bytes);
  return mediaType ? { ...file, mediaType } : notRead(file.name, "it is not a picture, whatever its name says");
}

/** The first few files, and a word about the rest, so that the model does not take some for all. */
export async function fetchFiles(workspace: Workspace, shared: SharedFile[]): Promise<ToolFile[]> {
  const files = await Promise.all(
    shared.slice(0, MOST_FILES).map(async (file) => checked(await workspace.download(file))),
  );
  const rest = shared.slice(MOST_FILES).map(({ name }) => name);
  if (rest.length === 0) return files;
  return [...files, notRead(cut(rest.join(", "), 500), `the limit is ${MOST_FILES} files`)];
}
