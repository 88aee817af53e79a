import { extname } from "node:path";
import { newId } from "./identity.js";
import type { Journal, Table } from "./journal.js";
import type { FileInfo } from "./page/shapes.js";

const TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".svg": "image/svg+xml",
  ".pdf": "application/pdf",
  ".csv": "text/csv",
  ".html": "text/html",
  ".json": "application/json",
  ".md": "text/markdown",
  ".txt": "text/plain",
  ".log": "text/plain",
  ".yaml": "text/plain",
};

export interface Attachment extends Pick<FileInfo, "connect" | "redirect"> {
  name: string;
  content: string | Uint8Array;
  mimetype?: string;
}

export const isPicture = (file: FileInfo): boolean => /^image\/(png|jpeg|gif|webp)$/.test(file.mimetype);

export class Files {
  /** Uploads between their first step and their last. */
  readonly uploads = new Map<string, { name: string; length: number; content?: Buffer }>();
  readonly #table: Table<{ info: FileInfo; base64: string }>;

  constructor(journal: Journal) {
    this.#table = journal.table("files");
  }

  add(user: string, { name, content, mimetype, ...sharing }: Attachment, id = newId("F"), title = name): FileInfo {
    const bytes = Buffer.from(content);
    const type = mimetype ?? TYPES[extname(name).toLowerCase()] ?? "application/octet-stream";
    const info = { id, name, title, mimetype: type, size: bytes.length, user, ...sharing };
    this.#table.set(id, { info, base64: bytes.toString("base64") });
    return info;
  }

  get(id: string): FileInfo | undefined {
    return this.#table.get(id)?.info;
  }

  content(id: string): Buffer {
    return Buffer.from(this.#table.get(id)?.base64 ?? "", "base64");
  }
}
