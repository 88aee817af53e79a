// These call the parser directly, which spares each case a process. read.test.ts covers the process.
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { toCsv } from "../../src/files/csv.js";
import { parse } from "../../src/files/parse.js";
import { preview } from "../../src/files/read.js";
import { PNG } from "../tools/toolbox-kit.js";
import { pdf, wordDocument, workbook, zip } from "./samples.js";

const read = (bytes: string | Buffer, name = "late.csv") =>
  parse({ name, mediaType: "application/octet-stream", bytes: Buffer.from(bytes) });

/** The header, then the rows. */
async function grid(bytes: string | Buffer, name?: string) {
  const content = await read(bytes, name);
  if (content.kind !== "table") throw new Error(JSON.stringify(content));
  return [content.sheets[0]!.columns, ...content.sheets[0]!.rows];
}

const ROWS = [
  ["order", "customer", "amount"],
  ["007", "Zoë “Z” Vega", "12,50"],
  ["008", 'Two\nlines; "quoted"', "€ 3"],
];
const saved = (delimiter: string) =>
  ROWS.map((row) =>
    row.map((cell) => (/["\n]/.test(cell) || cell.includes(delimiter) ? `"${cell.replaceAll('"', '""')}"` : cell)),
  )
    .map((row) => `${row.join(delimiter)}\n`)
    .join("");
const CLEAN = saved(",");
const UTF16 = Buffer.from(`\uFEFF${saved("\t")}`, "utf16le");

test.each<[string, string | Buffer, string?]>([
  ["commas", CLEAN],
  ["semicolons", saved(";")],
  ["tabs", saved("\t"), "late.tsv"],
  ["a byte-order mark", `\uFEFF${CLEAN}`],
  ["UTF-16", UTF16],
  ["Excel's Unicode Text", UTF16, "late.txt"],
  ["Windows-1252", Buffer.from(CLEAN.replace("“", "\x93").replace("”", "\x94").replace("€", "\x80"), "latin1")],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["mixed line ends", CLEAN.replace("\n", "\r\n")],
  ["a hint for Excel", `sep=;\n${saved(";")}`],
  ["a title", `Late deliveries\n${CLEAN}`],
  ["a padded title", `Late deliveries,,\n,,\n${CLEAN}`],
  ["a title with commas", `Late, lost, or damaged\nMarch\n\n${saved(";")}`],
  ["labelled lines above", `Account,4711\nFrom,2026-03-01\nTo,2026-03-31\n\n${CLEAN}`],
  ["empty rows", `\n${CLEAN.replace("\n", "\n\n , ,\n")},,\n\n`],
  ["a trailing delimiter", CLEAN.replace(/(amount|50"|3)\n/g, "$1,\n")],
  ["a workbook", workbook({ Late: [["Late deliveries"], [], ...ROWS.map((row) => [null, ...row])] }), "late.xlsx"],
])("%s: the rows are those of the clean file", async (_, bytes, name) => {
  expect(await grid(bytes, name)).toEqual(ROWS);
});

test.each([
  ["id,id,id_2,\n1,2,3,4", "id id_3 id_2 column_4", 1],
  [",amount\n0,5\n1,6", "column_1 amount", 2],
  ["id,name,,\n1,Ana,x,5\n2,Ben,y,6", "id name column_3 column_4", 2],
  ["name,,city\nAna,Vega,Porto\nBen,Cho,Turku", "name column_2 city", 2],
  ["region,2025,2026\nNorth,12,1400\nSouth,9,13", "region 2025 2026", 2],
  ["region,2026-01-31,2026-02-28\nNorth,12,14", "region 2026-01-31 2026-02-28", 1],
  ["Team\n\nname,city\nAna,Porto", "name city", 1],
  ["name,city,note\nAna,,\nBen,,\nCho,,\nDee,,\nEli,,", "name city note", 5],
  ["Invited\n\nemail\nana@example.com\nben@example.com", "email", 2],
  ["note\nlate\nlost; found\nwet", "note", 3],
  ["order,amount\n", "order amount", 0],
])("the header of %j is %s", async (text, columns, rows) => {
  const [header, ...rest] = await grid(text);
  expect([header!.join(" "), rest.length]).toEqual([columns, rows]);
});

test("a row with a cell too many loses nothing, and the model is told", async () => {
  const text = "order,amount\nA,5\nB,1,234.50\nC,6\nD,7";
  expect((await grid(text))[2]).toEqual(["B", "1", "234.50"]);
  expect(preview("late.csv", 40, await read(text)).text).toContain("in 1 row, first in row 3");
});

test("a workbook gives numbers as Excel shows them, dates as ISO, and each sheet that has a header", async () => {
  const numbers = ["19.989999999999998", "12345678901234567890", "1.5E-3"].map((number) => ({ number }));
  const dates = [46082, 46082.3541666666, 0.75].map((days) => ({ days }));
  const book = workbook({
    Empty: [],
    Late: [[..."abcdefgh"], [...numbers, ...dates, true, " 007"]],
    Scratch: [numbers, numbers],
    Rates: [["rate"], [{ number: "2" }]],
  });
  expect(await read(book, "renamed.csv")).toMatchObject({
    text: expect.stringContaining("[Sheet: Scratch]\n19.99,"),
    sheets: [
      {
        name: "Late",
        rows: [
          ["19.99", "12345678901234567890", "0.0015", "2026-03-01", "2026-03-01T08:30:00", "18:00:00", "TRUE", " 007"],
        ],
      },
      { name: "Rates", columns: ["rate"], rows: [["2"]] },
    ],
    notes: [expect.stringContaining('"Scratch"')],
  });
});

test("Word keeps the rows of its tables, and a PDF names its pages without text", async () => {
  const terms = wordDocument("Terms", [
    ["Days late", "Refund"],
    ["3", "10%"],
  ]);
  expect(await read(terms, "terms.docx")).toEqual({ kind: "text", text: "Terms\n\nDays late | Refund |\n3 | 10% |" });
  expect(await read(pdf(["Invoice 42", ""]), "invoice.pdf")).toEqual({
    kind: "text",
    text: "Invoice 42\n\n[Page 2 has no text. It may be a scan.]",
  });
  expect(await read('{"id": 9007199254740993}', "a.json")).toEqual({ kind: "text", text: '{"id": 9007199254740993}' });
});

const compound = (stream: string) => Buffer.concat([Buffer.from("d0cf11e0", "hex"), Buffer.from(stream, "utf16le")]);

/** The size is changed in the zip's directory alone, which is quick. The filler makes that size plausible. */
function unpackingTo(bytes: number) {
  const book = workbook({ Late: [[randomBytes(400_000).toString("hex")]] });
  book.writeUInt32LE(bytes, book.lastIndexOf("PK\x01\x02") + 24);
  return book;
}

test.each<[string, RegExp, string | Buffer]>([
  ["empty.csv", /empty/, ",,\n\n"],
  ["values.csv", /no clear header/, "A-1,Ana,12.50\nA-2,Ben,3"],
  ["titled.csv", /no clear header/, "Late\n\nA-1,12.50\nA-2,3"],
  ["ids.csv", /no clear header/, "A-1042\nA-1043"],
  ["words.csv", /no clear header/, "Team,Blue\nAna,Vega,Porto,chef\nBen,Cho,Turku,cook"],
  ["quote.csv", /damaged.*row 3/, 'order,note\n1,fine\n2,"open\n3,lost'],
  ["unmarked.csv", /Save it as UTF-8/, Buffer.from(CLEAN, "utf16le")],
  ["long.csv", /too large.*100,000 rows/, `n\n${"1\n".repeat(100_001)}`],
  ["huge.xlsx", /unpacks to 382 MB/, unpackingTo(4e8)],
  ["locked.xlsx", /encrypted/, compound("EncryptedPackage")],
  ["old.xls", /old Office format/, compound("Workbook")],
  ["sign-in.xlsx", /damaged/, "<html>Sign in</html>"],
  ["locked.pdf", /encrypted/, pdf(["Secret"], { isLocked: true })],
  ["scan.pdf", /scan/, pdf(["", ""])],
  ["photo.png", /not supported/, PNG],
  ["bundle.zip", /not supported/, zip({ "late.csv": CLEAN })],
])("%s is unreadable: %s", async (name, cause, bytes) => {
  expect(await read(bytes, name)).toEqual({ kind: "unreadable", cause: expect.stringMatching(cause) });
});

test("a preview is all of a small file, and says what it leaves out of a large one", async () => {
  const show = async (text: string, name: string, size = text.length) => preview(name, size, await read(text, name));
  expect(await show(CLEAN, "late.csv")).toEqual({ isWhole: true, text: expect.stringContaining(CLEAN.trim()) });

  const orders = Array.from({ length: 3000 }, (_, at) => `R-${at + 1},5\n`).join("");
  const long = await show(`March\norder,amount\n${orders}Total,15000`, "late.csv");
  expect(long.isWhole).toBe(false);
  expect(long.text).toMatch(
    /^The file "late.csv" \(25 KB\).*\nIt has 3,001 rows, with the columns \["order","amount"\]/,
  );
  expect(long.text).toContain('["R-5","5"]\n[2,995 rows not shown]\n["Total","15000"]\nAbove the header');
  expect(long.text).toContain("Row 3003 of the file looks like a total");

  const unpacked = await show("word ".repeat(20_000), "terms.txt", 900);
  expect(unpacked).toEqual({ isWhole: false, text: expect.stringContaining("not seen the other 96,000 characters") });
  expect(unpacked.text.length).toBeLessThan(4200);
  expect(await show("", "a.txt")).toEqual({
    isWhole: false,
    text: expect.stringContaining("not be read: it is empty"),
  });
});

test("in a CSV that we write, text never runs as a formula, and a number stays one", () => {
  const rows = [
    ["=1+1", " @A1", "a;+1", "-5"],
    [-5.5, null, 'Said "no", twice', "two\nlines"],
  ];
  expect(toCsv(rows).toString()).toBe(`\uFEFF'=1+1,' @A1,a;'+1,'-5\r\n-5.5,,"Said ""no"", twice",two\\nlines\r\n`);
});
