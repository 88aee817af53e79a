import { sha256 } from "../base/text.js";
import type { Hide } from "./secrets.js";
import type { Json, JsonObject, ToolSpec } from "./tool.js";
import canonicalize from "canonicalize";

export const LEGAL_NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const CREDENTIAL = /key|token|secret|pass|auth|cookie|credential/i;

/** `behind` is what the spec does not show: where the call goes, and the schema as its owner wrote it. */
export function withDefinition(spec: Omit<ToolSpec, "definition">, behind: Json): ToolSpec {
  const { name, description, input, readOnly, idempotent } = spec;
  const covered = JSON.stringify({ name, description, input, readOnly, idempotent, behind });
  // Canonical JSON refuses lone surrogates, and a server's description may hold one.
  const wellFormed: unknown = JSON.parse(covered.replace(/\\(?:\\|(ud[89a-f]))/g, (all, lone) => (lone ? "?" : all)));
  return { ...spec, definition: sha256(canonicalize(wellFormed) ?? "") };
}

/** Headers or environment, for a definition: a new tenant voids approvals, and a rotated key does not. */
export function withoutCredentials(values: Record<string, string>, hide: Hide): JsonObject {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, CREDENTIAL.test(name) ? null : hide(value)]),
  );
}
