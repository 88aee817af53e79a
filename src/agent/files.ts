// What the model is told of a run's files, and what it has therefore not seen when it answers.
import { z } from "zod";
import { argsOf, type Action } from "../actions/action.js";
import { readAttachmentsById } from "../actions/attachments.js";
import { filesOf, isPicture, type Reading, readingOf, type ScopeFile } from "../actions/files.js";
import { proposedBy, withoutProposed } from "../actions/scripts.js";
import { readResults } from "../actions/store.js";
import { cut, plural } from "../base/text.js";
import type { Unseen } from "../db/schema.js";
import type { Part } from "../model/model.js";
import { tell } from "../people/notes.js";
import type { Agent, Scene } from "./agent.js";
import { RESULTS_SHOWN, RUN_CODE } from "./scripts.js";
import { fileParts, section } from "./sections.js";

/** Tools may return any number of files. The model is shown the newest, and told the names of the rest. */
const SHOWN_FROM_TOOLS = 5;

const scriptArgs = z.object({ code: z.string(), inputs: z.record(z.string(), z.number()).default({}) });

function hasScripts({ specs }: Scene): boolean {
  return specs.some(({ name }) => name === RUN_CODE);
}

function describe({ name, key, role }: ScopeFile, reading: Reading, withScripts: boolean): string {
  const { problem, preview, beginning, characters } = reading;
  const origin = [
    ...(role === "file" ? ["A call of this run returned this file, and it is posted in the thread."] : []),
    ...(role === "document" ? ["A call of this run returned this file."] : []),
    ...(key === name ? [] : [`A later file has the same name, so this one is called ${JSON.stringify(key)}.`]),
  ];
  if (problem !== null) return [...origin, preview].join("\n");
  if (withScripts) {
    const rest = reading.isWhole ? [] : [`${RUN_CODE} has all of it, as files[${JSON.stringify(key)}].`];
    return [...origin, preview, ...rest].join("\n");
  }
  const rest =
    characters > beginning.length ? [`[Cut from ${characters} characters. You have not seen the rest.]`] : [];
  return [...origin, `${name}:`, beginning, ...rest].join("\n");
}

/** Whoever gave a file hears at once that it cannot be read, without waiting for the model to pass that on. */
async function tellOfProblems({ database }: Agent, { run }: Scene, files: ScopeFile[]): Promise<void> {
  if (files.length === 0) return;
  const lines = files.map(
    ({ name, reading }) => `I could not read \`${name.replaceAll("`", "'")}\`: ${reading?.problem}.`,
  );
  const text = `${lines.join("\n")}\nI am going on without ${files.length > 1 ? "them" : "it"}.`;
  await database.transact("tell", (tx) =>
    tell(tx, { id: `unreadable ${files.at(-1)?.id}`, channel: run.channel, thread: run.thread, text }),
  );
}

/** A section for each file, parsing those that are new. */
export async function filesSection(agent: Agent, scene: Scene): Promise<Part[]> {
  const { db } = agent.database;
  const files = await filesOf(db, scene.run.id);
  const fromTools = files.filter((file) => file.role !== "given" && !isPicture(file));
  const given = files.filter(({ role }) => role === "given");
  const shown = [...given.filter((file) => !isPicture(file)), ...fromTools.slice(-SHOWN_FROM_TOOLS)];
  const read = await Promise.all(shown.map(async (file) => ({ ...file, reading: await readingOf(db, file) })));
  const wasJustRefused = (file: ScopeFile, at: number): boolean =>
    file.role === "given" && file.reading?.problem !== null && shown[at]?.reading === null;
  await tellOfProblems(agent, scene, read.filter(wasJustRefused));

  const others = fromTools.slice(0, -SHOWN_FROM_TOOLS).map(({ key }) => key);
  const more = `Calls also returned ${plural(others.length, "file")} that you have not seen: ${cut(JSON.stringify(others), 2000)}`;
  const pictures = given.filter(isPicture).map(({ id }) => id);
  return [
    ...read.flatMap((file) => section("file", describe(file, file.reading, hasScripts(scene)))),
    ...section("file", others.length > 0 ? more : ""),
    ...fileParts("file", await readAttachmentsById(db, pictures)),
  ];
}

/**
 * The files and results of which the model has seen only part, and which no script has read for it. Its answer cannot
 * be trusted to mention them, so the closing card does.
 */
export async function unseenBy({ database: { db }, settings }: Agent, scene: Scene): Promise<Unseen[]> {
  const succeeded = scene.actions.filter(({ status }) => status === "succeeded");
  const scripts = succeeded.filter(({ tool }) => tool === RUN_CODE);
  const scripted = scripts.flatMap((action) => scriptArgs.safeParse(argsOf(action)).data ?? []);
  const someScriptReadFiles = scripted.some(({ code }) => /\bfiles\b/.test(code));

  const files = (await filesOf(db, scene.run.id)).flatMap((file): Unseen[] => {
    const { name, key, role, owner, reading } = file;
    if (isPicture(file) || key !== name || scripts.some(({ id }) => id === owner)) return [];
    if (reading?.problem) return role === "given" ? [{ kind: "unreadable", name }] : [];
    const wasShown = reading && (hasScripts(scene) ? reading.isWhole : reading.characters <= reading.beginning.length);
    return wasShown || (reading?.wasLoaded && someScriptReadFiles) ? [] : [{ kind: "file", name }];
  });

  const inputs = new Set(scripted.flatMap((args) => Object.values(args.inputs)));
  const unread = withoutProposed(succeeded).filter(({ number }) => !inputs.has(number));
  const lengths = await readResults(
    db,
    scene.run.id,
    unread.map(({ id }) => id),
    0,
  );
  const wasCut = ({ id }: { id: string }): boolean => (lengths.get(id)?.length ?? 0) > settings.limits.resultCharacters;
  const readsOf = (script: Action): Action[] => proposedBy(succeeded, script).filter(({ readOnly }) => readOnly);
  const unshown = scripts.flatMap((script) => (inputs.has(script.number) ? [] : readsOf(script).slice(RESULTS_SHOWN)));
  const tools = new Set([...unread.filter(wasCut), ...unshown].map(({ tool }) => tool));
  return [...files, ...[...tools].map((name): Unseen => ({ kind: "result", name }))];
}
