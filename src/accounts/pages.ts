// What a browser meets under /oauth/.
import type { IncomingMessage, ServerResponse } from "node:http";
import { parse as parseCookies, serialize as cookieHeader } from "cookie";
import escapeHtml from "escape-html";
import { sha256 } from "../base/text.js";
import type { Accounts } from "./accounts.js";
import { beginSignIn, finishSignIn, LINK_MINUTES, newSecret, type Offer, readOffer, type Refusal } from "./sign-in.js";

const COOKIE = "countersign_browser";
const STYLE = "body{font:17px/1.5 system-ui;max-width:34em;margin:12vh auto;padding:0 1em}button{font:inherit}";
const HEADERS = {
  "cache-control": "no-store",
  // The address holds the link's secret.
  "referrer-policy": "no-referrer",
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
};

interface Page {
  status: number;
  title: string;
  paragraphs: string[];
  /** Where its Continue button posts to. */
  action?: string;
}

function send(response: ServerResponse, { status, title, paragraphs, action }: Page): void {
  const parts = [
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">',
    `<title>${escapeHtml(title)}</title><style>${STYLE}</style><h1>${escapeHtml(title)}</h1>`,
    ...paragraphs.map((text) => `<p>${escapeHtml(text)}</p>`),
    action ? `<form method="post" action="${escapeHtml(action)}"><button>Continue</button></form>` : "",
  ];
  response.writeHead(status, { ...HEADERS, "content-type": "text/html; charset=utf-8" }).end(parts.join("\n"));
}

/** Anyone can choose their name in Slack, so the email and the id stand beside it. */
function ownerOf({ person }: Offer): string {
  if (!person) return "everybody who uses this bot";
  return `the Slack user ${person.name} (${[person.email, person.id].filter(Boolean).join(", ")})`;
}

function offerPage(offer: Offer, action: string): Page {
  const paragraphs = [
    `The account that you sign in with next will be used for the requests of ${ownerOf(offer)}.`,
    offer.person
      ? "If that is not you, close this page: they would be able to act as you."
      : "If you did not run countersign login yourself, close this page.",
  ];
  return { status: 200, title: `Connect ${offer.server} to Countersign`, paragraphs, action };
}

function refusalPage(refusal: Refusal): Page {
  const again = "Click Connect in Slack, or run countersign login, to get a new link.";
  if (refusal.kind === "failed") {
    const paragraphs = [`Signing in to ${refusal.server} failed: ${refusal.problem}`, again];
    return { status: 502, title: "Nothing was connected", paragraphs };
  }
  const rule = `A link works once, for ${LINK_MINUTES} minutes, and in one browser that keeps cookies.`;
  return { status: 410, title: "This link no longer works", paragraphs: [rule, again] };
}

/** `publicUrl` is where browsers reach this listener. */
export function signInPages(
  accounts: Accounts,
  publicUrl: string,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const { protocol, pathname: path } = new URL(`${publicUrl}/oauth`);
  const cookieOptions = { path, httpOnly: true, sameSite: "lax", secure: protocol === "https:" } as const;

  return async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? "", "http://localhost");
    const route = `${request.method} ${pathname}`;
    const link = query.get("link") ?? "";
    const browser = parseCookies(request.headers.cookie ?? "")[COOKIE] || newSecret();
    // Another site can make a browser post here, but cannot know this. So nobody gets past the page that names the owner.
    const proof = sha256(`${browser} ${link}`);

    if (route === "GET /oauth/connect") {
      const offer = await readOffer(accounts, link);
      if (!offer) return send(response, refusalPage({ kind: "spent" }));
      response.setHeader("set-cookie", cookieHeader(COOKIE, browser, cookieOptions));
      return send(response, offerPage(offer, `connect?${new URLSearchParams({ link, proof }).toString()}`));
    }
    if (route === "POST /oauth/connect") {
      if (query.get("proof") !== proof) return send(response, refusalPage({ kind: "spent" }));
      const begun = await beginSignIn(accounts, publicUrl, link, browser);
      if (begun.kind !== "begun") return send(response, refusalPage(begun));
      return void response.writeHead(303, { ...HEADERS, location: begun.page.href }).end();
    }
    if (route === "GET /oauth/callback") {
      const ended = await finishSignIn(accounts, query, browser);
      if (ended.kind !== "connected") return send(response, refusalPage(ended));
      const paragraphs = [`It will be used for the requests of ${ownerOf(ended.offer)}.`, "You can close this page."];
      return send(response, { status: 200, title: `Your ${ended.offer.server} account is connected`, paragraphs });
    }
    return send(response, { status: 404, title: "Not found", paragraphs: [] });
  };
}
