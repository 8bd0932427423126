// The door to what a session's commands say of its state.
export {
  describeBudget,
  describeCompaction,
  describeDecisions,
  describeLessons,
  describeWaits,
  describeWatchdog,
  effectiveThreshold,
} from "./keeper/status.ts";
