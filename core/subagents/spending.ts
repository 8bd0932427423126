import type { Audience } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Usage } from "../../ports/transcript.ts";
import { isSpent } from "../journal/budget.ts";
import type { ReadJournal } from "../journal/reader.ts";
import { SPENT } from "../journal/records.ts";
import { NO_USAGE, usageBeyond } from "../journal/tally.ts";
import type { Settings } from "../settings/schema.ts";

/** The session whose budget a subagent spends. */
export interface PayingSession {
  session: SessionStore;
  journal: ReadJournal;
  settings: Settings;
  audience: Audience;
  now: number;
}

/** Takes all that a subagent has spent so far, and says whether it may go on. */
export type ChargeParent = (total: Usage, parent: PayingSession) => "go-on" | "stop";

/**
 * A subagent spends its parent's budget, and stops when that is gone. Each charge records in the parent's session what
 * is new since the one before. `alreadyPaid` is what the subagent's session had spent before this parent started it.
 */
export function subagentAccount(alreadyPaid: Usage = NO_USAGE): ChargeParent {
  let paid = { ...alreadyPaid };
  return (total, { session, journal, settings, audience, now }) => {
    const due = usageBeyond(total, paid);
    if (Object.values(due).some((amount) => amount > 0)) session.record(SPENT, { version: 1, ...due });
    paid = { ...total };
    return isSpent(journal(), settings, audience, now) ? "stop" : "go-on";
  };
}
