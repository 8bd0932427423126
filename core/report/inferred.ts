import type { HostProfile } from "../../ports/host-profile.ts";
import type { Report } from "../journal/report.ts";
import { readStop } from "../keeper/reading.ts";
import { ANSWER_TOOL } from "../session/own-names.ts";
import type { Chronicle } from "./chronicle.ts";

type Inferred = Pick<Report, "outcome" | "reason" | "question">;

/** How a branch with no outcome on record seems to end. Undefined when it ends in mid-turn. */
export async function inferOutcome(
  { journal, keepsRecords, awaitsOutcome }: Chronicle,
  isLive: boolean,
  profile: HostProfile,
): Promise<Inferred | undefined> {
  const { reply, followedBy } = journal.step;
  if (followedBy) return undefined;
  if (!reply) return awaitsOutcome ? undefined : { outcome: "finished", reason: "nothing has been asked" };
  if (reply.stop === "aborted" || (reply.stop === "error" && profile.wasAborted?.(reply)))
    return { outcome: "stopped", reason: "the run was aborted" };
  if (awaitsOutcome) return undefined;

  const { failure, ending } = await readStop(journal, reply.at);
  // A live process may yet try again, and a keeper that had given up would have said so.
  if (failure && (isLive || keepsRecords)) return undefined;
  if (failure) return { outcome: "gave-up", reason: `the request failed (${failure.fault.gist})` };
  if (reply.calls.some(({ tool, args }) => tool !== ANSWER_TOOL || args.done !== true)) return undefined;
  if (ending?.kind === "asks-user")
    return { outcome: "asking", reason: "the model is asking the user", question: ending.question };
  const seemsShort = ending?.kind === "stalled" || reply.stop === "length";
  return { outcome: "finished", reason: seemsShort ? "the model stopped, perhaps short" : "the model has finished" };
}
