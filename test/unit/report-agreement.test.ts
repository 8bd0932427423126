import fs from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { manualClock } from "../../adapters/fake/clock.ts";
import { memoryFiles } from "../../adapters/fake/file-system.ts";
import { scriptedProcesses } from "../../adapters/fake/process-runner.ts";
import { memoryArchive } from "../../adapters/fake/session-archive.ts";
import { knownCompanions } from "../../adapters/companions/index.ts";
import { piSessionFiles } from "../../adapters/pi/session-files/index.ts";
import { examineSaved } from "../../core/recovery/saved/inspect.ts";
import { readChronicle } from "../../core/report/saved.ts";
import * as make from "./recovery/builders.ts";

const { bash, calls, fails, FIXTURES, note, notifies, PLACES, profileWith, record, result, says, user } = make;
const RECORDED = [
  `${FIXTURES}/../{crashed-sessions,release-*}/*.jsonl`,
  `${FIXTURES}/../../../../shared/data/public-sessions/*.jsonl`,
];

/** What `report` and `scan` say of these entries. With `boundary`, a live process opened the session at that entry. */
async function bothOn(entries, boundary?) {
  const session = { path: "/s.jsonl", id: "s", cwd: "/project", entries };
  const processes = scriptedProcesses();
  processes.alive.add(7);
  const holders = {
    hold: () => () => {},
    holderOf: () => (boundary === undefined ? undefined : { pid: 7, boundary, since: 0 }),
  };
  const ports = {
    archive: memoryArchive([session]),
    ...profileWith({ holders }),
    companions: knownCompanions,
    processes,
    files: memoryFiles(),
    places: PLACES,
    clock: manualClock(2000),
  };
  const found = [(await readChronicle(session, ports)).report, await examineSaved(session, ports)];
  return found.map(({ outcome, cause, question, now }) => ({ outcome, cause, question, now }));
}

test("report and scan agree on every prefix of every recorded session", { timeout: 60_000 }, async () => {
  const seen = new Set();
  // A `fileSession` is in the library's own format.
  for (const file of fs.globSync(RECORDED).filter((path) => !path.endsWith("file-session.jsonl"))) {
    const entries = [];
    await piSessionFiles(PLACES).read(file, { readsResultsOf: () => true, onEntry: (entry) => entries.push(entry) });
    for (let length = 0; length <= entries.length; length++) {
      const [report, scan] = await bothOn(entries.slice(0, length));
      expect(scan, `${file}, ${length} entries`).toEqual(report);
      seen.add(report.outcome);
    }
  }
  expect([...seen]).toEqual(expect.arrayContaining(["finished", "crashed", "gave-up"]));
});

test("and on any order of entries, on any branch, with or without a live process", async () => {
  const decided = (more) => record("stamina:decision", { policy: "p", action: "a", reason: "r", ...more });
  const drafts = [
    user(),
    says(),
    says("Which one?"),
    says("I'll now run the tests."),
    fails(),
    { ...says(""), stop: "aborted" },
    calls(bash("ls")),
    result(bash("ls"), "ok"),
    notifies("a"),
    note("stamina:retry", ""),
    note("other", ""),
    ...["finished", "asking", "gave-up", "stopped", "waiting"].map((outcome) => decided({ outcome })),
    decided({}),
    decided({ waitUntil: 9000 }),
    record("stamina:resumed", { afterCrash: false }),
    ...[1, 2].map((runStartedAt) => record("stamina:launch", { runStartedAt, isRestart: false })),
  ];
  const move = fc.record({
    draft: fc.constantFrom(...drafts),
    back: fc.oneof({ arbitrary: fc.constant(1), weight: 8 }, fc.integer({ min: 2, max: 6 })),
  });
  const property = fc.asyncProperty(
    fc.array(move, { maxLength: 14, size: "max" }),
    fc.option(fc.nat(14), { nil: undefined, freq: 2 }),
    async (moves, boundary) => {
      const entries = moves.map(({ draft, back }, n) => ({
        ...draft,
        id: `e${n}`,
        parentId: n < back ? null : `e${n - back}`,
        at: 1000,
      }));
      const [report, scan] = await bothOn(entries, boundary);
      expect(scan).toEqual(report);
    },
  );
  await fc.assert(property, { seed: 19, numRuns: 1500 });
});
