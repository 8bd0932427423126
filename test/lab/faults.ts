// Ready-made ways for a run to die. A script keeps its counts in the lab, so one scenario can serve many labs.
import { bash, stepCall } from "./model.ts";
import type { Script } from "./scenario.ts";
import type { Reply } from "./wire.ts";

export const STALL: Reply = { text: "I'll now run the tests." };
export const SERVER_ERROR: Reply = { status: 500, error: "Internal server error" };

export const usageLimit = (seconds: number): Reply => ({
  status: 429,
  code: "usage_limit_reached",
  error: "The usage limit has been reached",
  extra: { resets_in_seconds: seconds },
});

/** The step takes effect, then Pi dies before the result is recorded. */
export const killPi = (step: number): Reply => ({ calls: [stepCall(step, 200, "kill -9 $PPID; exit; ")] });

/** `count` steps in one turn, starting with `first`. */
export const batch = (first: number, count: number, bytes = 48_000): Reply => ({
  calls: Array.from({ length: count }, (_, index) => stepCall(first + index, bytes)),
});

/** Gives `reply` the first `times` that the model is asked with `step` steps done. */
export function at(step: number, reply: Reply, times = 1): Script {
  const key = Symbol("at");
  return (seen, lab) => seen.step === step && lab.times(times, key) && reply;
}

/** With `step` steps done, the model repeats a failing command until it is warned. */
export function loopsUntilWarned(step: number): Script {
  const warned = new WeakSet<object>();
  return (seen, lab) => {
    if (seen.step !== step) return undefined;
    if (seen.last.includes("You have repeated")) warned.add(lab);
    return !warned.has(lab) && { calls: [bash(`cat missing-${step}`)] };
  };
}

/** A provider that rejects every request whose history holds a call with no name. */
export const rejectsNamelessCalls: Script = (_seen, _lab, { messages }) =>
  messages.some(({ calls }) => calls?.some(({ name }) => !name)) && {
    status: 400,
    error: "Invalid 'messages[4].tool_calls[0].function.name': empty string.",
  };

/** A limit that strikes with `step` steps done and lifts `seconds` later. */
export function limited(
  step: number,
  seconds: number,
  reply: (secondsLeft: number, resetAt: number) => Reply = usageLimit,
): Script {
  const resets = new WeakMap<object, number>();
  return (seen, lab) => {
    if (seen.step !== step) return undefined;
    const resetAt = resets.get(lab) ?? Date.now() + seconds * 1000;
    resets.set(lab, resetAt);
    return Date.now() < resetAt && reply(Math.ceil((resetAt - Date.now()) / 1000), resetAt);
  };
}

/** The first of the scripts that has a reply decides. */
export function firstOf(...scripts: Script[]): Script {
  return async (...context) => {
    for (const script of scripts) {
      const reply = await script(...context);
      if (reply) return reply;
    }
    return undefined;
  };
}
