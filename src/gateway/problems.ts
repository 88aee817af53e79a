import type { ArgumentProblem } from "../tools/tool.js";

/** Each way in which the gateway says no. Clients branch on the code, never on the words. */
const PROBLEMS = {
  bad_request: [400, "The request cannot be read"],
  bad_token: [401, "The token is not a client's"],
  owner_refused: [403, "The client's owner may not use Countersign"],
  foreign_origin: [403, "The origin is not ours"],
  not_found: [404, "There is no such route"],
  unknown_tool: [404, "The client has no such tool"],
  unknown_action: [404, "The client has no such action"],
  already_started: [409, "The call has started"],
  not_claimable: [409, "The call cannot be claimed"],
  not_yet: [409, "The call is approved, but cannot start yet"],
  no_result_expected: [409, "No result is expected"],
  too_large: [413, "The body is too large"],
  not_json: [415, "The body is not JSON"],
  invalid_request: [422, "The request does not fit"],
  invalid_arguments: [422, "The arguments do not fit the tool"],
  key_reused: [422, "The key came with another body"],
  lookup_failed: [424, "The call's facts could not be looked up"],
  too_many_requests: [429, "Too many requests"],
  too_many_open: [429, "Too many open actions"],
  internal: [500, "Something went wrong"],
  tool_unavailable: [503, "The tool is not available"],
  directory_away: [503, "Slack did not answer"],
} as const;

export interface Problem {
  ok: false;
  code: keyof typeof PROBLEMS;
  detail: string;
  problems?: ArgumentProblem[];
  /** Which call of a batch is at fault, from 0. */
  index?: number;
  retryAfterMs?: number;
}

export function problem(code: Problem["code"], detail: string, more: Partial<Problem> = {}): Problem {
  return { ...more, ok: false, code, detail };
}

export function invalidArguments(problems: ArgumentProblem[]): Problem {
  return problem("invalid_arguments", problems.map(({ message }) => message).join(" "), { problems });
}

/** As RFC 9457 has it. */
export function problemResponse({ code, detail, problems, index, retryAfterMs }: Problem): Response {
  const [status, title] = PROBLEMS[code];
  const headers = {
    "content-type": "application/problem+json",
    ...(status === 401 && { "www-authenticate": "Bearer" }),
    ...(retryAfterMs !== undefined && { "retry-after": String(Math.max(1, Math.ceil(retryAfterMs / 1000))) }),
  };
  const body = { type: `urn:countersign:problem:${code}`, title, status, detail, code, problems, index };
  return new Response(JSON.stringify(body), { status, headers });
}
