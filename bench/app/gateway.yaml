groups:
  approvers: [U0OMAR, U0WEN, U0PRIYA]
tiers:
  high: { need: { approvers: 2 }, channel: "#approvals" }
rules:
  - { tool: ping, tier: low }
  - { tool: deploy, tier: high }
httpTools:
  ping:
    description: Posts to the benchmark.
    method: POST
    url: ${PING_URL}
    input: { properties: { number: { type: number } } }
externalTools:
  deploy: { description: Deploys nothing. }
clients:
  bench: { token: "${BENCH_TOKEN}", owner: U0INES, tools: [ping, deploy] }
