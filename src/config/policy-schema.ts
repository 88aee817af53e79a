import { z } from "zod";
import { ADMINS, REQUESTER, TIERS } from "../policy/policy.js";
import { factsSchema } from "./facts.js";
import {
  channel,
  choice,
  count,
  duration,
  flag,
  listOf,
  parseDuration,
  section,
  spelt,
  text,
  toolPattern,
} from "./values.js";

const member = spelt('a Slack user id such as U01ABCDEF, an email, or a "@user-group" in quotes', (written) => {
  if (/^[UW][A-Z0-9_]{2,}$/.test(written) || /^[uw]\d[a-z0-9]+$/.test(written)) return written.toUpperCase();
  const isHandle = /^@[\p{L}\p{N}_.-]+$/u.test(written);
  const isEmail = /^[\p{L}\p{N}_.+'&=%-]+@[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)+$/u.test(written);
  return isHandle || isEmail ? written.toLowerCase() : null;
});

const groupName = z
  .string()
  .refine((name) => /^[\p{L}\p{N}]([\p{L}\p{N}_. -]{0,62}[\p{L}\p{N}])?$/u.test(name), {
    error: "needs a name of up to 64 letters and digits, with - or _ between them",
  })
  .refine((name) => name.toLowerCase() !== REQUESTER, "takes the name of the requester's seat. Choose another")
  .refine((name) => name === ADMINS || name.toLowerCase() !== ADMINS, `must be written "${ADMINS}" to name the admins`);

const computedGroup = section({
  from: text.describe("A CEL expression that gives, for each call, an email or a user id, or a list of them."),
});

const MOST_GRANT_DAYS = 30;

const grant = section({
  for: spelt(`a duration above zero, up to ${MOST_GRANT_DAYS}d, such as 1h`, (written) => {
    const forMs = parseDuration(written) ?? 0;
    return forMs > 0 && forMs <= MOST_GRANT_DAYS * 86_400_000 && written.length <= 20 ? { forMs, written } : null;
  }).describe("How long it lasts, such as 1h."),
  calls: count(1, 100_000).optional().describe("How many later calls it covers. 100 by default."),
  same: listOf(text).optional().describe("The arguments that must be equal. By default, all of them."),
});

const need = z
  .record(z.string(), count(1, 100))
  .refine((seats) => Object.keys(seats).length > 0, "has no seats. To ask nobody, use tier: low")
  .refine((seats) => (seats[REQUESTER] ?? 1) === 1, { error: "must be 1: there is one requester", path: [REQUESTER] });

const terms = {
  need: need.optional().describe("Seats to fill: a group's name, or requester, and how many."),
  channel: channel.optional().describe('Where the card goes: "#name" or an id. Without one, the thread and DMs.'),
  remind: duration().optional().describe("How long to wait before reminding those who can sign, such as 4h."),
  escalate: section({
    after: duration().describe("How long to wait, such as 1d."),
    to: text.describe("The group whose members may then fill any group's seat."),
  })
    .optional()
    .describe("Lets more people sign after a time. The quorum is never lowered."),
  expires: duration().optional().describe("How long until a waiting call is refused, such as 3d. By default, never."),
};

const rule = section({
  tool: listOf(toolPattern)
    .refine((tools) => tools.length > 0, "is empty")
    .describe("A tool's name, a glob, or a list of them."),
  except: listOf(toolPattern).optional().describe("Tools that this rule leaves out."),
  when: text
    .optional()
    .describe("A CEL condition on args, facts, requester, channelName, totals, calls, now and more."),
  tier: choice(TIERS).describe("low runs at once, medium and high wait for their seats, forbidden never runs."),
  ...terms,
  reason: text.optional().describe("Why, in words for the card and the model."),
  preview: section({
    tool: text.describe("A read-only tool whose tier is low."),
    args: z.record(z.string(), text).optional().describe("Its arguments, each a CEL expression such as args.order."),
  })
    .optional()
    .describe("A lookup whose result is shown on the card."),
  grant: grant.optional().describe("Lets the signers approve the requester's later calls too, for a time."),
}).superRefine((given, context) => {
  if (given.tier === "medium" || given.tier === "high") return;
  for (const key of Object.keys(given).filter((each) => Object.hasOwn(terms, each) || each === "grant")) {
    const message = `does nothing at tier ${given.tier}, where nobody is asked. Remove it, or use medium or high`;
    context.addIssue({ code: "custom", path: [key], message });
  }
});

const client = section({
  token: spelt("at least 32 characters with no spaces. `openssl rand -hex 32` makes one", (written) =>
    /^[!-~]{32,}$/.test(written) ? written : null,
  ).describe('Its secret, of at least 32 characters, such as "${DEPLOY_BOT_TOKEN}".'),
  owner: member
    .refine((owner) => !owner.startsWith("@"), "must be one person, not a user group")
    .describe("The user id or email of the person who is the requester of its calls."),
  tools: listOf(toolPattern).describe("The tools that it may ask for, as names or globs."),
});

const clients = z
  .record(z.string().regex(/^[a-zA-Z0-9][\w.-]{0,59}$/, "needs a name of up to 60 letters, digits, _, . and -"), client)
  .superRefine((given, context) => {
    for (const [name, { token }] of Object.entries(given)) {
      const first = Object.keys(given).find((other) => given[other]?.token === token);
      const message = `is also the token of ${first}. Give each client its own`;
      if (first !== name) context.addIssue({ code: "custom", path: [name, "token"], message });
    }
  });

export const policyShape = {
  groups: z
    .record(groupName, z.union([z.array(member), member, computedGroup]))
    .optional()
    .describe('Named groups of user ids, emails and "@user-groups". The group "admins" administers the bot.'),
  tiers: section({
    medium: section(terms).optional().describe("By default the requester approves, in the thread."),
    high: section(terms).optional().describe('By default two of the group "approvers" approve.'),
  })
    .optional()
    .describe("What each tier asks. A rule's own keys replace these."),
  facts: factsSchema.optional().describe("Lookups and named values that rules read and cards show, in order."),
  rules: z.array(rule).optional().describe("All the rules that match a call combine to the strictest."),
  clients: clients.optional().describe("Other agents and scripts that may ask for calls through the gateway."),
  cover: section({
    groups: listOf(text)
      .refine((groups) => groups.length > 0, "is empty")
      .describe("The groups whose seats a deputy may fill."),
    max: duration(366).optional().describe("The longest that cover may last. 30d by default."),
  })
    .optional()
    .describe("Lets someone who is away name a deputy, who signs for them."),
  access: section({
    groups: listOf(text).optional().describe("Only these groups may start runs. By default, every full member."),
    channels: listOf(channel).optional().describe("Runs may start only in these channels. By default, in any."),
    directMessages: flag.optional().describe("Whether runs may start in a direct message. True by default."),
  })
    .optional()
    .describe("Who may start runs, and where."),
};

export type WrittenTerms = z.output<z.ZodObject<typeof terms>>;
export type WrittenPolicy = z.output<z.ZodObject<typeof policyShape>>;
