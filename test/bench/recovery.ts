import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { inspectSession } from "../../composition/library.ts";
import type { Figure } from "./figure.ts";
import { openRecovery } from "./first-hint.ts";

const ROOT = path.resolve(import.meta.dirname, "../..");
const MB = 1_000_000;
const PARSING = "JSON.parse on every line";
/** Ten times the work, with room for noise. */
const LINEAR = 13;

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

    for (let copy = 0; copy < 100; copy++) writeSession(path.join(dir, "many"), `copy-${copy}`, { bytes: MB });
    const scanning = (limit: number) => {
      const args = [
        `${ROOT}/composition/cli.ts`,
        "scan",
        "--limit",
        `${limit}`,
        "--session-dir",
        path.join(dir, "many"),
      ];
      return quickest(() => execFileSync(process.execPath, args, { env: { HOME: dir } }));
    };
    add("scan of 100 sessions", "10 sessions", (await scanning(100)) / (await scanning(10)), LINEAR);
    return figures;
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}

/** A tool loop over source code, with results of 0.5 to 20 kB and an agent every 200 steps; or agents alone. */
function writeSession(dir: string, name: string, { bytes = 0, agents = 0, finished = false }): string {
  const file = path.join(dir, `${name}.jsonl`);
  const source = fs.readFileSync(`${ROOT}/core/text/quoting.ts`, "utf8").repeat(20);
  const usage = { input: 9000, output: 200, cacheRead: 0, cacheWrite: 0, totalTokens: 9200, cost: { total: 0 } };
  const model = { api: "openai-completions", provider: "mock", model: "big", usage };
  fs.mkdirSync(dir, { recursive: true });
  const fd = fs.openSync(file, "w");
  let entries = 0;
  let written = fs.writeSync(
    fd,
    `${JSON.stringify({ type: "session", version: 3, id: name, timestamp: new Date(), cwd: dir })}\n`,
  );

  function write(message: object) {
    const [parentId, id] = [entries || null, ++entries].map((n) => n && n.toString(16).padStart(8, "0"));
    const entry = {
      type: "message",
      id,
      parentId,
      timestamp: new Date(),
      message: { ...message, timestamp: Date.now() },
    };
    written += fs.writeSync(fd, `${JSON.stringify(entry)}\n`);
  }

  write({ role: "user", content: "Audit the project." });
  for (let step = 1; written < bytes || step <= agents; step++) {
    const isAgent = agents > 0 || (step % 200 === 0 && !finished);
    const [toolCallId, toolName] = [`call_${step}`, isAgent ? "Agent" : "read"];
    const args = isAgent ? { description: `audit ${step}`, prompt: `Audit part ${step}.` } : { path: `src/${step}.ts` };
    const call = { type: "toolCall", id: toolCallId, name: toolName, arguments: args };
    write({
      role: "assistant",
      content: [{ type: "text", text: `Now part ${step}.` }, call],
      ...model,
      stopReason: "toolUse",
    });
    const text = isAgent ? "Agent started in background." : source.slice(0, 500 + ((step * 7919) % 19_500));
    const details = isAgent ? { status: "background", agentId: `agent-${step}` } : {};
    write({ role: "toolResult", toolCallId, toolName, content: [{ type: "text", text }], details, isError: false });
  }
  if (finished) {
    write({ role: "assistant", content: [{ type: "text", text: "Done." }], ...model, stopReason: "stop" });
    const data = { version: 1, policy: "stall", action: "leave", reason: "done", outcome: "finished" };
    const parentId = entries.toString(16).padStart(8, "0");
    fs.writeSync(
      fd,
      `${JSON.stringify({ type: "custom", customType: "stamina:decision", data, id: "end", parentId })}\n`,
    );
  }
  fs.closeSync(fd);
  return file;
}

/** The quickest plain way that also works above the longest string: large reads, split on the newline byte. */
async function parseEveryLine(file: string): Promise<void> {
  let rest = Buffer.alloc(0);
  for await (const chunk of fs.createReadStream(file, { highWaterMark: 1 << 20 })) {
    const bytes = Buffer.concat([rest, chunk]);
    let start = 0;
    for (let end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1)
      JSON.parse(bytes.toString("utf8", start, end));
    rest = bytes.subarray(start);
  }
}

async function quickest(work: () => unknown, rounds = 3): Promise<number> {
  let best = Infinity;
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await work();
    best = Math.min(best, performance.now() - start);
  }
  return best;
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
