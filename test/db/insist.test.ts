import { expect, onTestFinished, test, vi } from "vitest";
import { Database } from "../../src/db/database.js";
import { newMigratedDatabase } from "../support/postgres.js";

test("a result in hand waits for Postgres without limit, but not for a statement that keeps failing", async () => {
  const database = new Database({ url: await newMigratedDatabase(), leaseMs: 10 });
  onTestFinished(() => database.close());
  let tries = 0;
  const store = async () => {
    if (++tries <= 200) throw new Error("It failed.");
    return "stored";
  };

  const away = vi.spyOn(database, "now").mockRejectedValue(new Error("Postgres is away."));
  expect(await database.insist(store)).toBe("stored");
  away.mockRestore();
  tries = 0;
  await expect(database.insist(store)).rejects.toThrow("It failed.");
});
