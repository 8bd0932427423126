import { automaticNote } from "../session/authorship.ts";
import { closingAnswer, readsAsQuestion } from "./closing.ts";
import { end, goOn, type Ruling } from "./decision.ts";
import { RETRY_NOTE } from "../session/own-names.ts";
import { longestWait } from "../settings/limits.ts";
import { oneLine, tagged } from "../text/quoting.ts";
import { duration, localTime } from "../text/wording.ts";
import { type Evidence, type Policy, type Situation, timesFired } from "./policy.ts";

const MOST_WAITS_WITHOUT_PROGRESS = 3;
const LIMITED = "subagent-limited";

/** With nobody at hand, a run is not finished while its own agents or jobs are at work, or a limit has cut them off. */
export const ownWorkPolicy: Policy = {
  name: "own-work",
  actsOnStep: false,
  decide(situation) {
    const { journal, event, settings, evidence } = situation;
    const { reply, openCalls } = journal.step;
    if (event.type !== "stop" || !event.isUnattended || reply?.stop !== "stop" || openCalls.size > 0) return undefined;
    // A model that has stalled is nudged now and not afterwards, and a question ends the run, if it really is one.
    if (event.ending?.kind === "stalled" && reply.text.trim()) return undefined;
    const closing = readsAsQuestion({ ...situation, event }) ? closingAnswer({ ...situation, event }) : "done";
    if (closing !== "done") return typeof closing === "string" ? undefined : closing;

    if (!evidence.openWork) return { ask: "openWork" };
    if (evidence.openWork.length > 0)
      return end("done", "the run's own agents or jobs are still at work", { outcome: "waiting" });

    if (!settings.waits.enabled) return undefined;
    if (evidence.limitedWork === undefined) return { ask: "limitedWork" };
    if (!evidence.limitedWork) return undefined;
    // The model may have done the subagent's work itself, and the check can show that.
    if (event.check && !evidence.check) return { ask: "check" };
    if (evidence.check && evidence.check.result !== "failed") return undefined;
    return waitOut(evidence.limitedWork, situation);
  },
};

function waitOut(
  { resetAt, names }: NonNullable<Evidence["limitedWork"]>,
  { journal, settings, audience, now }: Situation,
): Ruling {
  const what = `a limit stopped ${oneLine(names.join(", "))}`;
  const longest = longestWait(settings.waits, audience);
  if (resetAt > now + longest.ms) {
    const tooLong = `the longest wait (${duration(longest.ms)}, ${longest.setting})`;
    return end("give-up", `${what}. It resets at ${localTime(resetAt, now)}, past ${tooLong}: continue then`, {
      giveUpCause: "limit",
    });
  }
  if (timesFired(journal.sinceProgress.rules, LIMITED) >= MOST_WAITS_WITHOUT_PROGRESS)
    return end("give-up", `${what}, after ${MOST_WAITS_WITHOUT_PROGRESS} waits with no progress. Continue later`, {
      giveUpCause: "limit",
    });

  const waitUntil = resetAt + settings.waits.resetMarginSeconds * 1000;
  const text = [
    "A limit stopped these agents, and the run has waited until it lifted:",
    tagged("agents", names.join("\n")),
    "Check what they got done, and start again what is missing and still wanted. If nothing is, give your final answer.",
  ];
  return goOn("wait", `${what}; resuming at ${localTime(waitUntil, now)}, in ${duration(waitUntil - now)}`, {
    rule: LIMITED,
    waitUntil,
    waitLabel: "subagent's limit",
    checkpoint: true,
    entries: [automaticNote(RETRY_NOTE, text.join("\n"))],
  });
}
