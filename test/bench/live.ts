// The commands that reach a live run, each from its start to its exit.
import { run, stamina } from "../lab/command.ts";
import { bash, type Lab, task, withLab } from "../lab/index.ts";
import { atMost, type Figure, median } from "./figure.ts";
import { CLI, writeSession } from "./pi.ts";

const ROUNDS = 3;
const PROMISED_MS = 1000;
const SIZES = { "10 KB": 2, "100 MB": 20_000 };

type Times = Record<"firstRequest" | "detach" | "say" | "stop", number>;

export async function liveFigures(): Promise<Figure[]> {
  const figures = [];
  for (const [size, entries] of Object.entries(SIZES)) {
    const rounds: Times[] = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await detachSayAndStop(entries));
    const of = (name: keyof Times) => median(rounds.map((times) => times[name]));
    figures.push(
      atMost(1.5, `run --detach, on ${size}`, "Its first request", [of("detach"), of("firstRequest")]),
      atMost(1, `say, behind a command, on ${size}`, "A second", [of("say"), PROMISED_MS]),
      atMost(Infinity, `stop --now, until the run has ended, on ${size}`, "A second", [of("stop"), PROMISED_MS]),
    );
  }
  return figures;
}

function detachSayAndStop(entries: number): Promise<Times> {
  const agent = () => ({ calls: [bash("sleep 600")] });
  return withLab({ cli: CLI, agent }, async (lab: Lab) => {
    const session = ["--session", writeSession(lab, { entries, resultChars: 9500 })];
    const launchedAt = Date.now();
    const detach = await timed(() => run(lab, ["--detach"], ...session, task(1)));
    await lab.until(() => lab.requests().length > 0 && lab.processes().length > 2);
    const say = await timed(() => stamina(lab, "say", "Use tabs."));
    const stop = await timed(() => stamina(lab, "stop", "--now"));
    return { firstRequest: lab.requests()[0]!.at - launchedAt, detach, say, stop };
  });
}

async function timed(command: () => ReturnType<typeof stamina>): Promise<number> {
  const startedAt = performance.now();
  const { exit, stderr } = await command();
  if (exit !== 0) throw new Error(`The command exited ${exit}: ${stderr}`);
  return performance.now() - startedAt;
}
