/* The names under which our tools and messages appear in a session. All are released, so none may change. */

export const ANSWER_TOOL = "watchdog_answer";
export const STATE_TOOL = "compaction_continue_state";
export const RECALL_TOOL = "stamina_recall";

/** Types of the notes that we put before the model. */
export const NUDGE = "compaction-continue:watchdog-nudge";
export const RETRY_NOTE = "stamina:retry";
export const WARNING_NOTE = "stamina:warning";
export const CHECK_NOTE = "stamina:check";
export const STANDING_ANSWER_NOTE = "stamina:standing-answer";
/** The notes with which we send the model back to work after it has stopped. */
export const CONTINUING_NOTES = [NUDGE, RETRY_NOTE, CHECK_NOTE, STANDING_ANSWER_NOTE];
/** A recovery prompt that goes before a message of the user's. */
export const LOST_WORK_NOTE = "stamina:lost-work";
/** Carries the user's words past a summary that the host wrote. */
export const CARRIED_NOTE = "stamina:carried";

/** The record that stands before our edits and names their targets, so that recall may look behind them. */
export const CLIPPED = "stamina:clipped";
/** A record for a summary that keeps nothing to point at, where the summary is appended only later. */
export const CUT = "stamina:cut";
/** The rule of the decision that a server drops part of each request without an error. */
export const TRUNCATED = "truncated";
/** The rule of the decision that gives a question the answer which the user wrote beforehand. */
export const STANDING_ANSWER = "standing-answer";

/** Opens the prompt that the user asks for with `/recover` or `pi-stamina resume`. */
export const RECOVERY_MARK = "[pi-stamina recovery prompt]";
/** Opens the prompt of a supervisor, which cannot write a receipt. It covers everything before it. */
export const RESTART_MARK = "[pi-stamina restart]";

export function isOwnTool(tool: string): boolean {
  return tool === ANSWER_TOOL || tool === STATE_TOOL || tool === RECALL_TOOL;
}
