import { AZURE_SINCE, azureVersion } from "../model/azure.js";
import type { ModelSettings } from "../model/model.js";
import { address, choice, count, decimal, flag, spelt } from "./values.js";
import type { VariableReader } from "./variable-reader.js";

const DEFAULT_OPENAI_MODEL = "gpt-5.4";

export const token = spelt("one word of plain characters. Copy it again", (written) =>
  /^[!-~]+$/.test(written) ? written : null,
);

/** Null when no model is configured. */
export function readModel(reader: VariableReader): ModelSettings | null {
  const type = reader.read("MODEL_TYPE", choice(["openai", "azure", "ark"]));
  const byAzure = reader.read("OPENAI_BY_AZURE", flag) === true || type === "azure";
  const prefix = type === "ark" ? "ARK" : "OPENAI";
  const [KEY, URL_NAME, MODEL] = [`${prefix}_API_KEY`, `${prefix}_BASE_URL`, `${prefix}_MODEL`];
  const apiKey = reader.read(KEY, token);
  const baseUrl = reader.read(URL_NAME, address("https", "http"));
  const model = reader.text(MODEL);

  const isOpenAi = baseUrl === null ? reader.text(URL_NAME) === null : new URL(baseUrl).hostname === "api.openai.com";
  const provider = type === "ark" ? "ark" : byAzure ? "azure" : isOpenAi ? "openai" : "compatible";
  if (provider === "openai" && reader.text(KEY) === null) return null;

  const required = { openai: [], compatible: [MODEL], ark: [KEY, MODEL], azure: [KEY, URL_NAME, MODEL] }[provider];
  const chosenBy = provider === "compatible" ? URL_NAME : type === provider ? "MODEL_TYPE" : "OPENAI_BY_AZURE";
  for (const name of required.filter((each) => reader.text(each) === null)) {
    const hint = provider === "azure" && name === MODEL ? " On Azure it is the deployment's name." : "";
    reader.refuse(chosenBy, `${chosenBy} is set, so ${name} must be set too.${hint}`);
  }

  const azureApiVersion = byAzure ? reader.text("OPENAI_API_VERSION") : null;
  const version = provider === "azure" && baseUrl ? azureVersion(baseUrl, azureApiVersion) : null;
  const has = (feature: keyof typeof AZURE_SINCE): boolean =>
    version ? version >= AZURE_SINCE[feature] : provider === "openai" || provider === "azure";
  return {
    provider,
    api: reader.read("OPENAI_API", choice(["responses", "chat"])) ?? (has("responses") ? "responses" : "chat"),
    // A local server takes any key, but the client refuses to send none.
    apiKey: apiKey ?? "none",
    baseUrl,
    model: model ?? DEFAULT_OPENAI_MODEL,
    azureApiVersion,
    timeoutMs: Math.round((reader.read("OPENAI_TIMEOUT_SECONDS", decimal(0.1, 3600)) ?? 180) * 1000),
    maxOutputTokens: reader.read("OPENAI_MAX_OUTPUT_TOKENS", count(16, 10_000_000)),
    maxTokensField:
      reader.read("OPENAI_MAX_TOKENS_FIELD", choice(["max_completion_tokens", "max_tokens"])) ??
      (has("maxCompletionTokens") ? "max_completion_tokens" : "max_tokens"),
    temperature: reader.read("OPENAI_TEMPERATURE", decimal(0, 2)),
    reasoningEffort: reader.text("OPENAI_REASONING_EFFORT")?.toLowerCase() ?? null,
    images: reader.read("OPENAI_IMAGES", flag) ?? true,
    historyCharacters: reader.read("OPENAI_HISTORY_CHARACTERS", count(1000, 100_000_000)) ?? 200_000,
  };
}
