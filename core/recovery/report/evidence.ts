import type { Thread, Trace } from "../../../ports/companion.ts";
import type { SavedSession } from "../../../ports/session-archive.ts";
import { messageOf } from "../../support/unknown.ts";
import { type Findings, threadsIn } from "../analysis/findings.ts";
import type { Machine } from "../ports.ts";
import { type Probe, probeRepositories } from "./git.ts";

/** Everything that a report tells. */
export interface RecoveryEvidence {
  source: SavedSession;
  findings: Findings;
  traces: ReadonlyMap<Thread, Trace[]>;
  probe: Probe;
}

/** Bounds the looks at the disk. Threads beyond it are reported from the session alone. */
const THREADS_TRACED = 200;
const CHARS_SEARCHED = 20_000;
const MENTIONED_PATH = /(?<=^|[\s"'`(=])(?:~|[A-Za-z]:)?\/(?!\/)[^\s"'`<>|;,()]+/g;

/** Adds what the machine shows now to what the session recorded. Changes nothing. */
export async function gatherEvidence(
  source: SavedSession,
  findings: Findings,
  machine: Machine,
  signal?: AbortSignal,
): Promise<RecoveryEvidence> {
  if (machine.places.offLimits) return { source, findings, traces: new Map(), probe: { repositories: [] } };
  const unacted = findings.unactedResults.map(({ thread }) => thread);
  const threads = [...unacted, ...threadsIn(findings, "loose", "failed")].slice(-THREADS_TRACED);
  const traces = new Map<Thread, Trace[]>();
  for (const thread of threads) {
    signal?.throwIfAborted();
    const unreadable = (error: unknown): Trace[] => [{ note: `Its files cannot be read: ${messageOf(error)}` }];
    traces.set(thread, await findings.rulesOf(thread).traces(thread, machine).catch(unreadable));
  }

  const commands = findings.interruptedCalls.map(({ args }) => (typeof args.command === "string" ? args.command : ""));
  const texts = [
    ...threads.map(({ prompt, spawnPrompt = "" }) => `${prompt}\n${spawnPrompt}`),
    ...commands,
    findings.lastRequest,
  ];
  const paths = [
    source.cwd,
    ...[...traces.values()].flat().map(({ folder }) => folder),
    ...threads.map(({ cwd }) => cwd),
    ...texts.flatMap((text) => pathsIn(text, machine.places.home)),
  ];
  const probe = await probeRepositories(
    paths.flatMap((path) => path || []),
    machine,
    { signal, isAgents: (path) => threads.some((thread) => findings.rulesOf(thread).madeWorktree?.(path)) },
  );
  return { source, findings, traces, probe };
}

function pathsIn(text: string, home: string): string[] {
  const found = text.slice(0, CHARS_SEARCHED).match(MENTIONED_PATH) ?? [];
  return found.map((path) => path.replace(/^~/, () => home).replace(/[.:!?]$/, ""));
}
