import { type Catalogue, catalogue, type Problem } from "./catalogue.js";
import { messageOf } from "./errors.js";
import { type Hide, hiding } from "./secrets.js";
import type { AccountTokens, ToolSettings } from "./settings.js";
import { openSources } from "./sources.js";
import { type Source, type Tool, ToolSetupError, type ToolSpec } from "./tool.js";
import { cleanLine, wrap } from "./wrap.js";

export { ToolSetupError } from "./tool.js";
export type { Problem } from "./catalogue.js";

export interface ToolboxOptions {
  /** Told of each problem when it appears. */
  warn?: (message: string) => void;
  /** Called when `specs()` has changed, after opening. */
  onChange?: () => void;
  extra?: Source[];
  /** How long opening waits for MCP servers. Slower ones join later. */
  patienceMs?: number;
  /** For servers with `oauth`. Without it, nobody is signed in. */
  accounts?: AccountTokens;
}

const NO_ACCOUNTS: AccountTokens = { token: () => Promise.resolve(null), people: () => Promise.resolve([]) };

export interface Toolbox {
  /** In order of name. */
  specs(): ToolSpec[];
  find(name: string): Tool | undefined;
  /** Takes one of the source's places and returns what gives it back; null when all are taken. */
  reserve(source: string): (() => void) | null;
  /** How many places the source of this tool has. */
  concurrencyOf(tool: string): number;
  problems(): Problem[];
  /** The servers that will list their tools once somebody has connected an account. */
  awaitingAccounts(): string[];
  /** What MCP servers claim is read-only, and the configuration does not yet list. */
  hints(): { source: string; readOnly: string[] }[];
  closeScope(scope: string): Promise<void>;
  close(): Promise<void>;
}

/** Two modules may share a file name, and must not share a concurrency cap. */
function named(sources: Source[]): Map<string, Source> {
  const byName = new Map<string, Source>();
  for (const source of sources) {
    let name = source.name;
    for (let count = 2; byName.has(name); count++) name = `${source.name} (${count})`;
    byName.set(name, source);
  }
  return byName;
}

function assemble(sources: Map<string, Source>, hide: Hide, warn: (message: string) => void): Toolbox {
  const busy = new Map<string, number>();
  let listed: Tool[][] = [];
  let known = catalogue([]);

  function current(): Catalogue {
    const lists = [...sources.values()].map((source) => source.tools());
    const same = (list: Tool[], at: number): boolean =>
      list.length === listed[at]?.length && list.every((tool, index) => tool === listed[at]?.[index]);
    if (lists.every(same)) return known;
    listed = lists.map((list) => [...list]);
    known = catalogue(
      [...sources.keys()].flatMap((name, at) => lists[at]?.map((tool) => wrap(tool, name, hide)) ?? []),
    );
    return known;
  }

  async function each(act: (source: Source) => Promise<void> | undefined): Promise<void> {
    await Promise.all(
      [...sources].map(async ([name, source]) => {
        try {
          await act(source);
        } catch (error) {
          warn(cleanLine(`${name} could not clean up: ${messageOf(error)}`, hide));
        }
      }),
    );
  }

  return {
    specs: () => [...current().tools.values()].map(({ spec }) => spec),
    find: (name) => current().tools.get(name),
    reserve(source): (() => void) | null {
      const taken = busy.get(source) ?? 0;
      if (taken >= (sources.get(source)?.concurrency ?? 0)) return null;
      busy.set(source, taken + 1);
      let isTaken = true;
      return () => {
        if (isTaken) busy.set(source, (busy.get(source) ?? 1) - 1);
        isTaken = false;
      };
    },
    concurrencyOf: (tool) => sources.get(current().tools.get(tool)?.spec.source ?? "")?.concurrency ?? 1,
    problems: () =>
      [...sources]
        .flatMap(([name, source]) => source.problems().map((message) => ({ source: name, message })))
        .concat(current().problems)
        .map(({ source, message }) => ({ source, message: cleanLine(message, hide) })),
    awaitingAccounts: () => [...sources].flatMap(([name, source]) => (source.awaitsAccount?.() ? [name] : [])),
    hints: () =>
      [...sources]
        .map(([name, source]) => ({ source: name, readOnly: source.hints?.() ?? [] }))
        .filter(({ readOnly }) => readOnly.length > 0),
    closeScope: (scope) => each((source) => source.closeScope?.(scope)),
    close: () => each((source) => source.close()),
  };
}

export async function openToolbox(settings: ToolSettings, options: ToolboxOptions = {}): Promise<Toolbox> {
  const { warn = (): void => {}, onChange, extra = [], patienceMs = 8000, accounts = NO_ACCOUNTS } = options;
  const hide = hiding(settings.secrets);
  let changed = (): void => {};
  const sources = await openSources(settings, { hide, patienceMs, accounts, changed: () => changed() }).catch(
    (error: unknown) => {
      throw new ToolSetupError(cleanLine(messageOf(error), hide));
    },
  );
  const toolbox = assemble(named([...sources, ...extra]), hide, warn);

  let warned = new Set<string>();
  let specs = JSON.stringify(toolbox.specs());
  changed = (): void => {
    const problems = new Set(toolbox.problems().map(({ source, message }) => `${source}: ${message}`));
    for (const problem of problems) if (!warned.has(problem)) warn(problem);
    warned = problems;
    const before = specs;
    specs = JSON.stringify(toolbox.specs());
    if (specs !== before) onChange?.();
  };
  changed();
  return toolbox;
}
