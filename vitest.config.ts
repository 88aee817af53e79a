import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Suites of real processes take minutes, so one that started last would leave the other worker idle. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isLong = ({ moduleId }: TestSpecification): number => Number(/test\/(chaos|faults)\//.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  resolve: {
    alias: [
      { find: /^countersign$/, replacement: fileURLToPath(new URL("src/index.ts", import.meta.url)) },
      { find: /^countersign\/client$/, replacement: fileURLToPath(new URL("src/client.ts", import.meta.url)) },
    ],
  },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/setup.ts",
    // Each file may boot the whole app, and all share one Postgres with 300 connections.
    maxWorkers: 2,
    // Loading and compiling the app again for each file would take longer than most of their tests.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    sequence: { sequencer: LongestFirst },
    // Tests wait for signals, so these only end a hang. A whole property has ten times the cases of its sample, or more.
    testTimeout: process.env.TEST_FULL ? 900_000 : 120_000,
    hookTimeout: 120_000,
    teardownTimeout: 30_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
});
