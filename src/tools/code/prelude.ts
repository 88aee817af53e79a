// JavaScript that runs inside the sandbox before the script, to set up its globals. The script can tamper with all of
// it, so the limits that protect the host are kept by the host's functions.

const CONSOLE = `
  const plain = (_, value) =>
    typeof value === "bigint" ? String(value)
    : value instanceof Set ? [...value]
    : value instanceof Map ? Object.fromEntries(value)
    : value;
  const show = (value) => {
    if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
    try { return JSON.stringify(value, plain); } catch { return String(value); }
  };
  const log = (...values) => host.print(JSON.stringify(values.map(show).join(" ").slice(0, 1e6)));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log, table: log };
  globalThis.saveFile = (name, text) => {
    if (typeof name !== "string" || typeof text !== "string") throw new TypeError("saveFile takes a name and a text");
    host.save(JSON.stringify(name.slice(0, 200)), JSON.stringify(text));
  };`;

// The library does not notice when there is no room for a string from the host. So room is tried first, with a buffer
// that is freed at once, and a script that has none fails with "out of memory".
const FILES = `
  const ask = (question) => {
    new ArrayBuffer(host.ask(JSON.stringify(question)) + 1);
    return JSON.parse(host.answer());
  };
  const once = (make) => { let made; return () => (made ??= make()); };
  const byName = (what, names, make) => {
    const members = Object.create(null);
    for (const name of names) Object.defineProperty(members, name, { enumerable: true, get: once(() => make(name)) });
    return new Proxy(members, {
      get(_, key) {
        if (typeof key === "symbol" || key in members) return members[key];
        if (key === "then" || key === "toJSON" || key in Object.prototype) return Object.prototype[key];
        const same = names.find((name) => name.normalize() === key.normalize());
        if (same !== undefined) return members[same];
        const known = names.length > 0 ? "There are: " + JSON.stringify(names) : "There are none.";
        throw new Error("There is no " + what + " named " + JSON.stringify(key) + ". " + known);
      },
    });
  };
  const gather = (question) => {
    const all = [];
    for (let some; (some = ask({ ...question, from: all.length })).length > 0; ) all.push(...some);
    return all;
  };
  globalThis.files = byName("file", fileNames, (name) => {
    const outline = once(() => ask({ name, part: "sheets" }));
    const sheets = once(() =>
      byName("sheet", outline().map((sheet) => sheet.name), (sheet) => gather({ name, part: "rows", sheet })));
    return Object.defineProperties({ name }, {
      text: { get: once(() => gather({ name, part: "text" }).join("")) },
      sheets: { get: sheets },
      rows: { get: () => sheets()[outline()[0].name] },
      columns: { get: () => outline()[0].columns },
    });
  });`;

// JSON.stringify would turn NaN into null and drop undefined, and a person would then sign a call that nobody meant.
const PROPOSE = `
  const isRecord = (value) =>
    typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  const faultIn = (value, path, depth) => {
    if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return null;
    if (!Array.isArray(value) && !isRecord(value)) {
      const kind = value === undefined || typeof value === "number" ? value : "a " + (value.constructor?.name ?? "value");
      return path + " is " + kind + ", which JSON cannot carry";
    }
    if (depth > 32) return "its arguments contain themselves, or are nested over 32 deep";
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const fault = faultIn(value[key], path + "." + key, depth + 1);
      if (fault) return fault;
    }
    return null;
  };
  globalThis.propose = (tool, args, why = null) => {
    const fault =
      typeof tool !== "string" || tool === "" ? "the tool's name must be a string"
      : !isRecord(args) ? "its arguments must be an object"
      : why !== null && typeof why !== "string" ? "why must be a string"
      : faultIn(args, "args", 0);
    host.propose(JSON.stringify(fault ?? { tool: tool.slice(0, 200), args, why: why?.slice(0, 2000) || null }));
  };`;

/** A function of the host's functions and the script's data. It returns one that prints the script's last value. */
export const PRELUDE = `(host, given) => {
  const { inputs, fileNames } = JSON.parse(given);
  globalThis.inputs = inputs;
  ${CONSOLE}
  ${FILES}
  ${PROPOSE}
  return async (ending) => {
    const value = await (await ending).value;
    if (value !== undefined) log(value);
  };
}`;
