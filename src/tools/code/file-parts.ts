/** What `ToolContext.files.read` gives, once parsed. */
type Content =
  | { kind: "table"; text: string; sheets: { name: string; columns: string[]; rows: string[][] }[] }
  | { kind: "text"; text: string }
  | { kind: "unreadable"; cause: string };

/** `from` counts the pieces of text, or the rows, that the sandbox already has. */
export type Question =
  | { name: string; part: "sheets" }
  | { name: string; part: "text"; from: number }
  | { name: string; part: "rows"; sheet: string; from: number };

// A file crosses in pieces, so that the sandbox never holds it both as JSON and as values.
const PIECE_CHARACTERS = 256 * 1024;
const PIECE_ROWS = 500;

/** Answers the sandbox's questions about files. What it throws becomes an error in the script. */
export function fileParts(load: (name: string) => string | null): (question: Question) => unknown {
  // Only the last file is kept, so ten files do not take ten times the memory. One that is needed again is loaded again.
  let last: { name: string; content: Content } | null = null;

  function contentOf(name: string): Content {
    if (last?.name === name) return last.content;
    last = null;
    const json = load(name);
    if (json === null) throw new Error(`The file ${JSON.stringify(name)} is no longer there.`);
    last = { name, content: JSON.parse(json) as Content };
    return last.content;
  }

  return (question) => {
    const content = contentOf(question.name);
    const file = `The file ${JSON.stringify(question.name)}`;
    if (content.kind === "unreadable") throw new Error(`${file} could not be read: ${content.cause}.`);
    if (question.part === "text") {
      const piece = content.text.slice(question.from * PIECE_CHARACTERS, (question.from + 1) * PIECE_CHARACTERS);
      return piece === "" ? [] : [piece];
    }
    if (content.kind === "text") throw new Error(`${file} is not a table, so it has no rows. Read its .text instead.`);
    if (question.part === "sheets") return content.sheets.map(({ name, columns }) => ({ name, columns }));
    const { columns = [], rows = [] } = content.sheets.find(({ name }) => name === question.sheet) ?? {};
    return rows
      .slice(question.from, question.from + PIECE_ROWS)
      .map((cells) => Object.fromEntries(columns.map((column, at) => [column, cells[at]])));
  };
}
