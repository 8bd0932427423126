// The door to what starts a host, keeps it open and starts it again.
export { exitedOnPurpose } from "./supervisor/aftermath.ts";
export { holdForOwnWork, type HoldPorts, judgeAgain } from "./supervisor/hold.ts";
export { hasPassed, isCommand, type LaunchPlan, type Prompt, promptsLeft } from "./supervisor/job.ts";
export { reasonForSignal } from "./supervisor/restarts.ts";
export { promptsToResume } from "./supervisor/resumption.ts";
export { type RunEnd, supervise, type Supervised } from "./supervisor/supervise.ts";
