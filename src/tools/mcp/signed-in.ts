// Chooses whose account each request to a server with `oauth` goes under.
import { messageOf } from "../errors.js";
import { type AccountTokens, SHARED } from "../settings.js";
import { Bearer, NoToken } from "./bearer.js";

/** Whatever goes wrong in getting a token, the request has not left. */
async function reading<T>(read: Promise<T>): Promise<T> {
  try {
    return await read;
  } catch (error) {
    throw new NoToken({ cause: messageOf(error), fix: "" }, false);
  }
}

function missing(server: string, person: string): NoToken {
  if (person === SHARED)
    return new NoToken({ cause: "it is not signed in", fix: `Run \`countersign login ${server}\`.` }, true);
  const fix = `They can click Connect beside ${server} in the bot's Home tab.`;
  return new NoToken({ cause: "the requester has not connected their account", fix }, true);
}

/** Under this one account, and never another. */
export function bearerFor(accounts: AccountTokens, server: string, person: string): Bearer {
  return new Bearer(async (refused) => {
    const token = await reading(accounts.token(server, person, refused ?? undefined));
    if (token === null) throw missing(server, person);
    return token;
  });
}

/**
 * For listing the tools of a server where each person signs in. It never carries a call. The oldest account is used, so
 * that all processes see one list and it does not change with whoever asks. With no account, it tries once without.
 */
export function listingBearer(accounts: AccountTokens, server: string): Bearer {
  let needsAccount = false;
  let lister = "";
  // An account that fails goes to the back, so that one person's trouble does not take the tools from everybody.
  let failed: string[] = [];
  const passOver = (): void => void (failed = [...failed.filter((person) => person !== lister), lister]);

  async function source(refused?: string | null): Promise<string | null> {
    const people = await reading(accounts.people(server));
    for (const person of people.toSorted((a, b) => failed.indexOf(a) - failed.indexOf(b))) {
      lister = person;
      const token = await reading(accounts.token(server, person, refused ?? undefined)).catch((error: unknown) => {
        passOver();
        throw error;
      });
      if (token !== null) return token;
    }
    needsAccount ||= refused !== undefined;
    if (!needsAccount) return null;
    const fix = "Its tools appear once somebody has clicked Connect in the bot's Home tab.";
    throw new NoToken({ cause: "nobody has connected an account", fix }, true);
  }
  return new Bearer(source, passOver);
}
