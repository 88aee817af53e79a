// Every card, modal and Home tab in each of its states. `scripts/screenshots.ts` draws them.
import type { KnownBlock, ModalView } from "@slack/types";
import type { Action } from "../../src/actions/action.js";
import { editModal } from "../../src/slack/approvals/edit-form.js";
import { bundleModal, escalateModal, rejectModal, reviewModal } from "../../src/slack/approvals/forms.js";
import { bundleRow } from "../../src/slack/home/rows.js";
import { type Home, homeView, lessonEntry, runEntry } from "../../src/slack/home/view.js";
import type { RunBoard } from "../../src/slack/runs/board.js";
import { answerModal, feedbackModal, planModal } from "../../src/slack/runs/forms.js";
import {
  action,
  ADA,
  board,
  BUNDLE,
  delivered,
  HIGH,
  INES,
  MEDIUM,
  NOW,
  OMAR,
  OURS,
  plan,
  question,
  showing,
  specOf,
  stepsOf,
  WEN,
} from "./board.js";

export interface Exhibit {
  name: string;
  /** A message's notification text. */
  text?: string;
  view?: ModalView | ReturnType<typeof homeView>;
  blocks: KnownBlock[];
}

function card(name: string, given: Parameters<typeof board>[0] | RunBoard, key: RegExp): Exhibit {
  const found = delivered(board(given)).findLast((each) => key.test(each.key));
  if (!found) throw new Error(`There is no card for “${name}”.`);
  return { name, text: found.text, blocks: found.blocks };
}

const view = (name: string, drawn: NonNullable<Exhibit["view"]>) =>
  ({ name, view: drawn, blocks: drawn.blocks }) as Exhibit;
const home = (name: string, given: Partial<Home>) =>
  view(
    name,
    homeView({
      tab: "waiting",
      page: 0,
      hasMore: false,
      entries: [],
      paused: false,
      isAdmin: false,
      hasChanged: false,
      resumes: [],
      ...given,
    }),
  );

const [PLAN, THREAD, TEAM, DIRECT, CLOSING] = [/^plan/, /^thread/, /^team/, /^direct/, /^closing/];
const gate = { status: "awaiting_approval" } as const;
const approved = plan({ status: "approved" });
const check = { id: "check", title: "Check that the refund shows", tools: ["shop_get_order"], needs: ["refund"] };
const revised = [
  plan({ status: "replaced", feedback: "Check the order afterwards, and skip the note" }),
  plan({ version: 2, cause: "feedback", steps: [...approved.steps.slice(0, 2), check] }),
];
const replan = plan({
  version: 2,
  cause: "replan",
  reasoning: "The card on file has expired, so the customer must be asked for another.",
  description: "Ask the customer for a new card.",
  steps: [{ id: "mail", title: "Email the customer", tools: ["send_email"], needs: [] }],
});
const long = plan({
  steps: Array.from({ length: 30 }, (_, index) => ({
    id: `s${index}`,
    title: `Refund the order of customer ${index + 1}, if their parcel was damaged on its way`,
    tools: ["shop_get_order", "shop_refund"],
    needs: [],
  })),
});

const order = { id: "1042", customer: "Maya Sample", item: "Espresso machine", total: 900, refunds: [], notes: [] };
const high = action({
  requirement: { ...HIGH, expiresMs: 259_200_000, preview: { tool: "shop_get_order", args: {} } },
  preview: { ok: true, text: JSON.stringify(order) },
});
const noteArgs = { order: "1042", text: "Refunded $900." };
const note = action({ number: 3, tool: "shop_add_note", args: noteArgs, why: "To record it.", requirement: MEDIUM });
const look = action({
  number: 2,
  tool: "shop_get_order",
  args: { id: "1042" },
  status: "succeeded",
  requirement: { ...MEDIUM, tier: "low", need: {} },
});
const done = action({ status: "succeeded", signed: [OMAR, WEN] });
const rejected = action({ status: "rejected", endedBy: OMAR, reason: "It was never sent back." });
const unknown = action({ status: "unknown", signed: [OMAR, WEN], reason: "No result came within 60 seconds." });
const before = action({ id: BUNDLE, status: "superseded", endedBy: OMAR });
const edited = action({
  args: { order: "1042", amount: 700 },
  replaces: before.id,
  editedBy: OMAR,
  signed: [OMAR],
  requirement: { ...HIGH, need: { approvers: 2, requester: 1 } },
});
const body = "Dear Maya,\n\nWe are sorry that your espresso machine arrived damaged.\n".repeat(200);
const mail = action({ tool: "send_email", args: { body, to: "maya@example.com" }, requirement: MEDIUM });
const click = action({
  tool: "browser_click",
  editable: false,
  why: "To pay the invoice.",
  requirement: MEDIUM,
  args: {
    url: "https://portal.example/invoices/7",
    role: "button",
    text: "Pay $1,200",
    around:
      "Invoice 7 from Sample Supplies Ltd, due on 20 January 2027. Twelve boxes of paper cups, delivered to the London office. Total $1,200.",
    values: { Account: "Operating", Reference: "PO-88" },
    hidden: { invoice: "7" },
    target: "https://portal.example/payments",
    warning: "This page cannot be reloaded, so approve within two minutes.",
  },
});
const forbidden = action({
  tool: "shop_drop_orders",
  args: {},
  status: "forbidden",
  reason: "Orders are never deleted.",
  requirement: { ...MEDIUM, tier: "forbidden", need: {}, rule: 2, reason: "Orders are never deleted." },
});
const batch = (size: number, given: (index: number) => Parameters<typeof action>[0] = () => ({})) =>
  Array.from({ length: size }, (_, index) => {
    const args = { order: `${2001 + index}`, amount: 510 + ((index * 37) % 90) };
    return action({ number: index + 2, bundle: BUNDLE, args, ...given(index) });
  });
const [three, forty] = [batch(3), batch(40, () => ({ requirement: MEDIUM }))];
const decided = batch(40, (index) =>
  index === 4 || index === 9
    ? { status: "rejected", endedBy: OMAR, reason: "It was unticked in the review." }
    : { status: "succeeded", signed: [OMAR, WEN] },
);
const answered = question({ answer: "London", answeredBy: INES, closedAt: NOW });
const hotel = action({
  tool: "book_hotel",
  args: { city: "Tokyo", check_in: "2027-03-01", nights: 3, room: "standard", breakfast: true, guests: ["Ines"] },
});
const hotelInput = {
  required: ["city", "check_in", "nights"],
  properties: {
    city: { type: "string" },
    check_in: { type: "string", format: "date" },
    nights: { type: "integer", description: "How long to stay" },
    room: { enum: ["standard", "deluxe"] },
  },
};
const factsWith = (refunded: number) => ({
  read: {},
  locks: [],
  shown: [
    { label: "Order customer", path: "order.customer", value: { name: "Maya Sample", since: 2019 } },
    { label: "Order total", path: "order.total", value: 900 },
    { label: "Order refunded", path: "order.refunded", value: refunded },
    { label: "Order coupon", path: "order.coupon" },
  ],
});
const stale = action({
  id: BUNDLE,
  status: "superseded",
  facts: factsWith(0),
  reason: "The facts changed after this was shown.",
});
const again = action({ replaces: BUNDLE, facts: factsWith(50), requirement: { ...HIGH, notes: [stale.reason!] } });
const askedBefore = action({
  args: {
    order: "1042",
    items: [
      { sku: "ESP-1", amount: 850 },
      { sku: "CUP-4", amount: 50 },
    ],
  },
  earlier: [
    { requester: WEN, status: "rejected", endedBy: OMAR, reason: "It was never sent back.", at: NOW.getTime() },
  ],
  signed: [WEN],
});
const inquiries = [
  {
    id: BUNDLE,
    scopeId: "",
    number: 1,
    asker: OMAR,
    question: "Is it back now?",
    answer: "Yes, since Monday.",
    createdAt: NOW,
  },
];
const withFacts = batch(3, (index) => ({ facts: factsWith(index), why: `It came ${index + 2} days late.` }));
const entry = (first: Action, ...rest: Action[]) => bundleRow(...showing([first, ...rest]), WEN);

export const GALLERY: Record<string, Exhibit[]> = {
  plans: [
    card("Planning", { run: { status: "planning" } }, /^planning/),
    card("Plan", { run: gate, plans: [plan()] }, PLAN),
    card("Replaced plan", { run: gate, plans: revised }, /^plan.* 1$/),
    card("Revised plan", { run: gate, plans: revised }, PLAN),
    card("Replan", { run: gate, plans: [approved, replan], steps: stepsOf(approved, ["done", "failed"]) }, PLAN),
    card("Long plan", { run: gate, plans: [long] }, PLAN),
    card("Progress", { plans: [approved], steps: stepsOf(approved, ["done", "running"]) }, PLAN),
    card("Paused", { plans: [approved], steps: stepsOf(approved, ["done", "running"]), actions: [high] }, PLAN),
    card("Question", { run: { status: "planning" }, questions: [question()] }, /^question/),
    card("Answered", { questions: [answered] }, /^question/),
  ],
  actions: [
    card("Medium", { actions: [note] }, THREAD),
    card("High, with a preview", { actions: [high] }, TEAM),
    card("Its status in the thread", { actions: [high] }, THREAD),
    card("Its direct message", { actions: [high] }, DIRECT),
    card("Escalated", { actions: [action({ escalatedTo: "admins", signed: [OMAR] })] }, TEAM),
    card("Escalated to you", { actions: [action({ escalatedTo: "admins" })] }, new RegExp(`^direct.*${ADA}`)),
    card("Edited", { actions: [before, edited] }, TEAM),
    card("Edited, then done", { actions: [before, { ...edited, status: "succeeded", sends: 1 }] }, TEAM),
    card("Long payload", { actions: [mail] }, THREAD),
    card("A click", { actions: [click] }, THREAD),
    card("Done", { actions: [done] }, TEAM),
    card("Rejected", { actions: [rejected] }, THREAD),
    card("Unknown", { actions: [unknown] }, /^unknown/),
    card("Forbidden", { actions: [forbidden] }, THREAD),
  ],
  facts: [
    card("With facts", { actions: [action({ facts: factsWith(0) })] }, TEAM),
    card("A fact has changed", { actions: [stale, again] }, TEAM),
    card("Asked before, and a question", { actions: [askedBefore], inquiries }, TEAM),
    card("A signer's question", { actions: [high], inquiries: [{ ...inquiries[0]!, answer: null }] }, /^inquiry/),
    card(
      "The lookup fails",
      {
        actions: [{ ...done, status: "approved", sends: 0, cause: "lookup_failed", reason: "Closed for stocktaking." }],
      },
      TEAM,
    ),
    card("Facts in each row", { actions: withFacts }, TEAM),
    card("A click", { actions: [click] }, THREAD),
    view(
      "Signed, in Home",
      homeView({
        tab: "waiting",
        page: 0,
        hasMore: false,
        hasChanged: true,
        paused: false,
        isAdmin: false,
        resumes: [],
        entries: [entry(askedBefore)],
      }),
    ),
  ],
  endings: [
    card("Three calls", { actions: three }, TEAM),
    card("Forty calls", { actions: forty }, THREAD),
    card("Forty, decided", { actions: decided }, TEAM),
    card("Finished", { run: { status: "completed", ending: "Refunded **$900**." }, actions: [look, done] }, CLOSING),
    card(
      "Partly",
      { run: { status: "completed", ending: "Nothing was refunded." }, actions: [look, rejected] },
      CLOSING,
    ),
    card("Forty, finished", { run: { status: "completed", ending: "Refunded 38." }, actions: decided }, CLOSING),
    card("A plain answer", { run: { status: "completed", version: 0, ending: "Hello! Give me a task." } }, CLOSING),
    card("Cancelled", { run: { status: "cancelled", endedBy: INES } }, CLOSING),
    card("Cancelled late", { run: { status: "cancelled", endedBy: ADA }, actions: [unknown] }, CLOSING),
    card("Failed", { run: { status: "failed", ending: "The model did not answer." } }, CLOSING),
  ],
  modals: [
    view("Feedback", feedbackModal(board().run)),
    view("View plan", planModal(board({ plans: [plan()] }), plan(), true)),
    view("Long plan", planModal(board({ plans: [long] }), long, true)),
    view("Review", reviewModal(...showing([mail]), "signer", true)),
    view("Review three", bundleModal(...showing(three), three, "signer", true)),
    view("Review forty", bundleModal(...showing(forty), forty, "signer", true)),
    view("Edit", editModal(hotel, specOf("book_hotel", hotelInput), true)),
    view("Reject", rejectModal([high], false)),
    view("Escalate", escalateModal([high])),
    view("Answer", answerModal(question())),
  ],
  home: [
    home("Waiting", { entries: [entry(high), entry(three[0]!, ...three.slice(1))], hasMore: true }),
    home("Nothing waiting, for an admin", { isAdmin: true }),
    home("Runs, while calls are paused", {
      tab: "runs",
      paused: true,
      entries: (["running", "completed"] as const).map((status) =>
        runEntry(board({ run: { status } }).run, false, OURS),
      ),
    }),
    home("Lessons", { tab: "lessons", entries: [lessonEntry(answered)] }),
  ],
};
