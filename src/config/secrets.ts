import { unescape } from "node:querystring";
import type { ToolSettings } from "../tools/settings.js";
import type { NoticeSettings } from "./settings.js";
import type { Substitution } from "./substitute.js";

const SECRET_NAME =
  /secret|password|(key|token|passwd|passphrase|authorization|cookie|(^|[_-])(pass|pwd|auth|pat|pin))$/i;
const COMMON =
  /^(password|postgres|countersign|changeme|example|default|secret|production|development|localhost|ollama)$/i;

/** Values that results hold for other reasons: a word, number, region, path, host, email or plain URL. */
const ORDINARY = [
  /^[A-Z]?[a-z]{1,15}$/,
  /^[\d.:]{1,15}$/,
  /^[a-z]{2}-[a-z]+-?\d$/,
  /^(\.{0,2}|~)(\/[\w. -]{1,24})+\/?$/,
  /^([\w.+-]+@)?([a-z\d-]+\.)+[a-z]{2,}(:\d+)?$/,
  /^[a-z+]+:\/\/[\w.:-]+(\/[\w.-]{0,15})*$/,
];

/** Removing a short or common value from results would mangle them, and would tell a reader what it was. */
export function isDistinctive(value: string): boolean {
  return value.length >= 6 && !COMMON.test(value);
}

/** A URL's password, as written and as decoded. */
export function passwordsIn(url: string): string[] {
  const [, password] = /^[a-z][a-z\d+.-]*:\/\/[^/:@]*:([^/]*)@/i.exec(url) ?? [];
  return password ? [password, unescape(password)] : [];
}

/** Postgres also takes a password as a parameter. */
function databasePasswordsIn(url: string): string[] {
  return [...passwordsIn(url), ...new URL(url).searchParams.getAll("password")];
}

/** What must be removed from results, longest first so that one secret inside another leaves nothing behind. */
export function secretsOf(
  tools: Omit<ToolSettings, "secrets">,
  notices: NoticeSettings,
  substitutions: Substitution[],
): string[] {
  const holders = [...Object.values(tools.mcpServers).map((each) => each.transport), ...Object.values(tools.httpTools)];
  const given = holders.flatMap((each) => Object.entries("env" in each ? each.env : each.headers));
  const urls = [...holders, notices.email, notices.webhook].flatMap((each) =>
    each && "url" in each ? [each.url] : [],
  );
  const credentials = substitutions.filter(({ path }) => holdsCredentials(path.map(String)));
  const siteSecrets = (tools.web?.sites ?? []).flatMap((site) => Object.entries(site.secrets));

  const found = [
    ...given
      .filter(([name]) => SECRET_NAME.test(name))
      .map(([, value]) => value.replace(/^(bearer|basic|token) +/i, "")),
    ...credentials.filter(({ name, value }) => SECRET_NAME.test(name) || !isOrdinary(value)).map(({ value }) => value),
    ...siteSecrets
      .filter(([name, value]) => !/user|login|mail/i.test(name) || !isOrdinary(value))
      .map(([, value]) => value),
    ...[...urls, ...given.map(([, value]) => value), ...credentials.map(({ value }) => value)].flatMap(passwordsIn),
    ...Object.values(tools.databases).flatMap(({ url, readUrl }) => [url, readUrl].flatMap(databasePasswordsIn)),
    ...Object.values(tools.mcpServers).map(({ oauth }) => oauth?.client?.secret ?? ""),
    notices.webhook?.secret ?? "",
  ];
  return [...new Set(found.map((value) => value.trim()).filter(isDistinctive))].sort((a, b) => b.length - a.length);
}

function holdsCredentials([section, , key = "", inner]: string[]): boolean {
  if (section === "web") return inner === "secrets";
  const isSource = section === "mcpServers" || section === "httpTools" || section === "notices";
  return isSource && /^(env|headers|args|secret|url|serverUrl|httpUrl)$/.test(key);
}

function isOrdinary(value: string): boolean {
  return value.length < 8 || ORDINARY.some((pattern) => pattern.test(value));
}
