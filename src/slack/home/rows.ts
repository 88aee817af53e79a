import type { Button, KnownBlock } from "@slack/types";
import { approversOf, type Action } from "../../actions/action.js";
import { inboxOf } from "../../actions/inbox.js";
import { inquiriesFor } from "../../actions/inquiry.js";
import type { Bundle } from "../../actions/view.js";
import type { HomeRow } from "../../db/schema.js";
import type { Db } from "../../db/transaction.js";
import type { Policy } from "../../policy/policy.js";
import type { Signer } from "../../policy/seats.js";
import { askedOf } from "../../runs/history.js";
import { actionBlocks, isShortEnough, unknownCard } from "../approvals/action-card.js";
import { bundleOn, readBoard, type Board } from "../approvals/board.js";
import { bundleBlocks, wholeListOf } from "../approvals/bundle-card.js";
import { inquiryCard } from "../approvals/cards.js";
import { signingButtons } from "../approvals/wording.js";
import { bold, button, buttons, line, link, markup, paragraph, small } from "../cards/blocks.js";
import { readRunBoard, type RunBoard } from "../runs/board.js";
import { planCard } from "../runs/plan-card.js";
import { questionCard } from "../runs/question-card.js";
import type { SlackServices } from "../services.js";

// The rows of "Waiting on me". A row that has been dealt with keeps its place and its height. Otherwise the next row's
// Approve would slide under the pointer, and a second click would sign something unread.

export function isSameRow(a: HomeRow, b: HomeRow): boolean {
  return a.kind === b.kind && a.scope === b.scope && a.id === b.id;
}

/** What waits for this person now, oldest first: at least `most` rows, if there are so many. */
export async function waitingRows(db: Db, policy: Policy, signer: Signer, most: number): Promise<HomeRow[]> {
  const [{ bundles, unknown }, inquiries, asked] = await Promise.all([
    inboxOf(db, policy, signer, most),
    inquiriesFor(db, signer.id),
    askedOf(db, signer.id),
  ]);
  const row = (at: Date, kind: HomeRow["kind"], scope: string, id: string): [number, HomeRow] => [
    at.getTime(),
    { kind, scope, id },
  ];
  const timed = [
    ...bundles.map(({ id, actions: [first] }) => row(first.createdAt, "bundle", first.scopeId, id)),
    ...unknown.map(({ id, scopeId, createdAt }) => row(createdAt, "unknown", scopeId, id)),
    ...inquiries.map(({ id, scopeId, createdAt }) => row(createdAt, "inquiry", scopeId, id)),
    ...asked.map(({ run, question }) =>
      question
        ? row(question.createdAt, "question", run.id, question.id)
        : row(run.changedAt, "plan", run.id, `${run.version}`),
    ),
  ];
  return timed.sort(([a], [b]) => a - b).map(([, each]) => each);
}

/** A button that does nothing, where one that decides something was. */
function mark(label: string): Button {
  return button(label, "nothing", "nothing");
}

/** The blocks that a row had while it waited, with a mark in place of its buttons. */
function dealtWith(blocks: KnownBlock[], label: string): KnownBlock[] {
  return blocks.map((block) => (block.type === "actions" ? buttons(mark(label)) : block));
}

export function bundleRow(board: Board, bundle: Bundle, person: string): KnownBlock[] {
  const { actions, waiting } = bundle;
  const [first] = actions;
  const list = first.bundle ? wholeListOf(board, bundle) : null;
  const isWhole = first.bundle ? list !== null : isShortEnough(board, first);
  const body = first.bundle
    ? bundleBlocks(board, bundle, "signer", list)
    : actionBlocks(board, bundle, "signer", isWhole ? "whole" : "excerpt");
  if (bundle.awaited.has(person)) return [...body, signingButtons(bundle, "signer", isWhole, person)];
  const isTheirs = (action: Action): boolean => approversOf(action).includes(person);
  const signed = waiting.find(isTheirs);
  const label = actions.some(isTheirs) ? "✓ Signed" : waiting.length > 0 ? "Not waiting for you" : "Decided";
  return [...body, buttons(mark(label), signed !== undefined && button("Unsign", "unsign", signed.id))];
}

function onTask(board: Board, blocks: KnownBlock[]): KnownBlock[] {
  const url = board.linkTo("thread");
  if (!board.scope.title && board.scope.client) return blocks;
  return [
    paragraph([`For “${line(board.scope.title, 150)}”`, ...(url ? [" · ", link(url, "thread")] : [])]),
    ...blocks,
  ];
}

function runRow(board: RunBoard, { kind, id }: HomeRow): KnownBlock[] {
  const plan = kind === "plan" && board.plans.find(({ version }) => `${version}` === id);
  if (plan) {
    const { blocks } = planCard(board, plan);
    if (plan.status === "proposed" && !board.run.endedAt) return blocks;
    const label = plan.status === "approved" ? "✓ Approved" : plan.status === "replaced" ? "Replaced" : "Not run";
    return dealtWith([paragraph(["📋 ", bold(`Plan: ${label}`)]), ...blocks.slice(1)], label);
  }
  const question = board.questions.find((each) => each.id === id);
  const blocks = question ? questionCard(board, { ...question, closedAt: null }).blocks : [];
  if (!question?.closedAt) return blocks;
  return [
    ...dealtWith(blocks.slice(0, -1), question.answer ? "✓ Answered" : "No longer asked"),
    small(line(question.answer ?? "Its run has ended.", 150)),
  ];
}

export async function drawRow(slack: SlackServices, row: HomeRow, person: string): Promise<KnownBlock[]> {
  if (row.kind === "plan" || row.kind === "question") {
    const board = await readRunBoard(slack, row.scope);
    return board ? onTask(board, runRow(board, row)) : [];
  }
  const board = await readBoard(slack, row.scope);
  if (!board) return [];
  const inquiry = board.inquiries.find(({ id }) => id === row.id);
  if (inquiry) return onTask(board, inquiryCard(board, inquiry).blocks);
  const action = row.kind === "unknown" && board.actions.find(({ id }) => id === row.id);
  if (action) {
    const { blocks } = unknownCard(board, action);
    const settled = [...blocks, buttons(mark("✓ Settled")), markup("Its outcome is known.")];
    return onTask(board, action.status === "unknown" ? blocks : settled);
  }
  const bundle = bundleOn(board, row.id);
  return bundle ? bundleRow(board, bundle, person) : [];
}
