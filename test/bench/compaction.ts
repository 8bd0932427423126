// How recall, the digest and quoting scale when their input is ten times as long. Linear is 10.
import { tagged } from "../../core/text/quoting.ts";
import { createHarness, step, user } from "../sim/harness.ts";
import { atMost, type Figure, inTurns } from "./figure.ts";

const STEPS = 10_000;
/** Linear, with room for the larger heap's slower memory. */
const LINEAR = 13;

export async function compactionFigures(): Promise<Figure[]> {
  const [large, small] = [longSession(STEPS), longSession(STEPS / 10)];
  const compare = async (name: string, work: (harness: typeof large) => unknown) => {
    const timed = (harness: typeof large) => async () => {
      const start = performance.now();
      await work(harness);
      return performance.now() - start;
    };
    return atMost(LINEAR, `${name}, 20,000 entries`, "2,000 entries", await inTurns(21, timed(large), timed(small)));
  };
  return [
    await compare("A search with stamina_recall", ({ compactor }) => compactor.recall({ query: "STEP-77-OK ipsum" })),
    await compare("A compaction with a digest", ({ compactor }) => compactor.summarise()),
    atMost(LINEAR, "Quoting 1,000,000 spaces after a <", "100,000", await inTurns(21, quoting(1e6), quoting(1e5))),
  ];
}

function quoting(spaces: number) {
  const text = `<${" ".repeat(spaces)}`;
  return async () => {
    const start = performance.now();
    tagged("carried", text);
    return performance.now() - start;
  };
}

function longSession(steps: number) {
  const harness = createHarness({ complete: () => ({ ok: false, error: "down" }) });
  for (let number = 0; number < steps; number++) {
    if (number % 50 === 0) harness.session.append(user(`Request ${number}: keep the tests green.`));
    harness.session.append(...step(number, 2000));
  }
  return harness;
}
