import { readPeople } from "../people/people.js";
import { isEligible, type Signer } from "../policy/seats.js";
import { unknownKeys } from "../tools/schema/unknown-keys.js";
import type { ArgumentProblem, JsonObject } from "../tools/tool.js";
import { type Action, argsOf, freeze, quorumOf } from "./action.js";
import { withScope } from "./command.js";
import { type Refusal, whyClosed } from "./decide-vote.js";
import { move } from "./move.js";
import { draft, enter } from "./propose.js";
import type { Services } from "./services.js";
import { signerOf } from "./signers.js";
import { actionsOf } from "./store.js";
import { toolContext } from "./tool-context.js";
import { applyVote, refuse, type Refused } from "./vote.js";

export type EditRefusal = Refusal | "not_editable";
export type EditOutcome =
  { ok: true; action: Action } | Refused<EditRefusal> | { ok: false; problems: ArgumentProblem[] };

export interface Edit {
  args: JsonObject;
  /** Whether the editor had every argument in front of them. Only then can saving be their vote. */
  isAllShown: boolean;
}

export function whyNotEdit(action: Action, editor: Signer | null, now: Date): EditRefusal | null {
  if (!editor) return "not_allowed";
  if (editor.id !== action.requester && !isEligible(quorumOf(action), editor)) return "no_seat";
  return whyClosed(action, now) ?? (action.editable ? null : "not_editable");
}

function problem(message: string): EditOutcome {
  return { ok: false, problems: [{ argument: null, message }] };
}

/** Replaces an action by one with these arguments, which is judged afresh and carries no votes over. */
export async function editAction(
  services: Services,
  seen: Action,
  editor: string,
  { args, isAllShown }: Edit,
): Promise<EditOutcome> {
  const tool = services.tools.find(seen.tool);
  if (!tool) return problem(`${seen.tool} is not available right now, so the edit cannot be checked. Try again later.`);
  const misspelt = unknownKeys(tool.spec.input, args, argsOf(seen));
  if (misspelt.length > 0) return { ok: false, problems: misspelt };
  const context = toolContext(services, { id: seen.scopeId, requester: seen.requester }, AbortSignal.timeout(2000));
  const prepared = seen.editable ? await tool.prepare(args, context) : { ok: true as const, args };
  if (!prepared.ok) return prepared;

  return withScope(services, "edit", { action: seen.id }, async (command) => {
    const inScope = await actionsOf(command.tx.db, command.scope.id);
    const people = await readPeople(command.tx.db, [editor]);
    const signer = signerOf(command.policy, people.get(editor));
    const old = inScope.find(({ id }) => id === seen.id) ?? seen;
    const refusal = whyNotEdit(old, signer, command.now);
    if (refusal || !signer) return refuse(command, editor, "edit", refusal ?? "not_allowed", old.id);
    if (freeze(prepared.args) === old.args)
      return problem("Nothing was changed. To sign the call as it is, use Approve.");

    const others = inScope.filter((action) => action !== old);
    const proposal = { ...prepared, spec: tool.spec, why: old.why };
    const origin = { batch: old.batch, number: old.number, wakes: old.wakes, replaces: old.id, editedBy: editor };
    const reasons =
      editor === old.requester
        ? { forSomeone: ["The requester edited this call."] }
        : { forRequester: ["Someone else edited this call, so the requester must sign it too."] };
    const action = await draft(command, others, proposal, { ...origin, ...reasons });
    // Better to say so in the form than to swap a call that could run for one that cannot.
    if (action.status !== "pending") {
      refuse(command, editor, "edit", action.status, old.id);
      return problem(`That call cannot run. ${action.reason ?? ""}`.trim());
    }

    await move(command, old, "superseded", { by: editor, reason: "It was edited.", data: { by: action.id } });
    await enter(command, [action]);
    // Where the schema names no keys, a new one may be a slip, so the editor is shown the result before it counts.
    const addsUnnamedKey = Object.keys(args).some(
      (key) => !(key in argsOf(seen)) && !Object.hasOwn(Object(tool.spec.input.properties), key),
    );
    const sawAllOfIt = isAllShown && !addsUnnamedKey && freeze(args) === action.args;
    if (sawAllOfIt && isEligible(quorumOf(action), signer)) {
      await applyVote(command, { inScope, people }, action, editor, { choice: "approve" });
    }
    return { ok: true, action };
  });
}
