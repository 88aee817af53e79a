// A sample shop. No money moves, but its orders, refunds and notes are stored, and its rules hold.
import { defineTool } from "countersign";
import { z } from "zod";
import { SAMPLE_ORDERS } from "./sample-orders.js";
import { clear, create, createOnce, read, readAll, replace } from "./store.js";

const COLUMNS = ["id", "customer", "item", "status", "total", "refundable"];
const RESET = 'To start over, ask me to "Reset the sample shop".';

const orderId = z
  .string()
  .regex(/^\d{1,10}$/, "An order number has only digits.")
  .describe("The order's number, such as 1042");

const cents = (dollars) => Math.round(dollars * 100);
const csvField = (value) => (/[",\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);

async function storedOrders() {
  const orders = await read("shop/orders");
  if (orders) return orders;
  await create("shop/orders", SAMPLE_ORDERS);
  return storedOrders();
}

async function withRefunds(order) {
  const refunds = await readAll(`shop/refunds/${order.id}`);
  const left = refunds.reduce((sum, refund) => sum - cents(refund.amount), cents(order.total));
  return { ...order, refundable: left / 100, refunds };
}

async function findOrder(id) {
  const order = (await storedOrders()).find((each) => each.id === id);
  const isSample = SAMPLE_ORDERS.some((each) => each.id === id);
  if (!order) throw new Error(`There is no order ${id}.${isSample ? ` ${RESET}` : ""}`);
  return withRefunds(order);
}

export const getOrder = defineTool({
  name: "shop_get_order",
  description: "Sample shop: one order, with its refunds, its notes and how much can still be refunded.",
  input: z.object({ id: orderId }),
  readOnly: true,
  async run({ id }) {
    return { ...(await findOrder(id)), notes: await readAll(`shop/notes/${id}`) };
  },
});

export const listOrders = defineTool({
  name: "shop_list_orders",
  description: `Sample shop: the orders, as JSON or as CSV with the columns ${COLUMNS.join(", ")}.`,
  input: z.object({
    status: z
      .enum(["delivered", "returned", "damaged", "lost", "late"])
      .optional()
      .describe("Only orders with this status"),
    format: z.enum(["json", "csv"]).default("json"),
  }),
  readOnly: true,
  async run({ status, format }) {
    const matching = (await storedOrders()).filter((order) => !status || order.status === status);
    const orders = await Promise.all(matching.map(withRefunds));
    if (format === "json") return orders.map((order) => Object.fromEntries(COLUMNS.map((key) => [key, order[key]])));
    const rows = orders.map((order) => COLUMNS.map((key) => csvField(String(order[key]))));
    return [COLUMNS, ...rows].map((row) => row.join(",")).join("\n");
  },
});

// Not declared idempotent, so Countersign never sends it twice: after a crash it asks a person what happened.
export const refund = defineTool({
  name: "shop_refund",
  description: "Sample shop: refunds all or part of an order. No real money moves.",
  input: z.object({ order: orderId, amount: z.number().positive().multipleOf(0.01).describe("In US dollars") }),
  async run({ order: id, amount }, { requester }) {
    // Of two refunds that read the same balance, only one can take the next number. The other looks again.
    for (;;) {
      const { refundable, refunds } = await findOrder(id);
      if (refundable === 0) throw new Error(`Order ${id} has already been refunded in full. ${RESET}`);
      if (cents(amount) > cents(refundable)) throw new Error(`Only $${refundable} of order ${id} can be refunded.`);
      const number = `R-${id}-${refunds.length + 1}`;
      const record = { refund: number, order: id, amount, requester, at: new Date().toISOString() };
      if (await create(`shop/refunds/${id}/${number}`, record)) return record;
    }
  },
});

export const giveCredit = defineTool({
  name: "shop_give_credit",
  description: "Sample shop: sets the scene by having someone at the till give $50 back on an order.",
  input: z.object({ order: orderId }),
  run: ({ order }, context) => refund.run({ order, amount: 50 }, context),
});

export const addNote = defineTool({
  name: "shop_add_note",
  description: "Sample shop: adds a note to an order's log.",
  input: z.object({ order: orderId, text: z.string().min(1).max(2000) }),
  idempotent: true,
  async run({ order, text }, { idempotencyKey, requester }) {
    await findOrder(order);
    return createOnce(`shop/notes/${order}`, idempotencyKey, () => ({ order, text, requester }));
  },
});

export const dropOrders = defineTool({
  name: "shop_drop_orders",
  description: "Sample shop: deletes every order.",
  input: z.object({}),
  async run() {
    const { length } = await storedOrders();
    await replace("shop/orders", []);
    return `Deleted ${length} orders.`;
  },
});

export const reset = defineTool({
  name: "shop_reset",
  description:
    "Sample shop: forgets all refunds and notes and restores the sample orders, so the examples can run again.",
  input: z.object({}),
  async run() {
    await clear("shop");
    return `The sample shop has its ${(await storedOrders()).length} orders back, with no refunds or notes.`;
  },
});
