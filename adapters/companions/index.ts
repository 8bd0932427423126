import { onFirstUse } from "../../core/index.ts";
import type { Companion } from "../../ports/companion.ts";
import { AGENT_NOTICE, JOB_NOTICE, RUN_NOTICE } from "./names.ts";

/** The Pi extensions whose work is followed. To follow another, write its rules and name it here. */
export const knownCompanions: readonly Companion[] = [
  {
    name: "@tintinweb/pi-subagents",
    tools: ["Agent", "get_subagent_result", "steer_subagent"],
    wakes: [AGENT_NOTICE],
    load: onFirstUse(async () => (await import("./agents.ts")).agents),
  },
  {
    name: "@tintinweb/pi-subagents workflows",
    tools: ["SubagentWorkflow"],
    wakes: [AGENT_NOTICE],
    load: onFirstUse(async () => (await import("./workflows.ts")).workflows),
  },
  {
    name: "@woksin/pi-jobs",
    tools: ["job_start", "job_watch", "job_kill", "job_output", "job_list"],
    wakes: [JOB_NOTICE],
    load: onFirstUse(async () => (await import("./jobs.ts")).jobs),
  },
  {
    name: "pi-subagents",
    tools: ["subagent"],
    wakes: [RUN_NOTICE],
    load: onFirstUse(async () => (await import("./detached-agents.ts")).detachedAgents),
  },
  {
    name: "@aliou/pi-processes",
    tools: ["process"],
    wakes: [],
    load: onFirstUse(async () => (await import("./processes.ts")).processes),
  },
];
