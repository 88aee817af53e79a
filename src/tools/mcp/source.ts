import { within } from "../../base/time.js";
import { messageOf } from "../errors.js";
import { validator } from "../schema/validate.js";
import type { McpSettings } from "../settings.js";
import type { Opening } from "../sources.js";
import type { Source, Tool } from "../tool.js";
import { callTool } from "./call.js";
import { Connection } from "./connection.js";
import { type Listed, listedSchema, namesOf, schemaOf, specOf, toolName } from "./listing.js";
import { inWords } from "./trouble.js";

interface Offer {
  tools: Tool[];
  problems: string[];
  hints: string[];
}

function takesNoArguments(listed: Listed): boolean {
  try {
    return validator(schemaOf(listed))({}).ok;
  } catch {
    return false;
  }
}

/** Never throws: a server that is down is a problem to report, and is tried again. */
export async function openMcp(server: string, settings: McpSettings, all: string[], opening: Opening): Promise<Source> {
  let offer: Offer = { tools: [], problems: [], hints: [] };
  let offered: unknown[] | null = null;
  const connection = new Connection(settings, opening.hide, () => {
    if (connection.listed && connection.listed !== offered) offer = adapt((offered = connection.listed));
    opening.changed();
  });

  function toolOf(listed: Listed, screen: Listed | null): Tool {
    const spec = specOf(server, settings, listed, screen, opening.hide);
    const known = offer.tools.find((tool) => tool.spec.definition === spec.definition);
    if (known?.spec.screen === spec.screen) return known;
    const schema = schemaOf(listed);
    const validate = validator(schema);
    const unchanged = (): boolean => offer.tools.some((tool) => tool.spec.definition === spec.definition);
    const { sendRequester = false } = settings;
    const call = { server, name: listed.name, schema, readOnly: spec.readOnly, sendRequester, unchanged };
    return {
      spec,
      prepare: (args) => Promise.resolve(validate(args)),
      run: (args, context) => callTool(connection, { ...call, args }, context),
    };
  }

  function adapt(given: unknown[]): Offer {
    const next: Offer = { tools: [], problems: [], hints: [] };
    const list = given.flatMap((tool) => listedSchema.safeParse(tool).data ?? []);
    if (list.length < given.length) next.problems.push("It lists a tool without a name, which is not offered.");

    const wanted = settings.screen;
    const screen = list.find((tool) => wanted && namesOf(server, tool).includes(wanted) && takesNoArguments(tool));
    if (wanted && !screen) next.problems.push(`It has no tool ${wanted} that needs no arguments. Correct "screen".`);

    for (const listed of list) {
      const name = toolName(server, listed.name);
      // Decided by the configuration alone, so it holds while the other server is down too.
      const owner = all.find((other) => other.length > server.length && name.startsWith(`${other}_`));
      if (owner) {
        next.problems.push(`${name} is not offered: it would pass for a tool of ${owner}. Rename one of the servers.`);
        continue;
      }
      try {
        const tool = toolOf(listed, screen ?? null);
        next.tools.push(tool);
        if (listed.annotations.readOnlyHint && !tool.spec.readOnly) next.hints.push(name.slice(server.length + 1));
      } catch (error) {
        next.problems.push(`${name} is not offered until the server corrects its input schema: ${messageOf(error)}.`);
      }
    }
    return next;
  }

  await within(opening.patienceMs, connection.session());
  const keys = "url" in settings.transport ? "url and headers" : "command, args and env";
  function problems(): string[] {
    const trouble = connection.trouble ?? connection.unauthorized;
    if (!trouble) return offer.problems;
    const words = inWords({ cause: trouble.cause, fix: trouble.fix ?? `Check its ${keys}.` });
    return [`The server is not available: ${words}`, ...offer.problems];
  }
  return {
    name: server,
    concurrency: settings.concurrency,
    tools: () => offer.tools,
    problems,
    hints: () => offer.hints,
    close: () => connection.close(),
  };
}
