import type { Holder } from "../../ports/host-profile.ts";
import type { SavedSession, SessionArchive } from "../../ports/session-archive.ts";
import type { RunCourse } from "../journal/course.ts";
import type { SupervisorsEnd } from "../journal/outcome.ts";
import type { Machine } from "./ports.ts";

type HolderPorts = Pick<Machine, "profile" | "processes">;

/** What only the command that supervises runs knows of a session's run. */
export interface SupervisorsView {
  /** A supervisor of the session is alive, so the run goes on even if its host has just died. */
  isSupervised?: boolean;
  supervisorsEnd?: SupervisorsEnd;
  /** The supervisor has died with prompts still to send. */
  wasAbandoned?: boolean;
}

/** The live process that works on a saved session, if there is one. */
export interface Occupant {
  /** Its id, unless the session is a subagent's, which runs inside its parent's process. */
  openIn?: number;
  /** The index of the first entry that it wrote, or Infinity. */
  boundaryIn: (course: RunCourse) => number;
}

/** Another process that has this session open now. What it has started is live, however the file ends. */
export function liveHolder(sessionId: string, { profile, processes }: HolderPorts): Holder | undefined {
  const holder = profile.holders?.holderOf(sessionId);
  return holder && processes.isAlive(holder.pid, holder.since) ? holder : undefined;
}

/** Ask before the session is read, so that a run which ends meanwhile is not taken for one that crashed. */
export async function occupantOf(
  { id, spawnedBy }: Pick<SavedSession, "id" | "spawnedBy">,
  ports: HolderPorts & { archive: SessionArchive },
): Promise<Occupant> {
  const holder = liveHolder(id, ports);
  if (holder) return { openIn: holder.pid, boundaryIn: () => holder.boundary };
  // The parent's file may have been deleted.
  const parent = spawnedBy && (await ports.archive.describe(spawnedBy).catch(() => undefined));
  const since = (parent ? liveHolder(parent.id, ports)?.since : undefined) ?? Infinity;
  return {
    boundaryIn({ movedBy, turn, awaitsOutcome }) {
      // A subagent that runs without us records no outcome, and has ended once it has answered.
      const hasAnswered = turn === "answered" && !awaitsOutcome;
      return movedBy && since <= movedBy.at && !hasAnswered ? 0 : Infinity;
    },
  };
}
