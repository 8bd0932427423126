// The core's front door: what every session needs. Pi loads all of this at each launch, so what few runs need
// stands behind one of the doors beside this one.
export { isOurs } from "./compaction/recall/history.ts";

export {
  DOCTOR_COMMAND,
  DOCTOR_TOKENS,
  DOCTOR_VARIABLE,
  type DoctorFinding,
  FINDING,
  FINDING_SCHEMA,
  SAMPLE_TOOL,
} from "./doctor/findings.ts";

export { deadlineOf, partsOfBudget, spendingOf } from "./journal/budget.ts";
export type { RunCourse } from "./journal/course.ts";
export { type Journal, newJournal } from "./journal/journal.ts";
export { type Launch, LAUNCH, Spending, spendingIn } from "./journal/launch.ts";
export { restrictionsFor } from "./journal/lessons.ts";
export { EXIT_CODES, isUnderWay, type RunStatus, type SupervisorsEnd } from "./journal/outcome.ts";
export type { ReadJournal } from "./journal/reader.ts";
export {
  decisionIn,
  GIVE_UP_CAUSES,
  type Outcome,
  QUEUED,
  type RecordedOutcome,
  resumedIn,
} from "./journal/records.ts";
export { type Report, reportOf } from "./journal/report.ts";
export { comparable, nestedResultsRecord, withoutTimes } from "./journal/results.ts";
export { addUsage, newTally, NO_USAGE, usageBeyond } from "./journal/tally.ts";

export type { Halt, Keeper } from "./keeper/contract.ts";
export { firstKeptIdOf } from "./keeper/room.ts";
export type { Stamina } from "./keeper/stamina.ts";
export { type StaminaToolResult, staminaTools } from "./keeper/tools.ts";

export type { Decision } from "./policies/decision.ts";
export type { Policy } from "./policies/policy.ts";
export { INTERRUPTED } from "./policies/user.ts";

export { endsInRepetition } from "./reading/babble.ts";

export { liveHolder, occupantOf, type SupervisorsView } from "./recovery/holder.ts";
export type { RecoveryRequest } from "./recovery/index.ts";
export type { Machine } from "./recovery/ports.ts";

export { AUTOMATIC_INPUT, automaticNote, looksAutomatic, USER_INPUT } from "./session/authorship.ts";
export { activeAmong } from "./session/branches.ts";
export {
  contextOf,
  edited,
  type Message,
  restrictionsIn,
  shownOf,
  succeeded,
  trialIn,
  withPending,
} from "./session/context.ts";
export { nameOf } from "./session/model-names.ts";
export {
  ANSWER_TOOL,
  isOwnTool,
  LOST_WORK_NOTE,
  RECALL_TOOL,
  RETRY_NOTE,
  STATE_TOOL,
  WARNING_NOTE,
} from "./session/own-names.ts";
export { imagesOf, restrict, textOf } from "./session/restrict.ts";
export { NO_SIGNATURE, type Restrictions, restrictsAnything } from "./session/restrictions.ts";

export { readSettingsFile, validKeys } from "./settings/file.ts";
export { timeoutSeconds } from "./settings/limits.ts";
export { defaultSettings, type PartialSettings, SECTIONS, type Settings, STRATEGIES } from "./settings/schema.ts";
export type { InheritedSettings, SettingsStore } from "./settings/store.ts";

export { filteredText, textsOf } from "./side-requests/sent.ts";
export { type Filtered, redactorFor, shareWithheld, withheldWords } from "./side-requests/withheld.ts";

export { type ChargeParent, type PayingSession, subagentAccount } from "./subagents/spending.ts";

export {
  LaunchStatus,
  messageFile,
  messagesAmong,
  STATUS_FILE,
  statusLine,
  STOP_FILE,
  STOP_NOW_FILE,
  STOPPED_BY_COMMAND,
} from "./supervisor/channel.ts";
export { runClaim, supervisorOf } from "./supervisor/claims.ts";
export {
  COMMAND_MARK,
  ENDING_SIGNALS,
  HOLD_COMMAND,
  type Orders,
  ORDERS_VARIABLE,
  WANTS_MARK,
} from "./supervisor/orders.ts";

export { checked, CommandLine } from "./support/checked.ts";
export { type ReportFailure, reportOnce } from "./support/failures.ts";
export { onFirstUse } from "./support/on-first-use.ts";
export { expandHome } from "./support/paths.ts";
export { isObject, messageOf } from "./support/unknown.ts";

export { keepEnds, oneLine, shellWord } from "./text/quoting.ts";
export { count, dollars, duration, localTime } from "./text/wording.ts";
