import { expect, test } from "vitest";
import { extension, NO_RETRIES } from "../fixtures/extensions/index.ts";
import {
  at,
  batch,
  firstOf,
  killPi,
  type Lab,
  loopsUntilWarned,
  overflowError,
  rejectsNamelessCalls,
  type Reply,
  type Script,
  runLab,
  type Scenario,
  SERVER_ERROR,
  STALL,
  usageLimit,
} from "../lab/index.ts";

const STEPS = 500;
/** The kills come early, so that one process lives long enough to show a leak. */
const KILLS = [22, 98];

const CHECK = `test "$(wc -l < progress)" -ge ${STEPS}`;

const BAD_REPLIES: Reply[] = [
  STALL,
  SERVER_ERROR,
  { text: "" },
  usageLimit(0),
  { text: "The next step is", finish: "length" },
  { status: 529, error: "Overloaded" },
  { cut: true },
  overflowError(32_000, 33_000),
  { text: "And so on to the edit. ".repeat(500), hang: "silent" },
  { calls: [{ name: "", args: {} }] },
  { finish: "malformed_function_call" },
  { text: 'Error: API request failed (429): {"error":{"code":429,"message":"Too many requests"}}' },
  { text: "Every step is done, and all checks pass." },
];
const FAULTS: ((step: number) => Script)[] = [
  ...BAD_REPLIES.map((reply) => (step: number) => at(step, reply)),
  loopsUntilWarned,
];

function measured(from: number, to: number): Scenario {
  return {
    model: "small",
    steps: to,
    bytes: 1000,
    extensions: [extension("heap-probe")],
    env: { HEAP_AT: `${from},${to}` },
    runawayAfter: 2000,
    timeoutMs: 280_000,
  };
}

function bytesPerStep(lab: Lab): number {
  const [from, to] = lab.scenario.env!.HEAP_AT!.split(",").map(Number);
  const heapAt = (step: number) => Number.parseInt(lab.read(`project/heap-${step}`));
  return (heapAt(to) - heapAt(from)) / (to - from);
}

test(
  "500 turns on a 32k window with a fault every few finish under pi-stamina run --until, no step twice and our memory flat",
  { timeout: 300_000 },
  async (t) => {
    const faults = Array.from({ length: STEPS / 5 - 1 }, (_, index) => FAULTS[index % FAULTS.length](5 * (index + 1)));
    const [lab, alone] = await Promise.all([
      runLab(t, {
        ...measured(200, STEPS),
        mode: "run",
        runOptions: ["--until", CHECK],
        piSettings: NO_RETRIES,
        settings: { waits: { backoffSeconds: 0.001, resetMarginSeconds: 0 } },
        agent: firstOf(
          rejectsNamelessCalls,
          ...KILLS.map((step) => at(step, killPi(step + 1))),
          at(41, batch(42, 3)),
          ...faults,
        ),
        summary: (_seen, running) => running.requests("summary").length % 5 === 0 && SERVER_ERROR,
      }),
      runLab(t, { ...measured(100, 250), stamina: false, piSettings: { compaction: { keepRecentTokens: 4000 } } }),
    ]);

    await lab.expectFinished();
    await alone.expectFinished();
    const decided = lab.entries("stamina:decision").map(({ data }) => data);
    expect(decided.at(-1)).toMatchObject({ outcome: "finished", check: { command: CHECK, passed: true } });
    const answers = Object.groupBy(decided, ({ action, rule }) => (action === "repair" ? action : (rule ?? action)));
    for (const answer of ["repeated-call", "repeated-text", "repair", "quick-try", "check-failed"])
      expect(answers[answer], answer).toHaveLength(Math.floor(faults.length / FAULTS.length));
    expect(lab.processes()).toEqual([]);
    // Pi keeps every entry, and faults add entries. Keeping one request for each turn would add 50 kB a step.
    expect(bytesPerStep(lab)).toBeLessThan(bytesPerStep(alone) + 12_000);
  },
);
