// The smallest workbooks, documents and PDFs that their formats allow.
import { strToU8, zipSync } from "fflate";

const OFFICE = "http://schemas.openxmlformats.org";
const RELATION = `${OFFICE}/officeDocument/2006/relationships`;

export const zip = (parts: Record<string, string>) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([name, text]) => [name, strToU8(text)]))));

/** A number is given as Excel saves it, and a date as its count of days. */
export type Cell = string | boolean | null | { number: string } | { days: number };

function cellXml(cell: Cell, place: string) {
  if (cell === null) return "";
  if (typeof cell === "string") return `<c r="${place}" t="inlineStr"><is><t>${cell}</t></is></c>`;
  if (typeof cell === "boolean") return `<c r="${place}" t="b"><v>${Number(cell)}</v></c>`;
  return "days" in cell ? `<c r="${place}" s="1"><v>${cell.days}</v></c>` : `<c r="${place}"><v>${cell.number}</v></c>`;
}

export function workbook(sheets: Record<string, Cell[][]>) {
  const each = (xml: (name: string, at: number) => string) => Object.keys(sheets).map(xml).join("");
  const rowXml = (cells: Cell[], at: number) =>
    `<row r="${at + 1}">${cells.map((cell, column) => cellXml(cell, `${"ABCDEFGHIJ"[column]}${at + 1}`)).join("")}</row>`;
  return zip({
    "xl/workbook.xml": `<workbook xmlns:r="${RELATION}"><sheets>${each((name, at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="r${at}"/>`)}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${each((_, at) => `<Relationship Id="r${at}" Type="${RELATION}/worksheet" Target="worksheets/sheet${at}.xml"/>`)}</Relationships>`,
    "xl/styles.xml": `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(
      Object.values(sheets).map((rows, at) => [
        `xl/worksheets/sheet${at}.xml`,
        `<worksheet><sheetData>${rows.map(rowXml).join("")}</sheetData></worksheet>`,
      ]),
    ),
  });
}

/** A string is a paragraph, and rows are a table. */
export function wordDocument(...blocks: (string | string[][])[]) {
  const paragraph = (text: string) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;
  const row = (cells: string[]) => `<w:tr>${cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join("")}</w:tr>`;
  const body = blocks.map((each) =>
    typeof each === "string" ? paragraph(each) : `<w:tbl>${each.map(row).join("")}</w:tbl>`,
  );
  return zip({
    "word/document.xml": `<w:document xmlns:w="${OFFICE}/wordprocessingml/2006/main"><w:body>${body.join("")}</w:body></w:document>`,
  });
}

/** One line of text a page. A locked one has keys that the empty password does not fit. */
export function pdf(pages: string[], { isLocked = false } = {}) {
  const font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>";
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${3 + 2 * at} 0 R`).join(" ")}] >>`,
    ...pages.flatMap((text, at) => {
      const drawing = `BT /F 12 Tf 50 700 Td (${text}) Tj ET`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources ${font} /Contents ${4 + 2 * at} 0 R >>`,
        `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const key = `<${"ab".repeat(32)}>`;
  const lock = isLocked
    ? `/ID [${key} ${key}] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`
    : "";
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${lock} >>\nstartxref\n${file.length}\n%%EOF`;
  return Buffer.from(file + index + trailer);
}
