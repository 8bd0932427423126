import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { COMMAND_MARK, endsInRepetition, WANTS_MARK } from "../../../core/index.ts";
import type { ProcessRunner } from "../../../ports/process-runner.ts";
import { contentOf } from "../session/entries.ts";
import { beforeEverySpawn } from "../undocumented.ts";
import { type Supervision, tellSupervisor } from "./state.ts";

const MB = 1_000_000;
/** A command is ended at the first size if its output repeats exactly, and at the second whatever it prints. */
const MOST_REPEATED_BYTES = 100 * MB;
const MOST_BYTES = 2000 * MB;
/** Pi shows only the end of the output, so the repetition must be seen in every look over this many bytes. */
const REPEATS_FOR_BYTES = 10 * MB;
/** Pi's view is 2,000 lines or 50 KB, whichever is less, so 2,000 empty lines must be enough. */
const LEAST_REPEATED_CHARS = 1000;

/**
 * A shell command leads a process group of its own, so it outlives a Pi that is killed. This gives each one a mark in
 * its environment, and tells the supervisor the marks of those that are running, to end them by. A process id would
 * not do: it is known only once the command runs, which may be too late, and ids are reused. Call it once.
 */
export function markCommands(state: Supervision): void {
  const running = new Set<string>();

  beforeEverySpawn((child, { args = [], envPairs, detached }) => {
    if (!detached || !envPairs) return;
    const runs = (command: unknown): boolean => typeof command === "string" && args.at(-1)?.includes(command) === true;
    const calls = [...state.calls.values()].filter(({ input }) => runs(input.command));
    if (calls.length === 0 && !runs(state.orders.check) && !envPairs.includes(`${WANTS_MARK}=1`)) return;
    // Of `make` and `make test` in one batch, the script that runs the second holds the text of both.
    const [call] = calls
      .filter(({ mark }) => !mark)
      .sort((a, b) => String(b.input.command).length - String(a.input.command).length);

    // Each mark is a variable of its own, so a command of a nested run carries the outer command's mark too.
    const mark = COMMAND_MARK + crypto.randomUUID().replaceAll("-", "");
    envPairs.push(`${mark}=1`);
    if (call) call.mark = mark;
    running.add(mark);
    tellSupervisor(state, { marks: [...running] });
    child.once("exit", () => {
      if (call) call.hasExited = true;
      running.delete(mark);
      tellSupervisor(state, { marks: [...running] });
    });
  });
}

/** Keeps `state.calls` up to date for one session, and ends a command of it that floods its output. */
export function followCommands(pi: ExtensionAPI, state: Supervision, processes: ProcessRunner): void {
  const floods = new Map<string, { repeatsSince?: number; endedBecause?: string }>();

  pi.on("tool_call", ({ toolCallId, input }) => void state.calls.set(toolCallId, { input }));
  pi.on("tool_execution_end", ({ toolCallId }) => {
    state.calls.delete(toolCallId);
    floods.delete(toolCallId);
  });

  pi.on("tool_execution_update", async ({ toolCallId, partialResult }) => {
    const { content = [], details } = (partialResult ?? {}) as ShellProgress;
    const bytes = details?.truncation?.totalBytes ?? 0;
    const mark = state.calls.get(toolCallId)?.mark;
    const flood = floods.get(toolCallId) ?? {};
    if (!mark || flood.endedBecause || bytes < MOST_REPEATED_BYTES - REPEATS_FOR_BYTES) return;
    if (state.root?.()?.keeper.isEnabled() === false) return;

    const { text } = contentOf(content);
    const repeats = endsInRepetition(text, Math.max(LEAST_REPEATED_CHARS, Math.floor(text.length / 2)));
    flood.repeatsSince = repeats ? (flood.repeatsSince ?? bytes) : undefined;
    flood.endedBecause = whyEnd(bytes, bytes - (flood.repeatsSince ?? bytes));
    floods.set(toolCallId, flood);
    if (!flood.endedBecause) return;
    state.root?.()?.host.notify({ level: "warning", text: `Ended a command, as ${flood.endedBecause}.` });
    await processes.killMarked?.([mark]);
  });

  pi.on("tool_result", ({ toolCallId, content }) => {
    const why = floods.get(toolCallId)?.endedBecause;
    if (!why) return undefined;
    const text = `[pi-stamina] This command was ended, as ${why}. It may be asking for input that it cannot get, or be stuck in a loop. If so much output is intended, send it to a file.`;
    return { content: [...content, { type: "text" as const, text: `\n${text}` }], isError: true };
  });
}

/** What Pi's shell tools report as they run. */
interface ShellProgress {
  content?: Parameters<typeof contentOf>[0];
  details?: { truncation?: { totalBytes?: number } };
}

function whyEnd(bytes: number, repeatedBytes: number): string | undefined {
  const printed = `it had printed ${Math.floor(bytes / MB)} MB`;
  if (bytes >= MOST_REPEATED_BYTES && repeatedBytes >= REPEATS_FOR_BYTES)
    return `${printed} and its output repeats exactly`;
  return bytes >= MOST_BYTES ? printed : undefined;
}
