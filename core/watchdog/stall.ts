import type { Entry, EntryOf } from "../../ports/transcript.ts";
import { type EndingReading, readEnding } from "../reading/endings/index.ts";
import { ANSWER_TOOL } from "./nudge.ts";
import { isRealWork } from "./streak.ts";

/** A reply longer than this is work in itself, such as the rest of an answer that was cut off. */
const LONGEST_REMARK = 400;
const MOST_SELF_CHECKS = 3;

export type Reading = { ending: Exclude<EndingReading["kind"], "stalled"> } | { ending: "stalled"; reason: string };

/** How the reply that ended a run leaves things, in the light of what came before it. */
export function readStop(reply: EntryOf<"reply">, branch: readonly Entry[]): Reading {
  if (isOnlySelfCheck(reply))
    return selfCheck([reply])
      ? { ending: "finished" }
      : stalled("the model kept saying that it was not done, and did no work");
  // A run that ends on any other call was ended by that tool, on purpose.
  if (reply.calls.length > 0) return { ending: "waiting" };
  if (reply.stop === "length") return stalled("the reply was cut off at the output limit");

  const lately = sinceLastWork(branch, reply);
  const claimedDone = selfCheck(lately);
  if (!reply.text.trim()) return claimedDone ? { ending: "finished" } : readSilence(reply, lately, claimedDone);

  const ending = readEnding(reply.text).kind;
  if (ending === "stalled") return stalled("the model announced a step and did not take it");
  if (ending !== "unclear") return { ending };
  if (reply.stop === "toolUse") return stalled("the model meant to call a tool and sent no call");
  if (claimedDone === false && reply.text.length <= LONGEST_REMARK) {
    return stalled("the model said that it was not done and did no work");
  }
  return { ending: claimedDone ? "finished" : "unclear" };
}

/** Whether the model's last few replies were all self-checks. It would never stop, and so never be judged. */
export function isStuckOnSelfCheck(branch: readonly Entry[]): boolean {
  const from = branch.findLastIndex(
    (entry) => entry.kind === "user" || entry.kind === "note" || (entry.kind === "reply" && !isOnlySelfCheck(entry)),
  );
  return branch.slice(from + 1).filter(({ kind }) => kind === "reply").length >= MOST_SELF_CHECKS;
}

function isOnlySelfCheck({ calls }: EntryOf<"reply">): boolean {
  return calls.length > 0 && calls.every(({ tool }) => tool === ANSWER_TOOL);
}

/** A model that is woken by a notification may have nothing to add: its earlier question or answer then stands. */
function readSilence(reply: EntryOf<"reply">, lately: readonly Entry[], claimedDone?: boolean): Reading {
  const earlier = lately.findLast((entry) => entry.kind === "reply" && entry.stop === "stop" && entry.text.trim());
  const ending = earlier?.kind === "reply" ? readEnding(earlier.text).kind : "stalled";
  if (ending === "asks-user" || (ending !== "stalled" && claimedDone === undefined)) return { ending };
  return stalled(reply.thinking?.trim() ? "the model thought and gave no reply" : "the reply was empty");
}

function sinceLastWork(branch: readonly Entry[], reply: Entry): readonly Entry[] {
  const from = branch.findLastIndex((entry) => entry.kind === "user" || isRealWork(entry));
  return branch.slice(from + 1, branch.lastIndexOf(reply));
}

/** The model's latest answer to "is the task done?". */
function selfCheck(entries: readonly Entry[]): boolean | undefined {
  const calls = entries.flatMap((entry) => (entry.kind === "reply" ? entry.calls : []));
  const done = calls.findLast((call) => call.tool === ANSWER_TOOL)?.args.done;
  return typeof done === "boolean" ? done : undefined;
}

function stalled(reason: string): Reading {
  return { ending: "stalled", reason };
}
