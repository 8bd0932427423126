// The types of the notes with which companions wake the model.
export const AGENT_NOTICE = "subagent-notification";
export const RUN_NOTICE = "subagent-notify";
export const JOB_NOTICE = "pi-jobs";
