import type { KnownBlock, ModalView } from "@slack/types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { argsOf } from "../../src/actions/action.js";
import { waitingOf } from "../../src/actions/view.js";
import { messageProblems, viewProblems } from "../../src/playground/block-kit/problems.js";
import { actionCard } from "../../src/slack/approvals/action-card.js";
import { bundleOn } from "../../src/slack/approvals/board.js";
import { bundleCard } from "../../src/slack/approvals/bundle-card.js";
import { editModal } from "../../src/slack/approvals/edit-form.js";
import {
  askModal,
  bundleModal,
  detailsModal,
  escalateModal,
  rejectModal,
  reviewModal,
} from "../../src/slack/approvals/forms.js";
import { payloadOf } from "../../src/slack/approvals/payload.js";
import { bundleRow } from "../../src/slack/home/rows.js";
import { homeView, lessonEntry, runEntry } from "../../src/slack/home/view.js";
import type { RunBoard } from "../../src/slack/runs/board.js";
import { answerModal, planModal } from "../../src/slack/runs/forms.js";
import { planCard } from "../../src/slack/runs/plan-card.js";
import { questionCard } from "../../src/slack/runs/question-card.js";
import { bigBatchModal } from "../../src/slack/approvals/big-batch.js";
import { settleModal } from "../../src/slack/approvals/unknown-together.js";
import { isBig } from "../../src/slack/approvals/rows.js";
import { buttonsOf, textOf } from "../support/slack-screen.js";
import { boards, payloads, runs } from "./anything.js";
import { action, delivered, INES, OURS, showing, specOf } from "./board.js";
import { GALLERY } from "./gallery.js";
import { codeOn, partsOf, readEntries, readPayload, unmarked } from "./read-back.js";

function viewsOf(drawn: RunBoard) {
  const last = drawn.actions.at(-1)!;
  const bundle = bundleOn(drawn, last.id)!;
  const together = bundle.actions;
  const [proposed, asked] = [drawn.plans[1]!, drawn.questions[0]!];
  const signing = bundleRow(drawn, bundle, INES);
  const pages = [
    [signing, signing, signing, planCard(drawn, proposed).blocks, questionCard(drawn, asked).blocks],
    Array.from({ length: 10 }, () => runEntry(drawn.run, false, OURS)),
    Array.from({ length: 10 }, () => lessonEntry(asked)),
  ];
  return [
    planModal(drawn, proposed, true),
    last.bundle ? bundleModal(drawn, bundle, together, "signer", true) : reviewModal(drawn, bundle, "signer", true),
    editModal(last, specOf(last.tool), false),
    rejectModal(together, false),
    askModal(together),
    detailsModal(together),
    escalateModal(together),
    answerModal(asked),
    bigBatchModal(drawn, bundle, {
      shown: bundle.actions,
      leftOut: bundle.actions.slice(1),
      place: "signer",
      url: OURS,
    }),
    settleModal(bundle.actions),
    ...pages.map((entries) =>
      homeView({
        tab: "waiting",
        page: 1,
        hasMore: true,
        paused: true,
        isAdmin: true,
        hasChanged: false,
        resumes: [],
        entries,
      }),
    ),
  ];
}

/** A board is too large to print, and slow to shrink. The seed finds it again. */
function forAnyBoard(quick: number, check: (drawn: RunBoard) => void) {
  fc.sample(boards, runs(quick)).forEach(check);
}

const approves = (surface: { blocks: unknown[] } | ModalView) =>
  [...buttonsOf(surface), "submit" in surface ? surface.submit!.text : ""].some((label) => label.startsWith("Approve"));

describe("whatever people, tools and the model write", () => {
  test("Slack takes every card, modal and Home tab", () => {
    forAnyBoard(60, (drawn) => {
      for (const card of delivered(drawn)) {
        expect(messageProblems(card), card.key).toEqual([]);
        expect(JSON.stringify(card.blocks).length, card.key).toBeLessThanOrEqual(10_000);
      }
      for (const view of viewsOf(drawn)) expect(viewProblems(view)).toEqual([]);
    });
  });

  test("nobody is pinged, only an answer links elsewhere and then shows the host, and no text is reordered", () => {
    forAnyBoard(30, (drawn) => {
      const cards = delivered(drawn);
      const parts = partsOf([...cards, ...viewsOf(drawn)].map(({ blocks }) => blocks));
      const ofType = (wanted: RegExp) => parts.filter(({ type }) => wanted.test(type));
      expect(ofType(/^(broadcast|usergroup|channel)$/)).toEqual([]);
      expect(ofType(/^user$/).filter(({ user_id }) => user_id !== INES)).toEqual([]);
      const inAnswer = partsOf(cards.find(({ key }) => key === "closing 0")?.blocks ?? []);
      for (const link of parts.filter(({ url }) => url !== undefined && !url.startsWith(OURS))) {
        expect(inAnswer).toContainEqual(link);
        expect(link.text).toContain(new URL(link.url).host);
      }
      for (const { text, verbatim } of ofType(/^mrkdwn$/)) {
        expect([verbatim, text.replace(/<!date\^[^>]*>/g, "")]).toEqual([true, expect.stringMatching(/^[\w ,.`·]+$/)]);
      }
      expect(ofType(/^plain_text$/).filter(({ text }) => /&(lt|gt|amp);/.test(text))).toEqual([]);
      expect(ofType(/text$/).filter(({ text }) => /[\u202E\u200B\p{Surrogate}]/u.test(text))).toEqual([]);
      expect(cards.map(({ text }) => text).filter((text) => /[<>]|@here|:\/\/|evil\.example/.test(text))).toEqual([]);
    });
  });
});

describe("wherever something can be approved, all of it can be read back", () => {
  test("one call, on its card or in its modal", () => {
    const seen = { onCard: 0, onlyInModal: 0 };
    fc.assert(
      fc.property(fc.oneof(payloads(50), payloads(30_000)), (args) => {
        const call = action({ args });
        const [card, modal] = [
          actionCard(...showing([call]), "thread"),
          reviewModal(...showing([call]), "signer", true),
        ];
        expect(card.whole).toBe(approves(card));
        if (card.whole)
          expect(codeOn(card.blocks).split("\n").length, "lines that Slack may fold").toBeLessThanOrEqual(20);
        for (const { blocks } of [card, modal].filter(approves)) {
          expect(readPayload(codeOn(blocks as KnownBlock[]))).toEqual(args);
          expect(codeOn(blocks as KnownBlock[])).not.toMatch(/[^\P{C}\n]|[^\P{Z} ]|\uFE0F|[^│] $/mu);
        }
        if (approves(modal)) seen[approves(card) ? "onCard" : "onlyInModal"]++;
      }),
      runs(200),
    );
    expect(Math.min(seen.onCard, seen.onlyInModal)).toBeGreaterThan(10);
  });

  test("a call of more lines than Slack shows unfolded has no Approve on its card", () => {
    const isOffered = (lines: number) => {
      const args = Object.fromEntries(Array.from({ length: lines }, (_, line) => [`key${line}`, line]));
      return approves(actionCard(...showing([action({ args })]), "thread"));
    };
    expect([20, 21].map(isOffered)).toEqual([true, false]);
  });

  test("several calls, on their card or in their modal", () => {
    const seen = { onCard: 0, inModal: 0 };
    forAnyBoard(80, (drawn) => {
      const waiting = waitingOf(drawn.actions);
      if (!waiting[0]?.bundle) return;
      const card = bundleCard(drawn, bundleOn(drawn, waiting[0].id)!, "team");
      const modal = bundleModal(drawn, bundleOn(drawn, waiting[0].id)!, waiting, "signer", true);
      const ticks = partsOf(modal).flatMap(
        ({ options }) => options?.map(({ value }: { value: string }) => value) ?? [],
      );
      const offers = [
        { surface: card, offered: approves(card) ? waiting : [] },
        { surface: modal, offered: waiting.filter(({ id }) => ticks.includes(id)) },
      ];
      for (const { surface, offered } of offers.filter((offer) => offer.offered.length > 0)) {
        const read = readEntries(surface.blocks as KnownBlock[]);
        const heading = /Approval needed: (?:\d+ calls to )?(\w+)\n/.exec(textOf(surface))?.[1];
        expect([...read].map(([place, { tool = heading, args }]) => [place, tool, args])).toEqual(
          offered.map((call) => [call.number + Number(isBig(drawn)), call.tool, argsOf(call)]),
        );
        seen[surface === card ? "onCard" : "inModal"]++;
      }
    });
    expect(Math.min(seen.onCard, seen.inModal)).toBeGreaterThan(2);
  });

  test("a plan, on its card or in its modal", () => {
    const flat = (text: string) => text.replace(/\s+/g, " ").trim();
    const seen = new Set<boolean>();
    forAnyBoard(40, (drawn) => {
      const proposed = drawn.plans[1]!;
      const [card, modal] = [planCard(drawn, proposed), planModal(drawn, proposed, true)];
      seen.add(approves(card));
      expect(approves(modal)).toBe(true);
      for (const surface of [card, modal].filter(approves)) {
        const lines = unmarked(textOf(surface)).split("\n");
        expect(lines.filter(Boolean).join("\n")).toContain(unmarked(flat(proposed.description)));
        for (const [index, { title, tools }] of proposed.steps.entries()) {
          const at = lines.findLastIndex((row) => row.startsWith(`${index + 1}. ${unmarked(flat(title))}`));
          expect(at, `step ${index + 1}`).toBeGreaterThanOrEqual(0);
          for (const tool of tools) expect(lines.slice(at + 1, at + 1 + tools.length).join()).toContain(tool);
        }
      }
    });
    expect(seen.size).toBe(2);
  });

  test.each([
    ["prose", "A line of an ordinary letter.\n".repeat(2100)],
    ["quotes", '"'.repeat(32_000)],
    ["Chinese", "漢".repeat(21_800)],
  ])("64 KB of %s can be approved", (_, body) => {
    const call = action({ args: { body } });
    const modal = reviewModal(...showing([call]), "signer", true);
    expect([approves(modal), viewProblems(modal)]).toEqual([true, []]);
  });
});

test.each([
  ["a number and its text", 900, "900"],
  ["a space at the end of a line", "a \nb", "a\nb"],
  ["a space that does not break", "a b", "a\u00A0b"],
  ["a hidden character", "admin", "ad\u200Dmin"],
  ["a hidden character and its mark", "\u200D", "⟨U+200D⟩"],
  ["a composed and a decomposed letter", "caf\u00E9", "cafe\u0301"],
  ["K and the Kelvin sign", "K", "\u212A"],
  ["a Cyrillic letter in a Latin word", "paypal.com", "p\u0430ypal.com"],
  ["a Greek letter in a Latin word", "bob@example.com", "b\u03BFb@example.com"],
])("two payloads do not look the same: %s", (_, one, other) => {
  const toTheEye = (to: string | number) =>
    payloadOf(action({ args: { to } }))
      .normalize("NFKC")
      .replace(/\p{Default_Ignorable_Code_Point}| +$/gmu, "")
      .replaceAll("\u0430", "a")
      .replaceAll("\u03BF", "o");
  expect(toTheEye(one)).not.toBe(toTheEye(other));
});

test("honest text in any script is shown as it is", () => {
  const to = "Привет, καλημέρα, 5 μs, café, 你好, नमस्ते, 안녕 😀";
  expect(payloadOf(action({ args: { to } }))).toBe(`to: "${to}"`);
});

test.each(Object.values(GALLERY).flat())("Slack takes the gallery's $name", ({ view, text, blocks }) => {
  expect(view ? viewProblems(view) : messageProblems({ text, blocks })).toEqual([]);
  if (!view) expect(text).toMatch(/^(?!.*(undefined|null|\*\*|\(\()).{15,}$/);
});
