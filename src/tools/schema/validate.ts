import { createContext, Script } from "node:vm";
import { Ajv2019, type ErrorObject, type Options } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { RE2JS } from "re2js";
import { causes } from "../errors.js";
import { type ArgumentProblem, isObject, type JsonObject, type Prepared, refusal } from "../tool.js";
import { modernise, walk } from "./walk.js";
import { ajvFault } from "./wording.js";
import formats from "ajv-formats";

const WATCHDOG_MS = 1000;
const watched = { script: new Script("check()"), context: createContext({}) };

/** RE2 takes linear time. What it lacks, such as look-ahead, is left to JavaScript and the watchdog. */
function regExp(pattern: string): { test(text: string): boolean; toString(): string } {
  try {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
    // Ajv tells patterns apart by their string form.
    return { test: (text) => compiled.matcher(text).find(), toString: () => pattern };
  } catch {
    return new RegExp(pattern, /\\p\{/i.test(pattern) ? "u" : "");
  }
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  meta: false,
  validateSchema: false,
  allErrors: true,
  useDefaults: true,
  ownProperties: true,
  // Without it 19.99 is no multiple of 0.01.
  multipleOfPrecision: 6,
  code: { regExp: Object.assign(regExp, { code: "regExp" }), optimize: false },
};

function problemOf(error: ErrorObject): ArgumentProblem {
  const { instancePath, params } = error;
  const path = instancePath
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const unknown: unknown = params.additionalProperty ?? params.unevaluatedProperty;
  const missing: unknown = params.missingProperty;
  let fault = ajvFault(error);
  if (typeof unknown === "string") [path[path.length], fault] = [unknown, "is not an argument of this tool"];
  else if (typeof missing === "string") [path[path.length], fault] = [missing, "is required"];
  return { argument: path[0] ?? null, message: `${path.join(".") || "The arguments"} ${fault}.` };
}

/** Generators write `default: null` for "may be left out". Sent as null, it would tell many APIs to clear the field. */
function dropNullDefaults({ properties, required }: JsonObject): void {
  for (const [name, property] of Object.entries(isObject(properties) ? properties : {})) {
    if (isObject(property) && property.default === null && ![required].flat().includes(name)) delete property.default;
  }
}

/** Fills in defaults and coerces nothing. Throws if the schema cannot be used. */
export function validator(original: JsonObject): (args: unknown) => Prepared {
  const schema = modernise(original);
  if (schema.type !== undefined && ![schema.type].flat().includes("object"))
    throw new Error("it does not describe an object");
  walk(schema, dropNullDefaults);
  // Tuples are where the drafts disagree, and `$schema` is too often absent or wrong to go by.
  let newTuples = false;
  walk(schema, (part) => void (newTuples ||= "prefixItems" in part));
  const validate = formats.default(newTuples ? new Ajv2020(OPTIONS) : new Ajv2019(OPTIONS)).compile(schema);

  return (given) => {
    const args = structuredClone(given);
    if (!isObject(args)) return refusal("The arguments must be a JSON object.");
    try {
      watched.context.check = (): boolean => validate(args);
      if (watched.script.runInContext(watched.context, { timeout: WATCHDOG_MS }) === true) return { ok: true, args };
      return { ok: false, problems: (validate.errors ?? []).map(problemOf) };
    } catch (error) {
      if (causes(error)[0]?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      return refusal("Checking these arguments against the tool's schema took too long.");
    }
  };
}
