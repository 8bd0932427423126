import type { Note, ToolCall } from "../../ports/transcript.ts";
import { type CallStreak, hasCalled, LOOP_ALLOWED, type Repeat } from "../journal/calls.ts";
import type { Journal } from "../journal/journal.ts";
import { automaticNote } from "../session/authorship.ts";
import { isOwnTool, WARNING_NOTE } from "../session/own-names.ts";
import { oneLine } from "../text/quoting.ts";
import { end, goOn, type Ruling } from "./decision.ts";
import { type Inquiry, mayAskOpinion, type Policy, type Situation } from "./policy.ts";

const FAILURES_BEFORE_WARNING = 3;
const SUCCESSES_BEFORE_WARNING = 4;
const COMPACTIONS_BEFORE_WARNING = 3;
/** The counts of repeated or failed calls at which the model is asked whether it is stuck, and the one that ends the run. */
const ASK_AT = [20, 50, 100, 150] as const;
const GIVE_UP_AT = 200;
/** The same failure this often is worth a word even while other calls make progress. */
const STUBBORN_FAILURES = 10;
/** A script may report a failure and still exit 0. But passing tests repeat too, so this takes far longer. */
const STUBBORN_SUCCESSES = 30;
const STUBBORN_SHARE_OF_CALLS = 1 / 3;

const ADVICE =
  "If you repeat it on purpose, that is fine: carry on. If not, find out why nothing changes, or say what blocks you and stop. A call that was refused or blocked stays so: leave it to the user.";

/**
 * Notices a run that goes round in circles. Pressing a key thirty times looks just the same, so a count only brings a
 * warning and then a question to the model. Stopping late costs some requests, and stopping wrongly costs the whole run.
 */
export const loopPolicy: Policy = {
  name: "loop",
  // Calls that were cut off count as the same call, wherever the cut fell.
  actsOnStep: (reply, { journal }) =>
    reply.stop === "length" || reply.calls.some((call) => hasCalled(journal.calls, call)),

  decide(situation) {
    const { journal, event, settings } = situation;
    if (event.type === "stop") return undefined;
    // Calls of our own tools are capped whatever the setting says: without us, the model could not make them.
    const repeats = [...journal.step.repeats].filter(({ call }) => settings.watchdog.loops || isOwnTool(call.tool));
    if (event.type === "step")
      return journal.calls.streak.warnedAt === undefined ? warning(journal, repeats) : undefined;
    // The question waits for the next request, by when a message of the user's may have started the count afresh.
    return journal.step.callsEnded > 0 ? judgeStreak(situation, repeats) : undefined;
  },
};

/** What the calls have been doing, as a clause. */
export function describeStreak({ repeats, failures }: CallStreak): string {
  return repeats >= failures
    ? `${repeats} calls have repeated an earlier call and its result, with nothing new in between`
    : `${failures} calls in a row have failed`;
}

function judgeStreak(situation: Situation, repeats: readonly Repeat[]): Ruling | Inquiry | undefined {
  const { journal, settings, evidence } = situation;
  const { streak, count } = journal.calls;
  // One large batch is no loop: the model must have seen the warning, or the failures, and gone on all the same.
  const repeated = repeats.length > 0 && count > (streak.warnedAt ?? Infinity) ? streak.repeats : 0;
  const failed = settings.watchdog.loops && streak.failures > journal.step.callsEnded ? streak.failures : 0;
  const askAt = ASK_AT[streak.timesAllowed];
  if (Math.max(repeated, failed) < (askAt ?? GIVE_UP_AT)) return undefined;

  const example = repeats[0]?.call ?? streak.calls.at(-1);
  const finding = `${describeStreak(streak)}${example ? ` (${describe(example)})` : ""}`;
  const giveUp = (more: string): Ruling =>
    end("give-up", `${finding}${more}. Say what to do next, or try another model`, {
      rule: repeated >= failed ? "repeated-call" : "failed-calls",
      giveUpCause: "loop",
    });
  if (askAt === undefined) return giveUp("");

  const opinion = mayAskOpinion(situation) ? evidence.loop : "none";
  if (!opinion) return { ask: "loop" };
  if (opinion === "stuck") return giveUp(", and the model finds that it is stuck");
  // With no opinion, calls that succeed may be doing something that their results do not show. Calls that fail are not.
  if (opinion === "none" && failed >= ASK_AT[0]) return giveUp("");
  const why = opinion === "working" ? "the model says that this is on purpose" : "they may be doing their work";
  return goOn("allow", `${finding}, but ${why}; going on`, { rule: LOOP_ALLOWED });
}

function warning({ calls, sinceProgress }: Journal, repeats: readonly Repeat[]): Ruling | undefined {
  const [first] = repeats;
  if (!first) return undefined;
  const looping = repeats.find(
    ({ lately, isError, streak }) =>
      streak === calls.streak && lately.length >= (isError ? FAILURES_BEFORE_WARNING : SUCCESSES_BEFORE_WARNING),
  );
  if (looping)
    return warn(
      "repeated-call",
      looping,
      `${looping.lately.length} times with the same result, and nothing new in between`,
    );

  const { compactions } = sinceProgress;
  if (compactions >= COMPACTIONS_BEFORE_WARNING)
    return warn(
      "repeated-reading",
      first,
      `after each of ${compactions} compactions, and all of it does not fit the context at once`,
    );
  // In a long cycle no single call has come often by now.
  if (calls.streak.repeats >= ASK_AT[0])
    return warn("repeated-call", first, `and other calls, ${calls.streak.repeats} in all, with the same results`);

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
  );
}

/** The warning that the model reads. `how` completes "You have repeated this call …". */
export function repeatWarning(call: ToolCall, how: string): Note {
  return automaticNote(WARNING_NOTE, `You have repeated ${describe(call)} ${how}. ${ADVICE}`);
}

function warn(rule: string, { call }: Repeat, how: string): Ruling {
  return goOn("warn", `the model has repeated ${describe(call)} ${how}; told it so`, {
    rule,
    entries: [repeatWarning(call, how)],
  });
}

/** Long arguments are cut between words: a host's filter would not recognise half of a secret. */
function describe({ tool, args }: ToolCall): string {
  return `${oneLine(tool, 60)} ${oneLine(JSON.stringify(args), 160).replace(/[^\s"]*…$/, "…")}`;
}
