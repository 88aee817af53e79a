import { cut } from "../base/text.js";
import type { SharedFile } from "../db/schema.js";
import { imageType } from "../tools/results.js";
import type { ToolFile } from "../tools/tool.js";
import type { Said, Workspace } from "./workspace.js";

const THREAD_CHARACTERS = 20_000;
const MOST_FILES = 5;

/** The newest part of the thread that fits. Further lines are indented, so nobody can write in another's name. */
export function transcript(said: Said[]): string {
  const lines = said.map(({ name, text }) => `${name}: ${cut(text, 4000).replaceAll("\n", "\n  ")}`);
  let room = THREAD_CHARACTERS;
  const leftOut = lines.findLastIndex((line) => (room -= line.length + 1) < 0) + 1;
  return [...(leftOut > 0 ? [`(${leftOut} earlier messages are left out.)`] : []), ...lines.slice(leftOut)].join("\n");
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
