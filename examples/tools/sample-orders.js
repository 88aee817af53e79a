// The sample shop's first orders. Every customer is made up.
const NAMES = ["Ana", "Bo", "Chidi", "Dara", "Eli", "Fen", "Gita", "Hugo"];
const GOODS = [
  ["Mug", 12],
  ["Teapot", 34],
  ["Vase", 27.5],
  ["Bowl", 18],
  ["Lamp", 45],
];

const damaged = Array.from({ length: 40 }, (_, index) => {
  const [item, total] = GOODS[index % GOODS.length];
  const customer = `${NAMES[index % NAMES.length]} Sample`;
  return { id: String(2001 + index), customer, item, total, currency: "USD", status: "damaged" };
});

const late = Array.from({ length: 80 }, (_, index) => {
  const [item, total] = GOODS[index % GOODS.length];
  const customer = `${NAMES[index % NAMES.length]} Sample`;
  return { id: String(5001 + index), customer, item, total: total + 20, currency: "USD", status: "late" };
});

export const SAMPLE_ORDERS = [
  { id: "1041", customer: "Ana Sample", item: "Coffee grinder", total: 120, currency: "USD", status: "delivered" },
  { id: "1042", customer: "Maya Sample", item: "Espresso machine", total: 900, currency: "USD", status: "returned" },
  { id: "1043", customer: "Hugo Sample", item: "Dining table", total: 1450, currency: "USD", status: "delivered" },
  ...damaged,
  { id: "3001", customer: "Bo Sample", item: "Armchair", total: 640, currency: "USD", status: "lost" },
  { id: "3002", customer: "Dara Sample", item: "Bookcase", total: 780, currency: "USD", status: "lost" },
  { id: "3003", customer: "Gita Sample", item: "Sofa", total: 1150, currency: "USD", status: "lost" },
  ...late,
];
