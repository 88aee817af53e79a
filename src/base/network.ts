// Node 20's `fetch` ignores HTTPS_PROXY, and every Node reads NODE_EXTRA_CA_CERTS only at launch, before `.env`.
import tls, { type SecureContext } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import ipaddr from "ipaddr.js";
import {
  Agent,
  type buildConnector,
  Dispatcher,
  getGlobalDispatcher,
  Pool,
  ProxyAgent,
  setGlobalDispatcher,
} from "undici";
import { diagnose, ProxyFailure } from "./unreachable.js";

export interface NetworkSettings {
  httpProxy: string | null;
  httpsProxy: string | null;
  /** The lower-case entries of NO_PROXY. */
  noProxy: string[];
  /** The certificates of private authorities. `file` is absolute. */
  authorities: { file: string; pem: string } | null;
}

const LOOPBACK = ["localhost", "127.0.0.1", "::1", "127.0.0.0/8", "0.0.0.0"];
const TUNNEL_MS = 10_000;

/** Null while connections are left as Node makes them. */
let current: { settings: NetworkSettings; trust: { secureContext?: SecureContext }; agent: Agent } | null = null;

function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, name = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const bare = name.replace(/^\*?\.|[[\]]/g, "");
  if (onlyPort !== port) return false;
  if (!ipaddr.isValid(host) || !ipaddr.isValidCIDR(bare)) return host === bare || host.endsWith(`.${bare}`);
  const [address, range] = [ipaddr.process(host), ipaddr.parseCIDR(bare)];
  return address.kind() === range[0].kind() && address.match(range);
}

/** undici's own choice knows neither address ranges nor that a proxy cannot reach our loopback. */
export function proxyFor(url: URL, { httpProxy, httpsProxy, noProxy }: NetworkSettings): string | null {
  const isSecure = url.protocol === "https:";
  const [host, port] = [url.hostname.replace(/[[\]]|\.$/g, ""), url.port || (isSecure ? "443" : "80")];
  if ([...LOOPBACK, ...noProxy].some((entry) => covers(entry, host, port))) return null;
  return isSecure ? (httpsProxy ?? httpProxy) : httpProxy;
}

function proxyFailure(error: Error, proxy: string, target: URL): ProxyFailure {
  const name = `the proxy at ${new URL(proxy).host}`;
  const variable = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const failure = (message: string, fix: string): ProxyFailure => new ProxyFailure(message, fix, { cause: error });
  const [, status] = /^Proxy response \((\d+)\)/.exec(error.message) ?? [];
  if (status === "407") {
    return failure(`${name} wants a login (407)`, `Check the user and password in ${variable}.`);
  }
  if (status) {
    const fix = `Have the proxy allow ${target.host}, or list that host in NO_PROXY.`;
    return failure(`${name} would not connect to ${target.host} (${status})`, fix);
  }
  const { cause, fix } = diagnose(error) ?? { cause: "the connection failed", fix: null };
  return failure(`by way of ${name}, ${cause}`, fix ?? `Check that the proxy is running, and check ${variable}.`);
}

function throughProxy(proxy: string, target: URL, trust: object): Dispatcher {
  return new ProxyAgent({
    uri: proxy,
    proxyTls: trust,
    requestTls: trust,
    // Plain HTTP is forwarded, as curl does it, because most proxies open tunnels only to port 443.
    proxyTunnel: false,
    clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: TUNNEL_MS }),
    // A tunnel that fails looks like a request that was aborted. Only here is it certain that nothing was sent.
    factory(origin, options) {
      const { connect } = options as { connect: buildConnector.connector };
      return new Pool(origin, {
        connect: (to, done) =>
          connect(to, (...outcome) =>
            outcome[0] ? done(proxyFailure(outcome[0], proxy, target), null) : done(...outcome),
          ),
      });
    },
  });
}

function trusting(pem: string): SecureContext {
  // A newer Node may also have been told to trust the system's authorities.
  const usual = (tls as { getCACertificates?: () => string[] }).getCACertificates?.() ?? tls.rootCertificates;
  return tls.createSecureContext({ ca: [...usual, pem] });
}

/** undici's own `compose` does this too, but with Node 20's `fetch` it joins a response's cookies into one. */
class Adjusted extends Dispatcher {
  constructor(
    private readonly inner: Dispatcher,
    private readonly adjust: (options: Dispatcher.DispatchOptions) => Dispatcher.DispatchOptions,
  ) {
    super();
  }

  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    return this.inner.dispatch(this.adjust(options), handler);
  }
}

/**
 * When its caller sets Content-Length, Node 20's `fetch` sends it twice, as "5, 5". Node's own dispatcher lets that
 * pass, but merely importing undici replaces it with one that refuses the request, which would break tool modules.
 */
function withOneLength(options: Dispatcher.DispatchOptions): Dispatcher.DispatchOptions {
  const { headers } = options;
  if (!headers || Symbol.iterator in headers) return options;
  const mended = Object.entries(headers).map(([name, value]) =>
    name.toLowerCase() === "content-length" ? [name, String(value).replace(/^(\d+), \1$/, "$1")] : [name, value],
  );
  return { ...options, headers: Object.fromEntries(mended) as typeof headers };
}
setGlobalDispatcher(new Adjusted(getGlobalDispatcher(), withOneLength));

/** From now on every `fetch` of this process, those of libraries and tool modules too, follows these settings. */
export function useNetwork(settings: NetworkSettings): void {
  if (isDeepStrictEqual(settings, current?.settings)) return;
  if (!settings.httpProxy && !settings.httpsProxy && !settings.authorities) return;
  const trust = settings.authorities ? { secureContext: trusting(settings.authorities.pem) } : {};
  const agent = new Agent({
    factory(origin) {
      const proxy = proxyFor(new URL(origin), settings);
      return proxy ? throughProxy(proxy, new URL(origin), trust) : new Pool(origin, { connect: trust });
    },
  });
  current = { settings, trust, agent };
  setGlobalDispatcher(new Adjusted(agent, withOneLength));
}

/** For a client that ignores the global dispatcher, such as Slack's socket. Undefined if its own will do. */
export function networkDispatcher(): Dispatcher | undefined {
  return current?.agent;
}

/** TLS options for a client that does not speak HTTP. */
export function networkTrust(): { secureContext?: SecureContext } {
  return current?.trust ?? {};
}

/** The same settings for a child process. Programs disagree on the case of these names, so both are set. */
export function networkVariables(): Record<string, string> {
  if (!current) return {};
  const { httpProxy, httpsProxy, noProxy, authorities } = current.settings;
  const variables: Record<string, string> = authorities ? { NODE_EXTRA_CA_CERTS: authorities.file } : {};
  if (!httpProxy && !httpsProxy) return variables;
  // Most programs take "*" only when it stands alone.
  const direct = noProxy.includes("*") ? "*" : [...noProxy, ...LOOPBACK.slice(0, 3)].join(",");
  const proxies = { HTTP_PROXY: httpProxy, HTTPS_PROXY: httpsProxy ?? httpProxy, NO_PROXY: direct };
  for (const [name, value] of Object.entries(proxies)) {
    if (value) variables[name] = variables[name.toLowerCase()] = value;
  }
  return { ...variables, NODE_USE_ENV_PROXY: "1" };
}

/** `fetch` gives up after 300 seconds of silence, whatever its signal allows. This one leaves that to the signal. */
export function patientFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const dispatcher = new Adjusted(getGlobalDispatcher(), (options) => ({
    ...options,
    headersTimeout: 0,
    bodyTimeout: 0,
  }));
  // Node's types describe the copy of undici that it bundles, which takes this one's dispatchers.
  return fetch(url, { ...init, dispatcher: dispatcher as unknown as RequestInit["dispatcher"] });
}
