import { automaticNote } from "../session/authorship.ts";
import { end, goOn } from "./decision.ts";
import { RETRY_NOTE } from "../session/own-names.ts";
import { oneLine } from "../text/quoting.ts";
import { duration } from "../text/wording.ts";
import { type Policy, timesFired } from "./policy.ts";

const MOST_RETRIES = 3;

/** Tries again after we have ended a stream or a tool that had gone quiet. */
export const silencePolicy: Policy = {
  name: "silence",
  actsOnStep: false,
  decide({ journal, event }) {
    const cut = event.type === "stop" ? event.cut : undefined;
    if (cut?.kind !== "silent-stream" && cut?.kind !== "silent-tool") return undefined;

    const { kind: rule } = cut;
    const quiet = duration(cut.afterMs);
    // Any good reply shows that the provider is alive. A tool that hangs comes after a good reply every time.
    const { what, retries, cure, advice } =
      cut.kind === "silent-stream"
        ? {
            what: `the provider sent nothing for ${quiet} (watchdog.streamSilenceSeconds)`,
            retries: timesFired(
              journal.trouble.decisions.map((decision) => decision.rule),
              rule,
            ),
            cure: "Check the connection, then continue",
            advice: "Your last reply was lost on the way. Carry on from where you were.",
          }
        : {
            what: `the tool ${oneLine(cut.tool, 60)} gave no sign of life for ${quiet} (watchdog.toolTimeoutSeconds)`,
            retries: timesFired(journal.sinceProgress.rules, rule),
            cure: "Check that tool, then continue",
            advice: `The call of ${oneLine(cut.tool, 60)} gave no sign of life for ${quiet}, and was ended. It may have done some of its work. Carry on, in another way if you can.`,
          };

    const giveUpCause = cut.kind === "silent-stream" ? "provider" : "stall";
    if (cut.unqueued)
      return end("give-up", `${what}. Your queued message was not sent: send it again to go on`, { giveUpCause });
    if (retries >= MOST_RETRIES)
      return end("give-up", `${what}, after ${MOST_RETRIES} retries. ${cure}`, { giveUpCause });
    return goOn("retry", `${what}; trying again (${retries + 1} of ${MOST_RETRIES})`, {
      rule,
      error: cut.kind === "silent-stream" ? what : undefined,
      entries: [automaticNote(RETRY_NOTE, advice)],
    });
  },
};
