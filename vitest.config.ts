import { defineConfig } from "vitest/config";

// End-to-end tests spend about half their time waiting on Pi, so two files with two tests each fill two cores.
// Timeouts only catch hangs: they are far above what a loaded machine needs.
export default defineConfig({
  // The examples in docs/ import the package by its name.
  resolve: {
    alias: [
      { find: /^pi-stamina$/, replacement: `${import.meta.dirname}/composition/library.ts` },
      { find: /^pi-stamina\/([\w-]+)$/, replacement: `${import.meta.dirname}/composition/$1.ts` },
    ],
  },
  test: {
    include: ["test/**/*.test.ts"],
    // Real Pi loads the bundle where there is one, so it must be that of these sources.
    globalSetup: ".ci/bundle.mjs",
    maxWorkers: 2,
    maxConcurrency: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
