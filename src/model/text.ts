import { storable } from "../base/text.js";

/** Some servers put the model's thinking before its answer. A chat template may have eaten the opening tag. */
export function withoutThinking(text: string): string {
  const opened = /^\s*<think(?:ing)?>/.test(text);
  const end = (opened ? /<\/think(?:ing)?>/ : /^<\/think>/m).exec(text);
  if (end) return text.slice(end.index + end[0].length).trim();
  return opened ? "" : text.trim();
}

/** Keeps both ends, because a result's last line may say that the call was edited. */
export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const note = `\n[${text.length - 2 * half} characters are left out here to save room.]\n`;
  return storable(text.slice(0, half) + note + text.slice(text.length - half));
}
