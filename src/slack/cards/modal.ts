import type { InputBlock, KnownBlock, ModalView } from "@slack/types";
import { link, paragraph, plain } from "./blocks.js";

/** The id of the one text input that a simple modal has, and of its block. */
export const WORDS = "words";

export interface Submit {
  /** Names the listener that takes it. */
  form: string;
  label: string;
  /** Ids and versions, as a button carries them. */
  value: string;
}

export function modal(title: string, blocks: KnownBlock[], submit?: Submit): ModalView {
  const submits = submit && { callback_id: submit.form, private_metadata: submit.value, submit: plain(submit.label) };
  return { type: "modal", title: plain(title), close: plain(submit ? "Cancel" : "Close"), blocks, ...submits };
}

export function infoModal(text: string, url?: string | null): ModalView {
  return modal("Countersign", [paragraph([text], ...(url ? [[link(url, "Open the newest card")]] : []))]);
}

export function wordsInput(
  label: string,
  placeholder: string,
  { optional = false, hasFocus = true, most = 3000 } = {},
): InputBlock {
  return {
    type: "input",
    block_id: WORDS,
    optional,
    label: plain(label),
    element: {
      type: "plain_text_input",
      action_id: WORDS,
      multiline: true,
      max_length: most,
      focus_on_load: hasFocus,
      placeholder: plain(placeholder),
    },
  };
}
