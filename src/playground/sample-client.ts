/** As `examples/countersign.yaml` has it. The policy holds only its hash, so it cannot be read from there. */
const TOKEN = "sample-token-for-the-playground-only";

const BODY = { tool: "deploy", args: { service: "billing", version: "2.4.1" }, why: "Fixes the rounding of invoices" };

/** A shell command that asks for a deploy as the sample client. */
export function sampleClientLine(url: string): string {
  return `curl ${url}/v1/actions -H 'Authorization: Bearer ${TOKEN}' -H 'Content-Type: application/json' -d '${JSON.stringify(BODY)}'`;
}
