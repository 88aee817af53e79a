import type { Transporter } from "nodemailer";
import { z } from "zod";
import { causeOf } from "../db/errors.js";
import { type Letter, type Refusal, TIMEOUT_MS } from "./letter.js";
import type { Notice } from "./queue.js";

export interface EmailSettings {
  url: string;
  from: string;
}

const SUBJECTS: Record<Notice["event"], string> = {
  waiting: "A request is waiting for you",
  escalated: "A request was escalated to you",
  reminder: "A request is still waiting for you",
  problem: "Something needs an admin",
};

const ONE_ADDRESS = /^[^\s\p{Cc}@<>(),;:"\\]+@[^\s\p{Cc}@<>(),;:"\\]+$/u;
const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

const permanent = z.object({ responseCode: z.number().min(500) });

/** Nodemailer takes its options from the query, so whatever the URL sets there wins. */
export function withDefaults(address: string): string {
  const url = new URL(address);
  const defaults = {
    dnsTimeout: TIMEOUT_MS,
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
    // A password never crosses a network in the clear.
    requireTLS: url.password !== "" && !LOOPBACK.test(url.hostname),
  };
  for (const [key, value] of Object.entries(defaults)) {
    if (!url.searchParams.has(key)) url.searchParams.set(key, String(value));
  }
  return url.href;
}

export async function openMail({ url }: EmailSettings): Promise<Transporter> {
  const { createTransport } = await import("nodemailer");
  return createTransport(withDefaults(url));
}

export async function sendEmail(settings: EmailSettings, { notice, person }: Letter): Promise<Refusal> {
  if (!person.email) return "Slack gives no email address for this person.";
  if (!ONE_ADDRESS.test(person.email)) return "This person's email address is not one valid address.";
  const mail = await openMail(settings);
  try {
    await mail.sendMail({
      from: settings.from,
      to: { name: person.name.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " "), address: person.email },
      subject: `Countersign: ${SUBJECTS[notice.event]}`,
      text: `${notice.text}\n\n${notice.link ?? "Open Countersign's Home tab in Slack."}\n\nYou can answer only in Slack. A reply to this email does nothing.\n`,
      // The same on every try, so that mail clients fold a repeat.
      messageId: `<${notice.id}@countersign.invalid>`,
      headers: { "Auto-Submitted": "auto-generated" },
    });
    return null;
  } catch (error) {
    if (permanent.safeParse(error).success) return `The mail server refused it: ${causeOf(error)}`;
    throw error;
  } finally {
    mail.close();
  }
}
