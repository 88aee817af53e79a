// Tools that a client runs itself. We check their arguments, so that they can be judged, shown and edited like any other.
import { withDefinition } from "./definition.js";
import { messageOf } from "./errors.js";
import { forModel } from "./schema/for-model.js";
import { validator } from "./schema/validate.js";
import type { ExternalToolSettings } from "./settings.js";
import { type Source, type Tool, ToolSetupError } from "./tool.js";

export const EXTERNAL_SOURCE = "externalTools";

function externalTool(name: string, settings: ExternalToolSettings): Tool {
  try {
    const validate = validator(settings.input);
    const spec = { ...settings, name, source: EXTERNAL_SOURCE, input: forModel(settings.input), idempotent: false };
    return {
      spec: withDefinition(
        { ...spec, checkbox: null, editable: true, screen: null, external: true },
        { external: true, schema: settings.input },
      ),
      prepare: (args) => Promise.resolve(validate(args)),
      run: () => Promise.resolve({ outcome: "failed", text: `${name} is external, so only a client can run it.` }),
    };
  } catch (error) {
    throw new ToolSetupError(`The external tool ${name} cannot be used: ${messageOf(error)}.`);
  }
}

export function openExternalTools(declared: Record<string, ExternalToolSettings>): Source {
  const tools = Object.entries(declared).map(([name, settings]) => externalTool(name, settings));
  return {
    name: EXTERNAL_SOURCE,
    concurrency: 1,
    tools: () => tools,
    problems: () => [],
    close: () => Promise.resolve(),
  };
}
