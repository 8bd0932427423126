import type { HostProfile } from "../../ports/host-profile.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Entry } from "../../ports/transcript.ts";
import type { Settings } from "../settings/schema.ts";
import { fold } from "./fold.ts";
import { type Journal, newJournal } from "./journal.ts";
import { awayIn, FALLBACK } from "./records.ts";

/** The journal of the session's active branch as it is now. It is good until the session next grows. */
export type ReadJournal = () => Journal;

export interface JournalPorts {
  session: SessionStore;
  profile: HostProfile;
  settings: () => Settings;
}

/** Reads each entry once, and starts again only when the user moves to another branch. */
export function followJournal({ session, profile, settings }: JournalPorts): ReadJournal {
  let journal = newJournal();
  let read = 0;
  let lastRead: Entry | undefined;

  return () => {
    const branch = session.branch();
    const isAnotherBranch = read === 0 || branch[read - 1] !== lastRead;
    if (isAnotherBranch) [journal, read] = [newJournal(), 0];
    for (let entry = branch[read]; entry; entry = branch[++read]) fold(journal, entry, branch[read - 1], profile);
    lastRead = branch[read - 1];

    // The selected model stays as it is when the user moves to another branch, and so must the way home.
    if (isAnotherBranch && settings().waits.fallbackModels.length > 0) {
      const latest = session.entries().findLast((entry) => entry.kind === "record" && entry.type === FALLBACK);
      journal.away = latest && awayIn(latest);
    }
    return journal;
  };
}
