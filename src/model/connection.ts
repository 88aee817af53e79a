import { APIError, OpenAI, type ClientOptions } from "openai";
import { azureRoute } from "./azure.js";
import { type Complaint, complaintInAnswer, complaintOf } from "./complaint.js";
import { transportError } from "./failure.js";
import { ModelError, type ModelSettings } from "./model.js";

export type Fetch = NonNullable<ClientOptions["fetch"]>;
export type Outcome = { ok: true; body: unknown } | { ok: false; complaint: Complaint };
export type Post = (path: string, body: object, signal: AbortSignal) => Promise<Outcome>;

const OWN_URLS: Partial<Record<ModelSettings["provider"], string>> = {
  openai: "https://api.openai.com/v1",
  ark: "https://ark.cn-beijing.volces.com/api/v3",
};

/** The library fills every gap in its options from the environment, so this leaves none. */
class Client extends OpenAI {
  constructor(options: ClientOptions) {
    super({ adminAPIKey: null, organization: null, project: null, webhookSecret: null, logLevel: "off", ...options });
    // OPENAI_CUSTOM_HEADERS is merged in whatever the options say.
    this._options.defaultHeaders = options.defaultHeaders;
  }
}

function route(settings: ModelSettings): ClientOptions {
  const baseURL = settings.baseUrl ?? OWN_URLS[settings.provider] ?? "";
  if (!/^https?:\/\//i.test(baseURL) || !URL.canParse(baseURL)) {
    throw new ModelError("OPENAI_BASE_URL must be the model server's http or https address.", { retryable: false });
  }
  if (!/^[ -~]+$/.test(settings.apiKey)) {
    throw new ModelError("The model's API key is empty or holds a character that no key has.", { retryable: false });
  }
  return settings.provider === "azure" ? azureRoute(baseURL, settings) : { baseURL };
}

/** The library keeps only the `error` key of a failure's body, and many providers have none. So the whole text goes there. */
function keepingErrors(send: Fetch): Fetch {
  return async (url, init) => {
    const response = await send(url, init);
    if (response.status < 400) return response;
    const body = JSON.stringify({ error: await response.text() });
    return new Response(body, { status: response.status, headers: response.headers });
  };
}

/** Sends each request once: the work table does the waiting between tries. */
export function connect(settings: ModelSettings, send: Fetch): Post {
  const client = new Client({
    ...route(settings),
    apiKey: settings.apiKey,
    maxRetries: 0,
    timeout: settings.timeoutMs,
    fetch: keepingErrors(send),
    // Following a redirect would hand Azure's key header to another host.
    fetchOptions: { redirect: "manual" },
  });

  return async (path, body, signal) => {
    signal.throwIfAborted();
    // The library's own time-out ends with the headers, and would wait for ever on a stalled body.
    const attempt = new AbortController();
    const stop = (): void => attempt.abort();
    const timer = setTimeout(stop, settings.timeoutMs);
    signal.addEventListener("abort", stop);
    try {
      const response = await client.post<unknown>(path, { body, signal: attempt.signal });
      signal.throwIfAborted();
      const complaint = complaintInAnswer(response);
      return complaint ? { ok: false, complaint } : { ok: true, body: response };
    } catch (error) {
      signal.throwIfAborted();
      if (attempt.signal.aborted) {
        const seconds = settings.timeoutMs / 1000;
        throw new ModelError(`The model did not answer within ${seconds} seconds.`, { retryable: true });
      }
      const refusal = error instanceof APIError ? (error as APIError) : null;
      if (refusal?.status === undefined) throw transportError(error, settings);
      return { ok: false, complaint: complaintOf(refusal.status, refusal.error, refusal.headers) };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
  };
}
