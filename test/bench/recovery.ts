import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { inspectSession } from "../../composition/library.ts";
import type { Figure } from "./figure.ts";
import { LINEAR, MB, parseEveryLine, PARSING, quickest, writeSession } from "./sessions.ts";
import { openRecovery } from "./first-hint.ts";

const ROOT = path.resolve(import.meta.dirname, "../..");

/** Recovery's figures, on generated sessions. Needs about 800 MB in the temporary folder. */
export async function recoveryFigures(): Promise<Figure[]> {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-bench-"));
  const figures: Figure[] = [];
  const add = (figure: string, baseline: string, ratio: number, most?: number) =>
    figures.push({
      figure,
      baseline,
      ratio,
      wanted: most ? `at most ${most}` : "no target",
      holds: ratio <= (most ?? Infinity),
    });

  try {
    const [small, tenth, large, huge] = [1, 10, 100, 600].map((size) =>
      writeSession(dir, `${size}mb`, { bytes: size * MB }),
    );
    const parsing = new Map<string, number>();
    for (const [size, file] of [
      [1, small],
      [100, large],
      [600, huge],
    ] as const) {
      parsing.set(file, await quickest(() => parseEveryLine(file)));
      const took = await quickest(() => inspectSession(file));
      add(`inspectSession at ${size} MB`, PARSING, took / parsing.get(file)!, size >= 100 ? 0.6 : undefined);
    }
    add("Peak memory of inspectSession at 600 MB", "150 MB", peakMemory(huge) / (150 * MB), 1);

    const [few, many] = [1600, 16_000].map((agents) => writeSession(dir, `${agents}-agents`, { agents }));
    const inspecting = (file: string) => quickest(() => inspectSession(file));
    add(
      "inspectSession with 16,000 agents",
      "1,600 agents",
      (await inspecting(many)) / (await inspecting(few)),
      LINEAR,
    );

    const [tenthOpen, largeOpen] = [tenth, large].map((file) => SessionManager.open(file));
    const hint = () => openRecovery(largeOpen).hint("startup");
    const finished = writeSession(dir, "finished", { bytes: 100 * MB, finished: true });
    for (const [ending, file] of [
      ["finished", finished],
      ["cut off, with 44 agents", large],
    ]) {
      const took = Math.min(...[1, 2, 3, 4, 5].map(() => firstHint(file)));
      add(`The start-up hint at 100 MB, first call: ${ending}`, PARSING, took / parsing.get(large)!, 0.1);
    }
    add("Longest hold of the event loop by the hint", "50 ms", (await longestHold(hint)) / 50, 1);
    const recovering = (manager: SessionManager) => quickest(() => openRecovery(manager).recover({ dry: true }));
    add("/recover at 100 MB", "10 MB", (await recovering(largeOpen)) / (await recovering(tenthOpen)), LINEAR);
    return figures;
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}

async function longestHold(work: () => Promise<unknown>): Promise<number> {
  let [last, longest] = [performance.now(), 0];
  const tick = () => ([longest, last] = [Math.max(longest, performance.now() - last), performance.now()]);
  const timer = setInterval(tick, 1);
  await work();
  clearInterval(timer);
  return tick()[0];
}

/** The whole process, in bytes, as a caller that imports the source would have it. */
function peakMemory(file: string): number {
  const script = `
    const { inspectSession } = await import(${JSON.stringify(`${ROOT}/composition/library.ts`)});
    await inspectSession(process.argv[1]);
    console.log(process.resourceUsage().maxRSS * 1024);`;
  // Through a shell that stays, because a process inherits the peak of the one that it replaces.
  const args = ["-c", '"$@"; :', "sh", process.execPath, "--input-type=module", "-e", script, file];
  return Number(execFileSync("sh", args, { encoding: "utf8" }));
}

/** Milliseconds, in a new process and through Pi's own module loader, so that nothing is loaded or warm. */
function firstHint(file: string): number {
  const script = `
    import { discoverAndLoadExtensions } from "@earendil-works/pi-coding-agent";
    const folder = ${JSON.stringify(path.dirname(file))};
    const { errors } = await discoverAndLoadExtensions([${JSON.stringify(`${ROOT}/test/bench/first-hint.ts`)}], folder, folder);
    if (errors.length > 0) throw new Error(errors[0].error);`;
  return Number(
    execFileSync(process.execPath, ["--input-type=module", "-e", script, file], { cwd: ROOT, encoding: "utf8" }),
  );
}
