import { sha256 } from "../base/text.js";

// Everything in this file decides the hashes of trails that already exist. A change here breaks them all.

/** What the first event is chained to. */
export const GENESIS = "0".repeat(64);

/** A row of `events`. Numbers stay text, as `pg` gives them, so that none is rounded. */
export interface StoredEvent {
  seq: string | null;
  hash: string | null;
  id: string;
  at: string;
  kind: string;
  run: string | null;
  action: string | null;
  actor: string | null;
  data: string;
}

/** The columns of `events e` that make a `StoredEvent`. */
export const COLUMNS = `
  e.seq, e.hash, e.id, to_char(e.at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as at,
  e.kind, e.scope_id as run, e.action_id as action, e.actor, e.data`;

// JSON allows these bare, but terminals obey them and some readers split lines at them.
const UNRULY = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

export function withoutUnruly(json: string): string {
  return json.replace(UNRULY, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function isOneLineObject(text: string): boolean {
  if (!text.startsWith("{") || /[\r\n]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** An event's line from `"seq"` on. Data that was tampered with is quoted, so it cannot forge a key or a line. */
function bodyOf({ seq, id, at, kind, run, action, actor, data }: StoredEvent): string {
  const fields = JSON.stringify({ at, kind, run, action, actor }).slice(1, -1);
  return withoutUnruly(
    `"seq":${seq},"id":${id},${fields},"data":${isOneLineObject(data) ? data : JSON.stringify(data)}}`,
  );
}

export function hashOf(previous: string, event: StoredEvent): string {
  return sha256(previous + bodyOf(event));
}

/** The exported line holds the very bytes that were hashed, so an auditor needs no JSON library to check it. */
export function lineOf(event: StoredEvent): string {
  return `{"hash":${withoutUnruly(JSON.stringify(event.hash))},${bodyOf(event)}`;
}
