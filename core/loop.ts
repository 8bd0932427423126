// The door to the whole loop, and to the parts of it that a harness with its own loop shares.
export { abortable } from "./keeper/loop/abortable.ts";
export { type ActiveRun, type ActiveRunPorts, beginRun, failedWith } from "./keeper/loop/active-run.ts";
export { claimSession, latestReport, whenFreed } from "./keeper/loop/claim.ts";
export { failedCompletion } from "./keeper/loop/host.ts";
export {
  appendGiven,
  hasAnswered,
  noteInterruptedCalls,
  noteResumption,
  recordResumption,
  type SessionView,
} from "./keeper/loop/intake.ts";
