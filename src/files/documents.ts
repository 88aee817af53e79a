// Excel, Word and PDF. Each library is loaded only for a file of its kind.
import Papa from "papaparse";
import { ENCRYPTED, type FileContent, unreadable } from "./content.js";
import { tableOf } from "./table.js";

const NO_TEXT = "it has no text, so it is probably a scan or a picture. Attach the original, or run OCR on it first";

/** Excel may save 19.99 as 19.989999999999998, and shows 15 digits. Whole numbers keep every digit, as they may be ids. */
function numberAsShown(saved: string): string {
  return /^-?\d+$/.test(saved) ? saved : String(Number(Number(saved).toPrecision(15)));
}

/** Excel's dates have no time zone, so none is added. They are fractions of a day, hence the rounding to a second. */
function dateAsIso(date: Date): string {
  const iso = new Date(Math.round(date.getTime() / 1000) * 1000).toJSON() as string | null;
  // A time with no date falls on the day before Excel's first.
  return (iso ?? "").replace(/^1899-12-30T|(T00:00:00)?\.000Z$/g, "");
}

function cellAsText(value: unknown): string {
  if (value instanceof Date) return dateAsIso(value);
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  return typeof value === "string" ? value.replace(/\r\n?/g, "\n") : "";
}

export async function readWorkbook(bytes: Buffer): Promise<FileContent> {
  const { default: readExcel } = await import("read-excel-file/node");
  const sheets = await readExcel(bytes, { trim: false, parseNumber: numberAsShown });
  const grids = sheets.map(({ sheet, data }) => ({ name: sheet, cells: data.map((row) => row.map(cellAsText)) }));
  const texts = grids.map(({ name, cells }) => {
    const csv = Papa.unparse(cells, { newline: "\n", skipEmptyLines: "greedy" });
    return grids.length > 1 ? `[Sheet: ${name}]\n${csv}` : csv;
  });
  return tableOf(texts.join("\n\n"), grids);
}

/** It goes through HTML because the library's plain text loses the rows of tables. */
export async function readWord(buffer: Buffer): Promise<FileContent> {
  const [{ default: mammoth }, { convert }] = await Promise.all([import("mammoth"), import("html-to-text")]);
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: "" }));
  const { value: html } = await mammoth.convertToHtml({ buffer }, { convertImage, includeEmbeddedStyleMap: false });
  const text = convert(html, {
    wordwrap: false,
    limits: { maxInputLength: undefined },
    selectors: [
      { selector: "img", format: "skip" },
      { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].flatMap((cell) => [
        { selector: cell, format: "inlineSurround", options: { suffix: "| " } },
        { selector: `${cell} > p`, format: "inlineSurround", options: { suffix: " " } },
      ]),
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
    ],
  });
  return text.trim() === "" ? unreadable(NO_TEXT) : { kind: "text", text: text.replace(/\| $/gm, "|") };
}

export async function readPdf(bytes: Buffer): Promise<FileContent> {
  const { extractText, getDocumentProxy } = await import("unpdf");
  try {
    // The library refuses a Buffer, and empties what it is given.
    const pdf = await getDocumentProxy(new Uint8Array(bytes), { isEvalSupported: false, verbosity: 0 });
    const pages = (await extractText(pdf)).text.map((page) => page.trim());
    if (pages.every((page) => page === "")) return unreadable(NO_TEXT);
    const marked = pages.map((page, at) => page || `[Page ${at + 1} has no text. It may be a scan.]`);
    return { kind: "text", text: marked.join("\n\n") };
  } catch (error) {
    if (error instanceof Error && error.name === "PasswordException") return unreadable(ENCRYPTED);
    throw error;
  }
}
