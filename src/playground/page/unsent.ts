// A message that is being written. The browser keeps it, so it outlives a redraw, a change of person and a reload.
import type { Cell } from "./shapes.js";

export interface Unsent {
  text: string;
  table?: Cell[][];
  files: File[];
}

// Words go to localStorage, which is written at once. Files do not fit there, so they go to IndexedDB.
const STORE = "files";
const attached = new Map<string, File[]>();
let database: IDBDatabase | undefined;

function result<Value>(request: IDBRequest<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });
}

/** Where the browser refuses its database, files last only until the page is reloaded. */
export async function loadUnsentFiles(): Promise<void> {
  try {
    const opening = indexedDB.open("unsent");
    opening.addEventListener("upgradeneeded", () => opening.result.createObjectStore(STORE, { keyPath: "key" }));
    database = await result(opening);
    const rows: { key: string; files: File[] }[] = await result(
      database.transaction(STORE).objectStore(STORE).getAll(),
    );
    for (const { key, files } of rows) attached.set(key, files);
  } catch {
    database = undefined;
  }
}

export function unsent(key: string): Unsent {
  const words = JSON.parse(localStorage.getItem(key) ?? "{}") as Partial<Unsent>;
  return { text: "", ...words, files: attached.get(key) ?? [] };
}

/** The change counts at once, and resolves when it would also outlive a reload. */
export async function keepUnsent(key: string, change: Partial<Unsent>): Promise<void> {
  const { text, table, files } = { ...unsent(key), ...change };
  if (text || table) localStorage.setItem(key, JSON.stringify({ text, table }));
  else localStorage.removeItem(key);
  attached.set(key, files);
  if (!change.files || !database) return;
  const writing = database.transaction(STORE, "readwrite");
  if (files.length > 0) writing.objectStore(STORE).put({ key, files });
  else writing.objectStore(STORE).delete(key);
  await new Promise((resolve) => ["complete", "abort"].forEach((end) => writing.addEventListener(end, resolve)));
}
