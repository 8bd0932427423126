import type { HostProfile } from "../../ports/host-profile.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { ProcessRunner } from "../../ports/process-runner.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import { RECALL_TOOL } from "../session/own-names.ts";
import { onFirstUse } from "../support/on-first-use.ts";
import type { CheckResult, Oversight } from "./evidence.ts";

/** The id under which the recall tool gives the check's output. */
export const CHECK_OUTPUT_ID = "check";

const runner = onFirstUse(() => import("./run-check.ts"));

/** Runs the user's check, and holds what it printed. That text has met no redactor, so it is in no session record. */
export interface Checker {
  run(command: string, timeoutSeconds: number | undefined, signal: AbortSignal): Promise<CheckResult>;
  /** The output of the latest check that did not pass. Rejects, in words for the model, when there is none. */
  output(): Promise<string>;
}

export interface CheckerPorts {
  session: SessionStore;
  host: LlmHost;
  processes: ProcessRunner;
  profile: HostProfile;
  oversight?: Oversight;
}

export function createChecker(ports: CheckerPorts): Checker {
  const { session, host, profile, oversight } = ports;
  let lastOutput: string | undefined;

  return {
    async run(command, timeoutSeconds, signal) {
      const ran = await (await runner()).runCheck({ command, cwd: session.cwd, timeoutSeconds, signal }, ports);
      if (ran.result === "passed" || signal.aborted) return { ...ran, output: "" };
      lastOutput = ran.output;
      await oversight?.checkFailed(ran.output);
      if (host.hasTool?.(RECALL_TOOL)) return { ...ran, output: "", fetchedBy: "recall" };
      return profile.redactsResults ? { ...ran, output: "", fetchedBy: "running" } : ran;
    },

    async output() {
      const output = lastOutput ?? (await oversight?.checkOutput());
      if (output === undefined) throw new Error("No output of a check is at hand. Run the check's command yourself.");
      return output || "(The check printed nothing.)";
    },
  };
}
