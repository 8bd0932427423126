import type { StepResult, StopCondition, ToolSet } from "ai";
import { count } from "../../core/text/wording.ts";

/** Where the SDK's own agent stops when it is given no `stopWhen`. */
const DEFAULT_STEPS = 20;

type Step = StepResult<ToolSet>;

/** Why the caller wants the loop to stop: the model has made the call that ends it, or a bound has been reached. */
export type LoopEnd = { isByCall: true } | { isByCall: false; reason: string };

export type StepLimit = (steps: Step[]) => Promise<LoopEnd | undefined>;

/** With neither a `stopWhen` nor a budget, the SDK's default stays: it is the only bound on what the caller spends. */
export function stepLimitOf(
  stopWhen: StopCondition<ToolSet> | StopCondition<ToolSet>[] | undefined,
  hasBudget: boolean,
): StepLimit {
  if (stopWhen === undefined) {
    const reason = `the AI SDK's default limit of ${DEFAULT_STEPS} steps is reached. Set stopWhen or a budget to allow more`;
    return async (steps) => (!hasBudget && steps.length >= DEFAULT_STEPS ? { isByCall: false, reason } : undefined);
  }

  return async (steps) => {
    const met = await metBy([stopWhen].flat(), steps);
    if (met.length === 0) return undefined;
    // A condition cannot be asked what it is. One that no longer holds without the last step's calls is about those.
    const withoutCalls = steps.with(-1, Object.create(steps.at(-1) ?? null, { toolCalls: { value: [] } }) as Step);
    const isByCall = (await metBy(met, withoutCalls)).length < met.length;
    return isByCall
      ? { isByCall }
      : { isByCall, reason: `stopWhen ended the run after ${count(steps.length, "step")}` };
  };
}

async function metBy(conditions: StopCondition<ToolSet>[], steps: Step[]): Promise<StopCondition<ToolSet>[]> {
  const answers = await Promise.all(conditions.map(async (condition) => condition({ steps })));
  return conditions.filter((_condition, index) => answers[index]);
}
