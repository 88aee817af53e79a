// People's own accounts at MCP servers: the direct message that asks for one, the rows in Home, and their buttons.
import type { KnownBlock, ModalView } from "@slack/types";
import { LINK_MINUTES, newLink } from "../accounts/sign-in.js";
import { accountNeededBy } from "../actions/account.js";
import type { Board } from "./approvals/board.js";
import { bold, button, buttons, fallbackText, line, link, paragraph, plain, small } from "./cards/blocks.js";
import type { Card } from "./cards/card.js";
import { modal } from "./cards/modal.js";
import { Declined, signerBehind, type Click, type Gesture, type Listeners } from "./intake/gesture.js";
import type { SlackServices } from "./services.js";

/** A click must be acknowledged in three seconds, so a slow service is left to finish revoking by itself. */
const REVOKE_MS = 1000;

const connectButton = (server: string): ReturnType<typeof button> => button("Connect", "connect", server, "primary");

export function connectCard({ scope, linkTo }: Pick<Board, "scope" | "linkTo">, server: string): Card {
  const url = linkTo("thread");
  const body = paragraph(
    ["🔑 ", bold(`Connect your ${server} account`), ". A call waits for it, and goes on when you have."],
    [scope.title && `For “${line(scope.title, 150)}”`, ...(url ? [" · ", link(url, "Open the thread")] : [])],
  );
  return {
    key: `connect ${server}`,
    channel: scope.requester,
    text: fallbackText(`Connect your ${server} account`),
    blocks: [body, buttons(connectButton(server))],
    phase: "",
    isPassing: true,
  };
}

/** One direct message to the requester for each account that the scope's calls wait for. */
export function connectCards({ tools }: SlackServices, board: Board): Card[] {
  const waiting = board.actions.filter(({ cause }) => cause === "no_account");
  const servers = new Set(waiting.flatMap((action) => accountNeededBy(tools, action) ?? []));
  return [...servers].map((server) => connectCard(board, server));
}

export function personalServers({ accounts }: SlackServices): string[] {
  return accounts.servers.filter(({ account }) => account === "person").map(({ name }) => name);
}

export function accountEntry(server: string, isConnected: boolean): KnownBlock[] {
  const text = plain(isConnected ? `✅ ${server}: your requests run under your account` : `${server}: not connected`);
  const accessory = isConnected ? button("Disconnect", "disconnect", server) : connectButton(server);
  return [{ type: "section", text, accessory }];
}

/** The link is made at the click, for whoever clicked, and shown in a modal. So no message ever holds one. */
async function offerLink(gesture: Gesture): Promise<ModalView> {
  const { slack, person, value: server } = gesture;
  if (!slack.accounts.serverFor(server, person)) throw new Declined("That server no longer takes your own account.");
  if (!(await signerBehind(gesture))) throw new Declined("Only people who may use Countersign can connect an account.");
  const { url } = await newLink(slack.accounts, slack.publicUrl, server, person);
  return modal("Connect an account", [
    paragraph([link(url, `Sign in to ${server}`)]),
    small(`The link works once, for ${LINK_MINUTES} minutes. Keep it to yourself: it connects an account for you.`),
  ]);
}

async function disconnect({ slack, person, value: server }: Click): Promise<void> {
  await slack.accounts.disconnect(server, person, person, REVOKE_MS);
}

export const ACCOUNT_LISTENERS: Listeners = { clicks: { disconnect }, openings: { connect: offerLink }, forms: {} };
