import { z } from "zod";
import { cut, storable } from "../base/text.js";
import type { SharedFile } from "../db/schema.js";

export const slackFiles = z
  .array(
    z.object({
      name: z.string().nullish(),
      mimetype: z.string().nullish(),
      size: z.number().nullish(),
      url_private: z.string().nullish(),
    }),
  )
  .nullish()
  .transform((files): SharedFile[] =>
    (files ?? []).map(({ name, mimetype, size, url_private }) => ({
      name: cut(storable(name ?? "file"), 200),
      mediaType: storable(mimetype ?? ""),
      size: size ?? 0,
      url: storable(url_private ?? ""),
    })),
  );

export function mentions(text: string, botId: string): boolean {
  return text.includes(`<@${botId}>`) || text.includes(`<@${botId}|`);
}

function decodeAngles(inner: string, botId: string): string {
  const [target = "", ...rest] = inner.split("|");
  const label = rest.join("|");
  if (target === `@${botId}`) return "";
  if (target.startsWith("@")) return label ? `@${label} (${target.slice(1)})` : target;
  if (target.startsWith("#")) return label ? `#${label}` : target;
  if (target.startsWith("!")) return label || `@${target.slice(1)}`;
  // Slack links what looks like an address by itself; then the label is what was typed.
  if (label && [label, `mailto:${label}`, `tel:${label}`, `http://${label}`].includes(target)) return label;
  return label ? `${label} (${target})` : target;
}

/** What a person typed, without Slack's markup or the mention of us. Entities come last, so typed brackets stay text. */
export function decodeText(text: string, botId: string): string {
  const entities: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
  const plain = text.replace(/<([^<>]*)>/g, (_, inner: string) => decodeAngles(inner, botId));
  return storable(plain.replace(/&(lt|gt|amp);/g, (entity) => entities[entity] ?? entity)).trim();
}
