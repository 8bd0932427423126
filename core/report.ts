// The door to the report on a saved session.
export { newChronicle } from "./report/chronicle.ts";
export { reportMarkdown } from "./report/markdown.ts";
export {
  addressOf,
  commandOn,
  type NextStep,
  nextStep,
  optionsOf,
  reportCommand,
  type SessionAddress,
} from "./report/next.ts";
export { sendReport } from "./report/notify.ts";
export {
  activityInWords,
  changesInWords,
  hasUnsentPrompts,
  objectionBesideQuestion,
  OUTCOME_WORDS,
} from "./report/phrases.ts";
export { followProgress, type Progress, RUN_START } from "./report/progress.ts";
export { readChronicle, reportFrom, type SavedReport } from "./report/saved.ts";
