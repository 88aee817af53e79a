import { causeAndFix } from "../../base/unreachable.js";
import type { NoticeSettings } from "../../config/settings.js";
import { openMail } from "../../notices/email.js";
import { type Finding, findingsFor, placeOf } from "./finding.js";

async function checkEmail(email: NonNullable<NoticeSettings["email"]>): Promise<Finding> {
  const { ok, failed } = findingsFor("email");
  try {
    await (await openMail(email)).verify();
    return ok(`The mail server at ${placeOf(email.url)} accepts the connection. No email was sent.`);
  } catch (error) {
    return failed(
      `The mail server at ${placeOf(email.url)} cannot be used: ${causeAndFix(error, "Check notices.email.url.")}`,
    );
  }
}

export async function checkNotices({ email, webhook }: NoticeSettings): Promise<Finding[]> {
  return [
    ...(email ? [await checkEmail(email)] : []),
    ...(webhook
      ? [findingsFor("webhook").skipped(`${placeOf(webhook.url)} was not called, as that could page someone.`)]
      : []),
  ];
}
