groups:
  approvers: [U0OMAR, U0WEN, U0PRIYA]
tiers:
  high:
    need: { approvers: 2 }
    channel: "#approvals"
facts:
  order: { for: [refund], tool: get_order, args: { order: args.order }, show: [customer, total] }
rules:
  - tool: refund
    tier: high
  - tool: refund
    when: args.amount > facts.order.total
    tier: forbidden
modules: [./bulk-shop.js]
