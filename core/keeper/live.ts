import type { Entry } from "../../ports/transcript.ts";
import type { CompactionCause, Evidence, StopEvent } from "../policies/policy.ts";
import type { HttpResponse } from "./happenings.ts";

/** All that the keeper holds outside the session. None of it may, or needs to, outlast the process. */
export interface LiveState {
  isEnabled: boolean;
  closed: AbortSignal;
  /** These two are never taken from a session, which may have come with a repository. */
  check?: StopEvent["check"];
  standingAnswer?: string;
  /** A request has been begun, after this reply. */
  turn?: { after: Entry | undefined };
  /** The latest request tries out a change to history, and the keeper has yet to hear how it went. */
  isTrialSent?: boolean;
  /** The user has chosen a model, and that is not yet on record. */
  hasChosenModel?: boolean;
  response?: HttpResponse;
  compactedBy?: CompactionCause;
  /** What `prepareStop` found out about this reply. */
  gathered?: { about: Entry | undefined; evidence: Partial<Evidence> };
}
