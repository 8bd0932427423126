import { activityRecord } from "../journal/course.ts";
import type { Situation } from "../policies/policy.ts";
import { timeoutSeconds } from "../settings/limits.ts";
import type { OpinionPorts } from "../side-requests/opinion.ts";
import { onFirstUse } from "../support/on-first-use.ts";
import { oneLine } from "../text/quoting.ts";
import type { Checker } from "./checker.ts";
import type { Oversight, WorkEvidence } from "./evidence.ts";

const questions = onFirstUse(() => import("./questions.ts"));

type GatePorts = OpinionPorts & { checker: Checker; oversight?: Oversight };
type WorkFinder<Found> = (ports: GatePorts, situation: Situation, scope: { signal: AbortSignal }) => Promise<Found>;

/** How the gates' evidence is found. */
export const WORK_FINDERS: { [Topic in keyof WorkEvidence]: WorkFinder<WorkEvidence[Topic]> } = {
  check(ports, situation, { signal }) {
    const command = checkOf(situation) ?? "";
    const timeout = timeoutSeconds(situation.settings.watchdog.bashTimeoutSeconds, situation.audience);
    const activity = { status: "running the check", doing: `the check: ${oneLine(command, 120)}` };
    return shownAs(activity, ports, () => ports.checker.run(command, timeout, signal));
  },

  work: async ({ oversight }, situation) => (await oversight?.findings(checkOf(situation))) ?? null,

  doubt: async (ports, situation, { signal }) => (await questions()).askAboutDoubts(situation, ports, signal),

  async review(ports, situation, { signal }) {
    const { oversight } = ports;
    if (!oversight) return { kind: "failed", reason: "this host has no reviewer" };
    const brief = (await questions()).reviewBrief(situation, ports);
    return shownAs({ status: "reviewing", doing: "the review" }, ports, () => oversight.review(brief, signal));
  },
};

function checkOf({ event }: Situation): string | undefined {
  return event.type === "stop" ? event.check?.command : undefined;
}

/** Shows what is going on, in the host's status line and to other processes that read the session. */
async function shownAs<Result>(
  { status, doing }: { status: string; doing: string },
  { host, session }: GatePorts,
  work: () => Promise<Result>,
): Promise<Result> {
  const { type, data } = activityRecord(doing);
  session.record(type, data);
  host.status?.("stamina", status);
  try {
    return await work();
  } finally {
    host.status?.("stamina", undefined);
  }
}
