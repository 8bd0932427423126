import type { SessionArchive } from "../../../ports/session-archive.ts";
import type { Entry, Reply } from "../../../ports/transcript.ts";
import { hasPlainResult, readActiveBranch } from "../../session/active-branch.ts";
import type { Rules } from "./judge.ts";
import { replayable } from "./stand-ins.ts";
import { newWalk, type ReplayedDecision } from "./walk.ts";

export interface Replay {
  /** Each decision that would have acted on the run or ended it, oldest first. */
  decisions: ReplayedDecision[];
  replies: number;
  malformedLines: number;
}

/** Runs the policies over a saved session's active branch. It asks no model, runs no command and writes nothing. */
export async function replaySession(archive: SessionArchive, path: string, rules: Rules): Promise<Replay> {
  const { reader, malformedLines } = await readActiveBranch(archive, path, () => queuedWalk(rules));
  return { ...(await reader.finish()), malformedLines };
}

/** An archive does not wait for its reader, so entries queue. The queue empties whenever the archive reads ahead. */
function queuedWalk(rules: Rules) {
  const walk = newWalk({ ...rules, policies: rules.policies.map(replayable) });
  const queue: (Entry | undefined)[] = [];
  let working: Promise<void> | undefined;
  let lastReply: Reply | undefined;
  let replies = 0;

  async function work(): Promise<void> {
    // Lets `add` store this promise first, and the archive queue the rest of what it has read.
    await Promise.resolve();
    while (queue.length > 0) {
      for (const entry of queue.splice(0)) for (const asking of walk.take(entry)) await asking;
    }
    working = undefined;
  }

  function add(entry: Entry | undefined): void {
    if (entry?.kind === "reply") [lastReply, replies] = [entry, replies + 1];
    queue.push(entry);
    if (working) return;
    working = work();
    // A failure stays in `working`, and `finish` rejects with it.
    working.catch(() => undefined);
  }

  return {
    add,
    readsResultsOf: (tool: string) => !hasPlainResult(tool, lastReply, rules.profile),
    mayNeedAnyText: true,
    async finish() {
      add(undefined);
      await working;
      return { decisions: walk.decisions, replies };
    },
  };
}
