export interface NamedBytes {
  name: string;
  mediaType: string;
  bytes: Uint8Array;
}

export interface Sheet {
  name: string;
  /** None is empty, and no two are the same. */
  columns: string[];
  /** Each has a cell for every column. */
  rows: string[][];
}

/** Plain JSON, in which all text is safe to store. */
export type FileContent =
  | {
      kind: "table";
      /** All of the file, titles included. A workbook's sheets are written as CSV. */
      text: string;
      /** At least one. */
      sheets: Sheet[];
      /** Sentences about what is not among the rows, or is odd about them. */
      notes?: string[];
    }
  | { kind: "text"; text: string }
  /** `cause` completes "The file could not be read: …", and ends with the fix. It has no final full stop. */
  | { kind: "unreadable"; cause: string };

export const MB = 1024 * 1024;
export const MOST_BYTES = 20 * MB;
export const MOST_ROWS = 100_000;

/** The media type of a stand-in for a file that we did not get. Its bytes are the cause, as for `unreadable`. */
export const NOT_FETCHED = "application/x.countersign-not-fetched";

export const UNSUPPORTED = "its type is not supported. Attach CSV, TSV, Excel (.xlsx), Word (.docx), PDF, JSON or text";
export const DAMAGED = "it is damaged, or is not what its name says. Save it again and attach the new copy";
export const ENCRYPTED = "it is encrypted. Attach a copy that has no password";
export const EMPTY = "it is empty. Check that the right file was attached";

export function unreadable(cause: string): FileContent {
  return { kind: "unreadable", cause };
}

export function tooLarge(how: string): FileContent {
  return unreadable(`it is too large: ${how}. Split it, or attach only the part that is needed`);
}

export function notFetched(name: string, cause: string): NamedBytes & { bytes: Buffer } {
  return { name, mediaType: NOT_FETCHED, bytes: Buffer.from(cause) };
}
