import { eq } from "drizzle-orm";
import { within } from "../base/time.js";
import { only } from "../db/database.js";
import { scopes } from "../db/schema.js";
import { tell } from "../people/notes.js";
import { readPeople, readPerson } from "../people/people.js";
import { MOST_FACTS } from "../policy/facts.js";
import { isEligible, type Signer } from "../policy/seats.js";
import { unknownKeys } from "../tools/schema/unknown-keys.js";
import type { ArgumentProblem } from "../tools/tool.js";
import { argsOf, freeze, quorumOf, type Action, type Edit } from "./action.js";
import { refuse, withScope, type Command, type Refused } from "./command.js";
import { whyClosed, type Refusal } from "./decide-vote.js";
import { draft, enter, frozen, type Proposal } from "./draft.js";
import { LOOKUP_MS, showsTheSame } from "./facts.js";
import { move } from "./move.js";
import { Precedents } from "./precedents.js";
import type { Services } from "./services.js";
import { signerOf } from "./signers.js";
import { actionsWithIds, changeAction, readAction } from "./store.js";
import { checkCalls } from "./submit.js";
import { applyVote, refreshPeople } from "./vote.js";

export type EditRefusal = Refusal | "not_editable" | "directory_away";
export type EditOutcome =
  /** `action` is null while the edit waits for its facts. Its editor is then told how it ends. */
  { ok: true; action: Action | null } | Refused<EditRefusal> | { ok: false; problems: ArgumentProblem[] };

/** Slack waits three seconds for our answer to a form. An edit whose lookups take longer than this is finished by a worker. */
const FACTS_MS = 1500;

export function whyNotEdit(action: Action, editor: Signer | null, now: Date): EditRefusal | null {
  if (!editor) return "not_allowed";
  if (editor.id !== action.requester && !isEligible(quorumOf(action), editor)) return "no_seat";
  return whyClosed(action, now) ?? (action.editable ? null : "not_editable");
}

function problem(message: string): EditOutcome {
  return { ok: false, problems: [{ argument: null, message }] };
}

/** Swaps the action for one with the edited arguments, which is judged afresh and carries no votes over. */
async function replace(
  command: Command,
  old: Action,
  signer: Signer,
  edit: Edit,
  proposal: Proposal,
): Promise<EditOutcome> {
  const editor = signer.id;
  const { batch, stage, number, wakes } = old;
  const reasons =
    editor === old.requester
      ? { forSomeone: ["The requester edited this call."] }
      : { forRequester: ["Someone else edited this call, so the requester must sign it too."] };
  const past = (await Precedents.read(command, [frozen(proposal)], [old.id])).of(frozen(proposal));
  const action = draft(command, proposal, past, {
    batch,
    stage,
    number,
    wakes,
    replaces: old,
    editedBy: editor,
    ...reasons,
  });
  // Better to say so in the form than to swap a call that could run for one that cannot.
  if (action.status !== "pending") {
    refuse(command, editor, "edit", action.status, old.id);
    return problem(`That call cannot run. ${action.reason ?? ""}`.trim());
  }

  move(command, old, "superseded", { by: editor, reason: "It was edited.", data: { by: action.id } });
  enter(command, [action]);
  // Where the schema names no keys, a new one may be a slip, so the editor is shown the result before it counts.
  const isNamed = (key: string): boolean =>
    key in argsOf(old) || Object.hasOwn(Object(proposal.spec.input.properties), key);
  const sawArguments = edit.isAllShown && Object.keys(edit.args).every(isNamed) && freeze(edit.args) === action.args;
  if (sawArguments && showsTheSame(action.facts, old.facts) && isEligible(quorumOf(action), signer))
    applyVote(command, await readPeople(command.tx.db, [editor]), action, editor, { choice: "approve" });
  return { ok: true, action };
}

/** Without a proposal, the edit is only stored, for a worker to finish. */
function commitEdit(
  services: Services,
  id: string,
  editor: string,
  edit: Edit,
  proposal: Proposal | undefined,
): Promise<EditOutcome> {
  return withScope(services, "edit", { action: id }, async (command) => {
    const old = only(await actionsWithIds(command.tx.db, [id]));
    const signer = signerOf(command.policy, await readPerson(command.tx.db, editor));
    const isAnothers = old.slowEdit !== null && (old.slowEdit.editor !== editor || !proposal);
    const refusal = whyNotEdit(old, signer, command.now) ?? (isAnothers ? "being_edited" : null);
    if (refusal || !signer) return refuse(command, editor, "edit", refusal ?? "not_allowed", id);
    if (proposal && freeze(proposal.args) === old.args)
      return problem("Nothing was changed. To sign the call as it is, use Approve.");
    if (proposal) return replace(command, old, signer, edit, proposal);
    changeAction(command, old, { slowEdit: { ...edit, editor } });
    command.tx.schedule({ kind: "edit", subject: id });
    return { ok: true, action: null };
  });
}

export async function editAction(
  services: Services,
  seen: Action,
  editor: string,
  edit: Edit,
  patienceMs = FACTS_MS,
): Promise<EditOutcome> {
  const { db } = services.database;
  const spec = services.tools.find(seen.tool)?.spec;
  const unavailable = `${seen.tool} is not available right now, so the edit cannot be checked. Try again later.`;
  if (!spec) return problem(unavailable);
  if (!seen.editable) return commitEdit(services, seen.id, editor, edit, undefined);
  const misspelt = unknownKeys(spec.input, edit.args, argsOf(seen));
  if (misspelt.length > 0) return { ok: false, problems: misspelt };

  const scope = only(await db.select().from(scopes).where(eq(scopes.id, seen.scopeId)));
  const checking = checkCalls(
    services,
    scope,
    [{ tool: seen.tool, args: edit.args, why: seen.why }],
    new AbortController().signal,
  );
  // Saving may be the last vote.
  const [[checked] = [], isKnown] = await Promise.all([
    within(patienceMs, checking),
    refreshPeople(services, [editor, seen.requester]),
  ]);
  if (!isKnown) return { ok: false, refusal: "directory_away" };
  if (!checked || checked.ok) return commitEdit(services, seen.id, editor, edit, checked?.proposal);
  if (checked.refusal === "invalid") return { ok: false, problems: checked.problems };
  return problem(checked.refusal === "lookup_failed" ? checked.problem : unavailable);
}

/** Finishes an edit whose lookups were too slow for its form. */
export async function finishEdit(services: Services, id: string): Promise<void> {
  const action = await readAction(services.database.db, id);
  if (!action?.slowEdit) return;
  const { editor, ...edit } = action.slowEdit;
  // An edit that was saved just before a crash has only to be cleared.
  const outcome =
    action.status === "superseded" && action.endedBy === editor
      ? null
      : await editAction(services, action, editor, edit, (MOST_FACTS + 1) * LOOKUP_MS);
  await withScope(services, "finish-edit", { action: id }, async (command) => {
    changeAction(command, action, { slowEdit: null });
    if (!outcome || outcome.ok) return;
    const why =
      "problems" in outcome
        ? outcome.problems.map(({ message }) => message).join(" ")
        : "Look at its card, and try again.";
    await tell(command.tx, { person: editor, text: `Your edit of \`${action.tool}\` was not saved. ${why}` });
  });
}
