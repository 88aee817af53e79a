import { extname, parse as parsePath } from "node:path";
import { unzipSync } from "fflate";
import { decode } from "../base/text.js";
import {
  DAMAGED,
  EMPTY,
  ENCRYPTED,
  type FileContent,
  MB,
  MOST_BYTES,
  type NamedBytes,
  tooLarge,
  unreadable,
  UNSUPPORTED,
} from "./content.js";
import { readDelimited } from "./delimited.js";
import { readPdf, readWord, readWorkbook } from "./documents.js";

const MOST_UNPACKED = 200 * MB;

const OLD_OFFICE = "its type is not supported: it is in an old Office format. Save it as .xlsx or .docx";

/** The container of Office files before 2007, and of newer ones that have a password. */
const COMPOUND_FILE = "\xd0\xcf\x11\xe0";

/** The directory of a zip gives its sizes without unpacking anything. One that lies meets the limit on memory. */
function readZip(bytes: Buffer): Promise<FileContent> | FileContent {
  const parts = new Map<string, number>();
  unzipSync(bytes, {
    filter({ name, originalSize }): boolean {
      parts.set(name, originalSize);
      return false;
    },
  });
  const isWorkbook = parts.has("xl/workbook.xml");
  if (!isWorkbook && ![...parts.keys()].some((name) => /^word\/document\d*\.xml$/.test(name)))
    return unreadable(UNSUPPORTED);
  const unpacked = [...parts.values()].reduce((sum, size) => sum + size, 0);
  if (unpacked > MOST_UNPACKED)
    return tooLarge(`it unpacks to ${Math.ceil(unpacked / MB)} MB, and the limit is ${MOST_UNPACKED / MB} MB`);
  return isWorkbook ? readWorkbook(bytes) : readWord(bytes);
}

function looksBinary(text: string): boolean {
  const sample = text.slice(0, 8192);
  const controls = sample.replace(/[^\0-\x08\x0e-\x19\x1c-\x1f]/g, "").length;
  return controls > 1 && controls > sample.length / 50;
}

function readText({ name, mediaType, bytes }: NamedBytes): FileContent {
  const text = decode(bytes).replace(/\r{1,2}\n|\r/g, "\n");
  if (text.trim() === "") return unreadable(EMPTY);
  const isTable = /\.[ct]sv$/i.test(name) || /^text\/(csv|tab-separated-values)\b/i.test(mediaType);
  if (looksBinary(text)) {
    const isNamedText = isTable || /\.(txt|json)$/i.test(name);
    return unreadable(isNamedText ? "it is not text in an encoding that can be told. Save it as UTF-8" : UNSUPPORTED);
  }
  if (isTable) return readDelimited(parsePath(name).name, text);
  // Excel saves "Text" and "Unicode Text" as .txt, with tabs.
  const hasTabs = /\.txt$/i.test(name) && /^(\S[^\t\n]*\t.*(\n|$)){2}/m.test(text.slice(0, 8192));
  const content = hasTabs ? readDelimited(parsePath(name).name, text) : null;
  return content?.kind === "table" ? content : { kind: "text", text };
}

/** The first bytes decide before the name does, since people rename files and systems mislabel them. */
function readAny(file: NamedBytes): Promise<FileContent> | FileContent {
  const bytes = Buffer.from(file.bytes.buffer, file.bytes.byteOffset, file.bytes.length);
  const head = bytes.toString("latin1", 0, 1024);
  const extension = extname(file.name).toLowerCase();
  if (bytes.length === 0) return unreadable(EMPTY);
  if (head.startsWith("PK\x03\x04")) return readZip(bytes);
  if (head.startsWith("%PDF-") || (extension === ".pdf" && head.includes("%PDF-"))) return readPdf(bytes);
  if (head.startsWith(COMPOUND_FILE))
    return unreadable(bytes.includes("EncryptedPackage", 0, "utf16le") ? ENCRYPTED : OLD_OFFICE);
  if ([".pdf", ".xlsx", ".xlsm", ".docx"].includes(extension)) return unreadable(DAMAGED);
  return readText(file);
}

/** This runs in the reader's process, under its limits. It throws what a library throws. */
export async function parse(file: NamedBytes): Promise<FileContent> {
  const content = await readAny(file);
  const isTooLong = content.kind !== "unreadable" && content.text.length > MOST_BYTES;
  return isTooLong ? tooLarge(`it holds over ${MOST_BYTES / MB} MB of text`) : content;
}
