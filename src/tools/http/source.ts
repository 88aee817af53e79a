import { withDefinition, withoutCredentials } from "../definition.js";
import { messageOf } from "../errors.js";
import { forModel } from "../schema/for-model.js";
import { validator } from "../schema/validate.js";
import type { Hide } from "../secrets.js";
import type { HttpToolSettings } from "../settings.js";
import { isObject, type Prepared, type Source, type Tool, type ToolResult, ToolSetupError } from "../tool.js";
import { buildRequest, parseTemplate } from "./request.js";
import { send } from "./send.js";

function checkHeaders(headers: Record<string, string>): void {
  for (const [name, value] of Object.entries(headers)) {
    try {
      new Headers().set(name, value);
    } catch {
      // The original error quotes the value.
      throw new Error(`its header ${name} holds a character that HTTP does not allow`);
    }
  }
}

function httpTool(name: string, settings: HttpToolSettings, hide: Hide): Tool {
  const { description, method, url, headers, readOnly, idempotent, allow, timeoutMs } = settings;
  const template = parseTemplate(url);
  checkHeaders(headers);
  // Whatever is let through reaches the API, where `_method=DELETE` can turn a read into a write.
  const composed = ["$ref", "allOf", "anyOf", "oneOf"].some((key) => key in settings.input);
  const schema = { [composed ? "unevaluatedProperties" : "additionalProperties"]: false, ...settings.input };
  const validate = validator(schema);
  const input = forModel(schema);
  const unknown = template.placed.find((key) => !isObject(input.properties) || !Object.hasOwn(input.properties, key));
  if (unknown) throw new Error(`its url holds {${unknown}}, which is not among the properties of its input`);

  const spec = { name, source: name, description, input, readOnly, idempotent, allow, timeoutMs };
  return {
    spec: withDefinition(
      { ...spec, checkbox: null, editable: true, screen: null },
      {
        method,
        url: hide(url),
        headers: withoutCredentials(headers, hide),
        schema,
        ...(settings.sendRequester && { sendRequester: true }),
      },
    ),
    prepare(args): Promise<Prepared> {
      const prepared = validate(args);
      const request = prepared.ok && buildRequest(template, method, prepared.args);
      return Promise.resolve(request && "message" in request ? { ok: false, problems: [request] } : prepared);
    },
    async run(args, context): Promise<ToolResult> {
      const request = buildRequest(template, method, args);
      return "message" in request ? { outcome: "failed", text: request.message } : send(settings, request, context);
    },
  };
}

/** Each HTTP tool is a source of its own, with its own concurrency cap. */
export function openHttpTool(name: string, settings: HttpToolSettings, hide: Hide): Source {
  try {
    const tools = [httpTool(name, settings, hide)];
    const { concurrency } = settings;
    return { name, concurrency, tools: () => tools, problems: () => [], close: () => Promise.resolve() };
  } catch (error) {
    throw new ToolSetupError(`The HTTP tool ${name} cannot be used: ${messageOf(error)}.`);
  }
}
