/** Who is looking, and at what. It lives in the address, so reloading and the Back button work. */
export interface Route {
  as: string;
  /** A channel's id, or "home". */
  place: string;
  thread?: string;
  /** The message that a permalink points at. */
  mark?: string;
}

export const FIRST_PERSON = "U0INES";
export const FIRST_PLACE = "C0GENERAL";

export function permalinkTarget(url: URL): Omit<Route, "as"> | undefined {
  const [, place, seconds, micros] = /^\/archives\/(\w+)\/p(\d+)(\d{6})$/.exec(url.pathname) ?? [];
  // Any port: the link may date from before a restart.
  const local = /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
  if (!place || !local) return undefined;
  return { place, thread: url.searchParams.get("thread_ts") ?? undefined, mark: `${seconds}.${micros}` };
}

export function readRoute(): Route {
  const url = new URL(location.href);
  const query = url.searchParams;
  const where = permalinkTarget(url) ?? {
    place: query.get("in") ?? FIRST_PLACE,
    thread: query.get("thread") ?? undefined,
  };
  return { as: query.get("as") ?? localStorage.getItem("as") ?? FIRST_PERSON, ...where };
}

export function writeRoute({ as, place, thread }: Route, how: "push" | "replace" = "push"): void {
  const search = `?${new URLSearchParams({ as, in: place, ...(thread && { thread }) })}`;
  if (search !== location.search) history[`${how}State`](null, "", `/${search}`);
  localStorage.setItem("as", as);
}
