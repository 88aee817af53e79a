import { within } from "../../base/time.js";
import { messageOf } from "../errors.js";
import { validator } from "../schema/validate.js";
import type { Hide } from "../secrets.js";
import { type McpSettings, SHARED } from "../settings.js";
import type { Opening } from "../sources.js";
import type { CallContext, Source, Tool, ToolResult } from "../tool.js";
import type { Bearer } from "./bearer.js";
import { type Call, callTool, unsentResult } from "./call.js";
import { Connection } from "./connection.js";
import { type Listed, listedSchema, namesOf, schemaOf, specOf, toolName } from "./listing.js";
import { bearerFor, listingBearer } from "./signed-in.js";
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
  const { accounts } = opening;
  const account = settings.oauth?.account;
  const ownBearer =
    account && (account === "person" ? listingBearer(accounts, server) : bearerFor(accounts, server, SHARED));
  const hideWith = (bearer?: Bearer): Hide => (bearer ? (text) => opening.hide(bearer.hide(text)) : opening.hide);
  function changed(): void {
    if (connection.listed && connection.listed !== offered) offer = adapt((offered = connection.listed));
    opening.changed();
  }
  const connection = new Connection(settings, hideWith(ownBearer), changed, ownBearer);

  /**
   * A call under a person's account gets a connection of its own, so that no session is ever shared between people.
   * The price is a handshake for each call, and that the server keeps no session from one call to the next.
   */
  async function callAsRequester(call: Call, context: CallContext): Promise<ToolResult> {
    // The common list is the one that was approved, so it must be fresh for `unchanged` to mean anything.
    if (!(await within(context.signal, connection.freshSession()))) return unsentResult(server, connection.trouble);
    const bearer = bearerFor(accounts, server, context.requester);
    const own = new Connection(settings, hideWith(bearer), () => {}, bearer);
    const result = await callTool(own, call, context).finally(() => void own.close().catch(() => {}));
    return { ...result, text: bearer.hide(result.text) };
  }

  async function run(call: Call, context: CallContext): Promise<ToolResult> {
    if (account === "person") return callAsRequester(call, context);
    const result = await callTool(connection, call, context);
    return ownBearer ? { ...result, text: ownBearer.hide(result.text) } : result;
  }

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
      run: (args, context) => run({ ...call, args }, context),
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
    awaitsAccount: () => account === "person" && connection.needsSignIn,
    hints: () => offer.hints,
    close: () => connection.close(),
  };
}
