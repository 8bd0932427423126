import {
  nameOf,
  newJournal,
  NO_USAGE,
  oneLine,
  type Orders,
  ORDERS_VARIABLE,
  type Settings,
  usageBeyond,
} from "../../../core/index.ts";
import { readActiveBranch } from "../../../core/recovery.ts";
import { newChronicle } from "../../../core/report.ts";
import type { Reviewer, WorkOrders } from "../../../core/work.ts";
import type { Clock } from "../../../ports/clock.ts";
import type { FileSystem } from "../../../ports/file-system.ts";
import type { HostProfile } from "../../../ports/host-profile.ts";
import type { LlmHost, ModelChoice } from "../../../ports/llm-host.ts";
import type { ProcessRunner } from "../../../ports/process-runner.ts";
import type { SessionArchive } from "../../../ports/session-archive.ts";
import type { Entry, Usage } from "../../../ports/transcript.ts";

const TOOLS = "read,grep,find,ls";
/** The reviewer's spending is booked this often, so that a kill loses little of it. */
const LOOK_EVERY_MS = 1000;
/** The least that a part of the budget may be set to. */
const LEAST = 0.000_001;

/** The run's options that the reviewer must not get, each with the number of values that follow it. */
const RUNS_OWN: Record<string, number> = {
  "--mode": 1,
  "--name": 1,
  "-n": 1,
  "--provider": 1,
  "--model": 1,
  "--models": 1,
  "--thinking": 1,
  "--tools": 1,
  "-t": 1,
  "--exclude-tools": 1,
  "-xt": 1,
  "--no-tools": 0,
  "-nt": 0,
  "--no-builtin-tools": 0,
  "-nbt": 0,
};

type ReviewOrders = NonNullable<WorkOrders["review"]>;

export interface ReviewerPorts {
  cwd: string;
  host: LlmHost;
  settings: () => Settings;
  clock: Clock;
  files: FileSystem;
  processes: ProcessRunner;
  archive: SessionArchive;
  profile: HostProfile;
}

/**
 * A second `pi -p`, which this process supervises as `pi-stamina run` would: so it waits out a limit, keeps to what is
 * left of the budget, and ends when we do. Its session goes in `folder`, where no command looks for a run.
 */
export function piReviewer(review: ReviewOrders, folder: string, ports: ReviewerPorts): Reviewer {
  const { cwd, host, clock, processes } = ports;

  return async ({ prompt, budget, onSpent }, signal) => {
    const session = `${folder}/review-${crypto.randomUUID()}.jsonl`;
    const args = [...reviewerOptions(review, host.model()), "--tools", TOOLS, "--session", session, "-p"];
    const env = { [ORDERS_VARIABLE]: JSON.stringify(ordersFor(budget, ports)) };
    const exited = new AbortController();
    const running = processes.run({ program: review.program, args, cwd, env, input: prompt, signal });
    void running.then(() => exited.abort());

    let booked: Usage = NO_USAGE;
    let toldOfWait: number | undefined;
    for (;;) {
      await clock.sleepUntil(clock.now() + LOOK_EVERY_MS, exited.signal);
      const isOver = exited.signal.aborted;
      const { journal, answers } = await readReview(session, ports);
      const unbooked = usageBeyond(journal.tallies.launch, booked);
      if (Object.values(unbooked).some((amount) => amount > 0)) onSpent(unbooked);
      booked = journal.tallies.launch;
      if (journal.wait && journal.wait.until !== toldOfWait)
        host.notify({ level: "info", text: `In the review: ${journal.wait.reason}.` });
      toldOfWait = journal.wait?.until;
      if (!isOver) continue;

      const { ending } = journal;
      if (ending?.outcome === "finished" || ending?.outcome === "asking") return { answers };
      const { exit, stderr } = await running;
      const lastWords = exit.kind === "not-started" ? exit.reason : oneLine(stderr.trim().split("\n").at(-1) ?? "");
      const failure = `the reviewer did not finish (${ending?.reason ?? (lastWords || "it ended with no outcome")})`;
      return { answers, failure, isOverBudget: ending?.outcome === "over-budget" };
    }
  };
}

/** The run's options for Pi, with the reviewer's model in place of the run's, and nothing about tools or output. */
export function reviewerOptions({ options, model }: ReviewOrders, runsModel: ModelChoice): string[] {
  // Pi gives `--api-key` to whichever provider is chosen, and the run's key must not go to another.
  const isSameProvider = model === undefined || model.startsWith(`${runsModel.provider}/`);
  const dropped = new Map(Object.entries({ ...RUNS_OWN, ...(!isSameProvider && { "--api-key": 1 }) }));
  const kept: string[] = [];
  const rest = [...options];
  for (let option = rest.shift(); option !== undefined; option = rest.shift()) {
    const values = dropped.get(option);
    if (values === undefined) kept.push(option);
    else rest.splice(0, values);
  }
  const thinking = model === undefined && runsModel.thinking ? ["--thinking", runsModel.thinking] : [];
  return [...kept, "--model", model ?? nameOf(runsModel), ...thinking];
}

function ordersFor({ maxCost, maxHours }: Settings["budget"], { clock, settings }: ReviewerPorts): Orders {
  return {
    supervisorPid: process.pid,
    runStartedAt: clock.now(),
    number: 0,
    isRestart: false,
    firstPrompt: 0,
    lastPrompt: 0,
    settings: {
      budget: {
        maxCost: maxCost && Math.max(LEAST, maxCost),
        maxHours: maxHours && Math.max(LEAST, maxHours),
        maxTurns: null,
      },
      // A fallback may be the very model whose work is to be judged.
      waits: { ...settings().waits, fallbackModels: [] },
      watchdog: { closingQuestion: false },
      notify: { command: null },
    },
  };
}

/** Pi makes the file only once there is something to save. */
async function readReview(path: string, { files, archive, profile }: ReviewerPorts) {
  if (!(await files.info(path))) return { journal: newJournal(), answers: [] };
  const { reader } = await readActiveBranch(archive, path, () => {
    const chronicle = newChronicle(profile);
    const answers: string[] = [];
    function add(entry: Entry, index: number): void {
      chronicle.add(entry, index);
      if (entry.kind === "reply" && entry.stop === "stop" && entry.calls.length === 0) answers.push(entry.text);
    }
    return { ...chronicle, mayNeedAnyText: true, answers, add };
  });
  return reader;
}
