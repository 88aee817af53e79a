# A sample policy for the sample tools. Everyone named here is a sample person from the playground.

# Members are Slack user ids, emails or "@user-groups".
groups:
  # Ines asks for things. She is an approver too, but nobody can sign their own request.
  approvers: [U0OMAR, U0WEN, U0PRIYA, U0INES]
  finance: [felix@example.com]
  admins: [U0ADA]
  # Worked out for each call. Priya manages everyone, and Ada manages Priya.
  manager:
    from: '{"priya@example.com": "ada@example.com"}[?requester.email].orValue("priya@example.com")'

# An approver who is away can name a deputy, in the Home tab.
cover: { groups: [approvers], max: 30d }

# low runs at once, medium waits for the requester, high waits for the team, forbidden never runs.
tiers:
  high:
    need: { approvers: 2 }
    channel: "#approvals"
    remind: 4h
    escalate: { after: 1d, to: admins } # admins may then sign too; it still takes two

# Looked up before a call is judged, shown on its card, and checked again before it runs.
facts:
  order:
    for: [shop_refund]
    tool: shop_get_order
    args: { id: args.order }
    show: [customer, status, refundable]

# Every rule that matches counts, and the strictest wins.
# With no match, a tool that only reads is low and any other is medium.
rules:
  - tool: shop_refund
    when: args.amount > 500
    tier: high
    reason: Refunds over $500 need two approvers.

  - tool: shop_add_note
    tier: medium
    reason: Notes stay in the log, so you check the wording first.

  - tool: shop_drop_*
    tier: forbidden
    reason: Orders are business records, and are never deleted.

  - tool: book_hotel
    when: args.room_type == "suite"
    tier: high
    need: { finance: 1 } # in place of the tier's two approvers
    reason: A suite needs someone from finance.

  - tool: [vendor_*, shop_give_credit]
    tier: low # these only set the scene for an example

  - tool: shop_refund
    when: facts.order.status == "late"
    tier: high
    reason: Refunds for late deliveries need two approvers.

  - tool: shop_refund
    when: args.amount > facts.order.refundable
    tier: forbidden
    reason: That is more than is left of the order. To start over, ask me to "Reset the sample shop".

  - tool: ops_restart
    tier: high
    reason: A restart interrupts customers.
    grant: { for: 1h, calls: 25, same: [service] } # signers may approve the next ones too

  - tool: ops_give_access
    tier: high
    need: { manager: 1 }
    reason: Access needs your manager.

  - tool: deploy
    tier: high
    reason: Deploys need two approvers.

# A script that asks through the gateway. Everyone knows this token: write a real one as "${NAME}".
clients:
  deploy-bot:
    token: sample-token-for-the-playground-only
    owner: U0INES
    tools: [deploy, shop_get_order, shop_refund]

# A client runs these itself, once they are approved. The agent never sees them.
externalTools:
  deploy:
    description: Deploys a service.
    input: { type: object, properties: { service: { type: string }, version: { type: string } }, required: [service] }

# The sample portal, which vendor.js serves. Keep the port: without one, every service on this machine is listed.
web:
  sites:
    - host: "127.0.0.1:${PORTAL_PORT:-24010}"
      secrets: { username: sample-buyer, password: sample-password } # write real ones as "${NAME}"

modules:
  - ./tools/ops.js
  - ./tools/shop.js
  - ./tools/travel.js
  - ./tools/vendor.js
