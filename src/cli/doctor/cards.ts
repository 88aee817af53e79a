import type { Checkboxes } from "@slack/types";
import type { BlocksValidateArguments, WebClient } from "@slack/web-api";
import { z } from "zod";
import { accountEntry } from "../../slack/accounts.js";
import {
  bold,
  button,
  buttons,
  code,
  header,
  link,
  markup,
  mention,
  moment,
  paragraph,
  plain,
  preformatted,
  quote,
  small,
} from "../../slack/cards/blocks.js";
import { modal, wordsInput } from "../../slack/cards/modal.js";
import { type Home, homeView } from "../../slack/home/view.js";
import { type Finding, findingsFor } from "./finding.js";
import { couldNotAsk, refusalOf } from "./slack-client.js";

const { ok, warning, failed } = findingsFor("cards");
const MOST_ERRORS = 3;

const refusal = z.object({
  data: z.object({ errors: z.array(z.object({ pointer: z.string().catch(""), message: z.string() })).catch([]) }),
});

/** One of each kind of thing that the bot shows, by name. `person` is any user id of the workspace. */
export function sampleCards(person: string): Record<string, BlocksValidateArguments> {
  const blocks = [
    header("A sample call"),
    paragraph(
      [mention(person), " asks for ", code("sample_refund")],
      [bold("Why: "), link("https://example.com", "a link")],
    ),
    quote(["amount: 900"]),
    ...preformatted('{ "order": "A-1042" }'),
    small("1 of 2 approvals"),
    markup(`Expires ${moment(Date.now())}`),
    buttons(button("Approve", "approve", "sample", "primary"), button("Reject", "reject", "sample", "danger")),
  ];
  const checkboxes: Checkboxes = {
    type: "checkboxes",
    action_id: "ticks",
    options: [{ text: plain("Require approval before each web action"), value: "web" }],
  };
  const submit = { form: "reject", label: "Reject", value: "sample" } as const;
  const home: Omit<Home, "entries"> = {
    tab: "waiting",
    page: 0,
    hasMore: true,
    hasChanged: false,
    paused: false,
    isAdmin: true,
    resumes: [],
  };
  return {
    "approval card": { blocks },
    "plan card": { blocks: [paragraph(["1. Refund the order"]), buttons(checkboxes)] },
    modal: { view: modal("Reject", [...blocks, wordsInput("Reason", "Say why", { optional: true })], submit) },
    "Home tab": { view: homeView({ ...home, entries: [blocks, accountEntry("sample", false)] }) },
  };
}

/** Slack's own verdict on our blocks, which no test of ours can get. Nothing is posted. */
export async function checkCards(client: WebClient, person: string): Promise<Finding[]> {
  const samples = Object.entries(sampleCards(person));
  const refused: Finding[] = [];
  for (const [name, sample] of samples) {
    try {
      await client.blocks.validate(sample);
    } catch (error) {
      const code = refusalOf(error) ?? "";
      if (!/^invalid_(blocks|message|view)$/.test(code)) return [...refused, warning(couldNotAsk("our cards", error))];
      const errors = refusal.parse(error).data.errors.slice(0, MOST_ERRORS);
      const why = errors.map(({ pointer, message }) => `${pointer}: ${message}`).join("; ") || code;
      refused.push(failed(`Slack refuses the sample ${name} (${why}). Upgrade Countersign, or report this as a bug.`));
    }
  }
  return refused.length > 0 ? refused : [ok(`Slack takes all ${samples.length} sample cards. None was posted.`)];
}
