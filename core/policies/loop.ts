import type { ToolCall } from "../../ports/transcript.ts";
import { automaticNote } from "../session/authorship.ts";
import { end, goOn, type Ruling } from "./decision.ts";
import type { Repeat } from "../journal/calls.ts";
import type { Journal } from "../journal/journal.ts";
import { isOwnTool, WARNING_NOTE } from "../session/own-names.ts";
import { oneLine } from "../text/quoting.ts";
import { nudgeWithinCap } from "./nudge.ts";
import type { Policy, Situation, StopEvent } from "./policy.ts";

const FAILURES_IN_A_LOOP = 3;
const SUCCESSES_IN_A_LOOP = 4;
const COMPACTIONS_IN_A_LOOP = 3;
const REPEATS_AFTER_WARNING = 3;
/** The same failure this often is worth a word even while other calls make progress. */
const STUBBORN_FAILURES = 10;
/** A script may report a failure and still exit 0. But passing tests repeat too, so this takes far longer. */
const STUBBORN_SUCCESSES = 30;
const STUBBORN_SHARE_OF_CALLS = 1 / 3;
const TRY_ANOTHER_WAY = "Do not repeat it as it is: try another way, or say what blocks you and stop.";

/** Notices a run that goes round in circles. It tells the model once, and gives up only if nothing new follows. */
export const loopPolicy: Policy = {
  name: "loop",
  decide(situation) {
    const { journal, event, settings } = situation;
    if (event.type === "stop") return babble({ ...situation, event });

    // Calls of our own tools are capped whatever the setting says: without us, the model could not make them.
    const repeats = [...journal.step.repeats].filter(({ call }) => settings.watchdog.loops || isOwnTool(call.tool));
    const [first] = repeats;
    if (!first) return undefined;
    const sinceWarning = journal.sinceProgress.repeatsSinceWarning;
    if (event.type === "step") return sinceWarning === undefined ? warning(journal, repeats) : undefined;
    if (sinceWarning === undefined || sinceWarning < REPEATS_AFTER_WARNING) return undefined;
    return end(
      "give-up",
      `the model kept repeating ${describe(first.call)} after a warning. Say what to do next, or try another model`,
      { rule: "repeated-call" },
    );
  },
};

function warning({ calls, sinceProgress }: Journal, repeats: Repeat[]): Ruling | undefined {
  const looping = repeats.find(
    ({ lately, isError, round }) =>
      round === calls.round && lately.length >= (isError ? FAILURES_IN_A_LOOP : SUCCESSES_IN_A_LOOP),
  );
  if (looping)
    return warn(
      "repeated-call",
      looping,
      `${looping.lately.length} times with the same result, and nothing new in between`,
    );

  const [first] = repeats;
  if (first && sinceProgress.compactions >= COMPACTIONS_IN_A_LOOP)
    return warn(
      "repeated-reading",
      first,
      `after each of ${sinceProgress.compactions} compactions, and all of it does not fit the context at once`,
    );

  const stubborn = repeats.find(({ isError, total }) => isError && total === STUBBORN_FAILURES);
  if (stubborn)
    return warn(
      "stubborn-failure",
      stubborn,
      `${STUBBORN_FAILURES} times, and it has failed in the same way each time`,
    );

  const unmoved = repeats.find(
    ({ isError, total, lately }) => !isError && total === STUBBORN_SUCCESSES && lately.length === 1,
  );
  if (!unmoved || unmoved.total < calls.count * STUBBORN_SHARE_OF_CALLS) return undefined;
  return warn(
    "stubborn-result",
    unmoved,
    `${STUBBORN_SUCCESSES} times with the same result, whatever was changed in between`,
    "If that is the result you want, carry on. If not, your changes are not reaching it: try another way.",
  );
}

function warn(rule: string, { call }: Repeat, how: string, cure = TRY_ANOTHER_WAY): Ruling {
  const advice = `You have repeated ${describe(call)} ${how}. ${cure}`;
  return goOn("warn", `the model has repeated ${describe(call)} ${how}; told it so`, {
    rule,
    entries: [automaticNote(WARNING_NOTE, advice)],
  });
}

/** Long arguments are cut between words: a host's filter would not recognise half of a secret. */
function describe({ tool, args }: ToolCall): string {
  return `${oneLine(tool, 60)} ${oneLine(JSON.stringify(args), 160).replace(/[^\s"]*…$/, "…")}`;
}

/** A reply that degenerated is kept out of the context, or the model would take it up again. */
function babble(situation: Situation<StopEvent>): Ruling | undefined {
  const { cut, isBabble } = situation.event;
  if (cut?.kind !== "babble" && !isBabble) return undefined;
  const reason = "the reply repeated itself without end, and was left out";
  if (cut?.unqueued) return end("give-up", `${reason}. Your queued message was not sent: send it again to go on`);
  const ruling = nudgeWithinCap(situation, { recoveryKind: "assistant-stall", reason }, "repeated-text");
  const { reply } = situation.journal.step;
  return reply && !cut
    ? { ...ruling, entries: [{ kind: "edit", targetId: reply.id, text: null }, ...ruling.entries] }
    : ruling;
}
