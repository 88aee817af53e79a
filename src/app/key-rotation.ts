import type { Logger } from "pino";
import type { Accounts } from "../accounts/accounts.js";
import { rewriteToolState } from "../actions/tool-state.js";
import { decrypt, encrypt, storeKeyFrom } from "../base/encryption.js";
import { plural } from "../base/text.js";

/**
 * Re-encrypts what was stored under the previous key, and warns of what neither key opens. By default the key comes
 * from the bot token, so an operator can change it without knowing that they have.
 */
export async function rotateKey(accounts: Accounts, previousSecret: string | null, log: Logger): Promise<void> {
  const { database, storeKey } = accounts;
  const previousKey = previousSecret === null ? null : storeKeyFrom(previousSecret);
  let [renewed, unreadable] = [0, 0];
  const renew = (place: string, sealed: Buffer): Buffer | null => {
    if (decrypt(storeKey, place, sealed) !== null) return null;
    const text = previousKey && decrypt(previousKey, place, sealed);
    if (text === null) unreadable++;
    else renewed++;
    return text === null ? null : encrypt(storeKey, place, text);
  };
  await rewriteToolState(database.db, renew);
  await accounts.rewrite(renew);

  if (renewed > 0) log.info(`Re-encrypted ${plural(renewed, "stored value")} from COUNTERSIGN_PREVIOUS_KEY.`);
  if (unreadable === 0) return;
  const cause = "COUNTERSIGN_ENCRYPTION_KEY has changed, or without one the bot token";
  const fix = previousKey
    ? "COUNTERSIGN_PREVIOUS_KEY is not the old one"
    : "Set COUNTERSIGN_PREVIOUS_KEY to the old one, and restart";
  log.warn(`${plural(unreadable, "stored value")} of tools and accounts cannot be decrypted: ${cause}. ${fix}.`);
}
