import { constants } from "node:os";
import { text as readAll } from "node:stream/consumers";
import { parseArgs } from "node:util";
import {
  afterKill,
  hasCrashed,
  mayHaveCrashed,
  NO_PROGRESS,
  progressOf,
  type Restarts,
} from "../../core/recovery/restarts.ts";
import { messageOf } from "../../core/unknown.ts";
import type { Exit } from "../../ports/process-runner.ts";
import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import { type CommandPorts, UsageError, warn, wholeNumber } from "./console.ts";
import { parsePiArguments } from "./pi-arguments.ts";
import { type Pin, pinSession } from "./pin.ts";

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface Job {
  program: string;
  options: string[];
  pin: Pin;
  archive: SessionArchive;
  input: string;
  files: string[];
  messages: string[];
  maxRestarts: number;
}

/** `pi-stamina run`: runs `pi -p`, and starts it again on the same session when it is killed. */
export async function run(args: string[], ports: CommandPorts): Promise<number> {
  const job = await prepare(args, ports);
  const stopping = new AbortController();
  const stop = (signal: string): void => stopping.abort(signal);
  for (const signal of FORWARDED) process.on(signal, stop);
  try {
    return await supervise(job, ports, stopping.signal);
  } finally {
    for (const signal of FORWARDED) process.off(signal, stop);
  }
}

async function prepare(args: string[], ports: CommandPorts): Promise<Job> {
  const options = {
    "max-restarts": { type: "string", default: "100" },
    pi: { type: "string", default: "pi" },
  } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const maxRestarts = wholeNumber("--max-restarts", values["max-restarts"], 0);
  const { session, files, messages, ...pi } = parsePiArguments(positionals);
  const sessionDir = session["--session-dir"];
  const archive = ports.archive(sessionDir);
  const pin = await pinSession(session, ports);
  // Kept, because a launch that is killed before it saves anything needs it again.
  const input = process.stdin.isTTY ? "" : await readAll(process.stdin);
  if (![input, ...files, ...messages].some((text) => text.trim())) {
    throw new UsageError(
      'run needs a prompt, after -- or on standard input. To pick up a crashed session, use "/recover"',
    );
  }
  const always = ["-e", ports.packageRoot, ...(sessionDir ? ["--session-dir", sessionDir] : []), ...pi.options];
  return { program: values.pi, options: always, pin, archive, input, files, messages, maxRestarts };
}

async function supervise(job: Job, ports: CommandPorts, stop: AbortSignal): Promise<number> {
  const { program, archive, pin } = job;
  const startedAt = ports.clock.now();
  const original = { input: job.input, texts: [...job.files, ...job.messages] };
  let restarts: Restarts = { total: 0, fruitless: 0, steps: 0 };
  let launch = { session: pin.args, ...original };

  for (;;) {
    const args = [...job.options, ...launch.session, "-p", ...(launch.texts.length > 0 ? ["--", ...launch.texts] : [])];
    const env = { PI_STAMINA_SUPERVISED: "1" };
    const exit = await ports.processes.attach({ program, args, env, input: launch.input, stop });
    if (!mayHaveCrashed(exit)) return exitCodeOf(exit, program, stop);

    const saved = await pin.find();
    const progress = saved ? await progressOf(archive, saved.path, { startedAt, prompts: job.messages }) : NO_PROGRESS;
    if (!hasCrashed(exit, progress)) return exitCodeOf(exit, program, stop);

    const decision = afterKill(restarts, progress, job.maxRestarts);
    const recovery = saved && progress.started ? await prepareRecovery(saved, archive, ports, stop) : undefined;
    if (stop.aborted) return exitCodeOf({ kind: "cancelled" }, program, stop);
    const killed =
      exit.kind === "killed"
        ? `Pi was killed (${exit.signal})`
        : `Pi crashed (exit ${exitCodeOf(exit, program, stop)})`;
    if (!decision.restart) {
      const next = saved ? ` To go on, run /recover after: pi --session ${JSON.stringify(saved.path)}` : "";
      warn(
        `${killed}, and ${decision.reason}. Giving up.${recovery?.reportPath ? ` Report: ${recovery.reportPath}.` : ""}${next}`,
      );
      return 1;
    }

    restarts = decision.restarts;
    warn(`${killed}. Starting it again (restart ${restarts.total}).`);
    // Pi joins its input to the first message, so an empty one keeps the prompts that are still to come apart.
    const unsent = job.messages.slice(Math.max(1, progress.prompts));
    const resumed = recovery && { input: recovery.prompt, texts: unsent.length > 0 ? ["", ...unsent] : [] };
    launch = { session: saved ? ["--session", saved.path] : pin.args, ...(resumed ?? original) };
  }
}

/** Loaded only after a kill, so that it does not delay the first launch. */
async function prepareRecovery(
  saved: SavedSession,
  archive: SessionArchive,
  ports: CommandPorts,
  stop: AbortSignal,
): Promise<{ prompt: string; reportPath?: string }> {
  const { restartPrompt } = await import("../../core/recovery/saved/restart-prompt.ts");
  return restartPrompt(saved, { ...ports, archive }, { signal: stop, onUnsaved: (error) => warn(messageOf(error)) });
}

function exitCodeOf(exit: Exit, program: string, stop: AbortSignal): number {
  if (exit.kind === "exited") return exit.code;
  if (exit.kind === "not-started") {
    throw new Error(exit.missing ? `${program} was not found. Install Pi, or name it with --pi` : exit.reason);
  }
  const signal = (exit.kind === "killed" ? exit.signal : stop.reason) as NodeJS.Signals;
  return 128 + constants.signals[signal];
}
