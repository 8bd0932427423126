// Runs that should finish, and how many do with nobody there.
import {
  at,
  batch,
  killPi,
  limited,
  overflowError,
  type Scenario,
  SERVER_ERROR,
  STALL,
  task,
  withLab,
} from "../lab/index.ts";
import type { Figure } from "./figure.ts";

const SCENARIOS: Scenario[] = [
  { agent: at(2, STALL) },
  { agent: at(1, { text: "Als Nächstes führe ich die Tests aus." }, 2) },
  { agent: at(2, { text: "" }) },
  { agent: at(2, { thinking: "Step 3 is next." }) },
  { agent: at(2, { text: "The file so f", finish: "length", outputTokens: 8192 }) },
  { agent: limited(2, 2) },
  { agent: at(2, SERVER_ERROR, 2) },
  { agent: at(2, SERVER_ERROR, 9) },
  { agent: at(2, { cut: true }, 5) },
  { agent: at(2, { hang: "pings" }), settings: { watchdog: { streamSilenceSeconds: 1 } } },
  { model: "small", steps: 20, bytes: 12_000 },
  { model: "small", steps: 9, agent: at(3, batch(4, 4)) },
  { model: "small", prompt: `${task(4)}\n${"a pasted line\n".repeat(15_000)}` },
  { model: "medium", steps: 12, bytes: 30_000, summary: () => SERVER_ERROR },
  { model: "medium", steps: 12, bytes: 30_000, summary: () => ({ text: "" }) },
  { realWindow: 70_000, steps: 12, bytes: 40_000 },
  { steps: 8, bytes: 40_000, agent: at(5, overflowError(50_000, 51_000), 2) },
  {
    realWindow: 70_000,
    steps: 12,
    bytes: 40_000,
    overflow: () => ({ status: 400, error: "Cannot process this." }),
    // A probe is too small to overflow.
    probe: () => ({ text: "OK" }),
  },
  { agent: at(2, { status: 400, error: "Something odd happened." }) },
  { agent: at(2, { text: "Checking again. ".repeat(1000) }) },
  { agent: rejectsNamelessCall() },
  { mode: "run", agent: at(2, killPi(3)) },
];

/** The model makes a call with no name, and the provider rejects every request that holds it. */
function rejectsNamelessCall(): Scenario["agent"] {
  const nameless = at(1, { calls: [{ name: "", args: {} }] });
  return (seen, running, request) =>
    request.messages.some(({ calls }) => calls?.some(({ name }) => !name))
      ? { status: 400, error: "Invalid 'messages[4].tool_calls[0].function.name': empty string." }
      : nameless(seen, running, request);
}

export async function finishingFigures(): Promise<Figure[]> {
  const [ours, alone] = await Promise.all([finished(true), finished(false)]);
  const all = SCENARIOS.length;
  return [
    {
      figure: `Runs finished unaided: ${ours} of ${all}`,
      baseline: `Pi alone: ${alone}`,
      ratio: ours / alone,
      wanted: "all",
      holds: ours === all,
    },
  ];
}

async function finished(stamina: boolean): Promise<number> {
  let count = 0;
  for (const scenario of SCENARIOS) {
    await withLab({ ...scenario, stamina, timeoutMs: 15_000 }, async (lab) => {
      await lab.start();
      count += await lab.expectFinished().then(
        () => 1,
        () => 0,
      );
    });
  }
  return count;
}
