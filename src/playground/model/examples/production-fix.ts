import { z } from "zod";
import { calling, type ExampleStep, type ScriptedExample } from "../example.js";
import { firstLine, outputOf, valueOf } from "../result.js";

const IS_A_TEST = "email like '%@loadtest.example'";
const COUNT = `select count(distinct customers.id) as customers, count(orders.id) as orders
from customers left join orders on customer_id = customers.id
where ${IS_A_TEST}`;
const counts = z.object({ rows: z.tuple([z.object({ customers: z.coerce.number(), orders: z.coerce.number() })]) });

const fix: ExampleStep = {
  id: "fix",
  title: "Count the load test's rows, and delete exactly those",
  tools: ["prod_tables", "prod_query", "prod_execute"],
  needs: [],
  turn({ results: [tables, counted, deleted] }) {
    if (tables === undefined) return calling("To see what a delete cascades to.", "prod_tables", {});
    if (counted === undefined) return calling("To know how many rows will go.", "prod_query", { sql: COUNT });
    const [found] = valueOf(counted, counts)?.rows ?? [];
    if (!found) return { text: `I could not count the rows. ${firstLine(counted)}` };
    if (found.customers === 0)
      return { text: "No load-test customer is left. They are back when Countersign starts again." };
    const what = `${found.customers} load-test customers and, by cascade, their ${found.orders} orders`;
    const args = { sql: `delete from customers where ${IS_A_TEST}`, rows: found.customers + found.orders };
    if (deleted === undefined) return calling(`This removes ${what}.`, "prod_execute", args);
    return { text: outputOf(deleted) === null ? `Nothing was deleted. ${firstLine(deleted)}` : `Deleted ${what}.` };
  },
};

export const productionFixExample: ScriptedExample = {
  title: "Fix rows in production",
  task: "Delete the load test's customers from the production database",
  hint: "You sign the statement with the number of rows that it changes, cascades included. Edit rows to 3 to see it roll back. The sample database exists only when DATABASE_URL is not set.",
  steps: [fix],
  plan: () => ({
    description: "Find the customers that a load test left in the sample database, and delete them with their orders.",
    reasoning: "I count first, because the delete commits only if exactly that many rows change.",
    steps: [fix],
  }),
};
