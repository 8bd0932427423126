import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { piSessionFiles } from "../../adapters/pi/session-files/index.ts";
import { createHarness, model, PLACES, summariser, textOf } from "../sim/harness.ts";

const FOLDER = path.resolve(import.meta.dirname, "../../../shared/data/public-sessions");
const names = fs.existsSync(FOLDER) ? fs.readdirSync(FOLDER) : [];

if (names.length === 0) test.skip("real sessions: ../shared/data/public-sessions is absent");

describe.for(names)("%s", (name) => {
  const cases = ["keep-recent", "keep-bookends", "summarize-all"].flatMap((strategy) =>
    [32_000, 128_000].flatMap((window) => ["with", "without"].map((help) => [strategy, window, help])),
  );

  test.for(cases)("compacts under %s to %i, %s a model", async ([strategy, window, help]) => {
    const complete = help === "with" ? summariser : () => ({ ok: false, error: "down" });
    const harness = createHarness({
      models: [model("model", window)],
      settings: { compaction: { strategy, thresholdPercent: 60 } },
      complete,
    });
    // The whole session, as if it had never been compacted.
    const onEntry = (entry) => entry.kind !== "summary" && harness.session.append({ ...entry, inputTokens: undefined });
    await piSessionFiles(PLACES).read(path.join(FOLDER, name), { readsResultsOf: () => true, onEntry });
    await harness.fit();

    const context = harness.context();
    const calls = new Set(context.flatMap((message) => message.calls ?? []).map(({ id }) => id));
    const requests = harness.session.branch().filter(({ kind }) => kind === "user");
    expect(context[0].details.madeWith).toBe(help === "with" ? "model" : "digest");
    expect(harness.tokens()).toBeLessThan(window * 0.75);
    expect(context.filter(({ kind, callId }) => kind === "result" && !calls.has(callId))).toEqual([]);
    for (const request of [requests[0], requests.at(-1)]) expect(textOf(context)).toContain(request.text.slice(0, 200));
  });
});
