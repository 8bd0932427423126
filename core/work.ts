// The door to a run's changes: tracking, undoing and reviewing them.
export type { Oversight, WorkReport } from "./work/evidence.ts";
export { BRIEFING_NOTE, briefingOf, type WorkOrders } from "./work/orders.ts";
export { createOversight, readCheckOutput } from "./work/oversight.ts";
export { recordIn, type TaskChanges, type WorkRecord } from "./work/record.ts";
export type { Reviewer } from "./work/review.ts";
export { LIST_CONFIG_KEYS, optionsWithoutFilters, SAFE_GIT_ENV, SAFE_GIT_OPTIONS } from "./work/safe-git.ts";
export { differencesOf, patchOf, stepsOf, whyNotKept } from "./work/task-changes.ts";
export { recordRunStart, carryOver, changesNow, recordRunEnd, type TrackedTask, workNow } from "./work/tracking.ts";
export { planUndo, type UndoPlan } from "./work/undo-plan.ts";
