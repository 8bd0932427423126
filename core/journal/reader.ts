import type { HostProfile } from "../../ports/host-profile.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import { followBranch } from "../session/follow.ts";
import type { Settings } from "../settings/schema.ts";
import { fold } from "./fold.ts";
import { type Journal, newJournal } from "./journal.ts";
import { awayIn, FALLBACK } from "./failure-records.ts";

/** The journal of the session's active branch as it is now. It is good until the session next grows. */
export type ReadJournal = () => Journal;

export interface JournalPorts {
  session: SessionStore;
  profile: HostProfile;
  settings: () => Settings;
}

/** Reads each entry once, and starts again only when the user moves to another branch. */
export function followJournal({ session, profile, settings }: JournalPorts): ReadJournal {
  const follow = followBranch(session, newJournal, (journal, entry, previous) =>
    fold(journal, entry, previous, profile),
  );
  let known: Journal | undefined;

  return () => {
    const journal = follow();
    // The selected model stays as it is when the user moves to another branch, so the model to return to must stay too.
    if (journal !== known && settings().waits.fallbackModels.length > 0) {
      const latest = session.entries().findLast((entry) => entry.kind === "record" && entry.type === FALLBACK);
      journal.away = latest && awayIn(latest);
    }
    return (known = journal);
  };
}
