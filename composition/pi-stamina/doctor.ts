import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { memorySession } from "../../adapters/fake/session.ts";
import { findPredecessors } from "../../adapters/legacy/predecessors.ts";
import type { Attached } from "../../adapters/pi/attached.ts";
import { type DoctorSetting, obeyDoctor } from "../../adapters/pi/doctor/index.ts";
import type { Examinee } from "../../core/doctor/examinee.ts";
import type { DoctorFinding } from "../../core/doctor/findings.ts";
import { askOpinion, closingQuestion, verdictQuestion } from "../../core/keeper/opinions.ts";
import { classifyProviderError, type ProviderFault } from "../../core/reading/errors/index.ts";
import type { PartialSettings } from "../../core/settings/schema.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import { ids, staminaContainer } from "../container.ts";

const OPINION_MS = 60_000;

/** The doctor's session is no run of the user's, so it has no budget and tells no notifier. */
export const DOCTOR_SETTINGS: PartialSettings = {
  watchdog: { closingQuestion: false },
  budget: { maxCost: null, maxHours: null, maxTurns: null },
  notify: { command: null },
};

/** Adds what `pi-stamina doctor` needs to the Pi that it has started. */
export function registerDoctor(
  pi: ExtensionAPI,
  commands: ReadonlyMap<string, string>,
  setting: Pick<DoctorSetting, "current" | "hasCostBudget">,
): void {
  obeyDoctor(pi, { ...setting, opinionsIn, predecessors: () => predecessorsFinding(pi, commands) });
}

function predecessorsFinding(pi: ExtensionAPI, commands: ReadonlyMap<string, string>): DoctorFinding {
  const check = "predecessors";
  const { advice, removals } = findPredecessors(pi, commands) ?? {};
  if (!advice) return { check, status: "ok", text: "No extension that pi-stamina replaces is installed" };
  if (!removals?.size) return { check, status: "note", text: advice };
  const text = `Still installed: ${[...removals.keys()].join(", ")}`;
  return { check, status: "failed", text, fix: [...removals.values()].join("; ") };
}

/** Each ending is put in a small session of its own, and judged as a run's would be where its last request is not known. */
function opinionsIn({ host: pisHost }: Attached): Examinee["opinionOn"] {
  return async ({ question, user, reply }) => {
    let fault: ProviderFault | undefined;
    const host: LlmHost = {
      model: () => pisHost.model(),
      notify() {},
      async complete(request, signal) {
        const answer = await pisHost.complete(request, signal);
        if (!answer.ok)
          fault = classifyProviderError({ ...answer, error: undefined, message: answer.error, now: Date.now() });
        return answer;
      },
    };
    const session = memorySession();
    session.append({ kind: "user", text: user }, { kind: "reply", text: reply, calls: [], stop: "stop" });
    const container = staminaContainer({ session, host });
    const ports = {
      session,
      host,
      clock: container.get(ids.clock),
      settings: container.get(ids.settings),
      profile: container.get(ids.profile),
      journal: container.get(ids.journal),
      report: container.get(ids.report),
      compactor: container.get(ids.compactor),
    };
    const asked = question === "verdict" ? verdictQuestion(reply) : closingQuestion(reply);
    return { word: await askOpinion(question, asked, ports, AbortSignal.timeout(OPINION_MS)), fault };
  };
}
