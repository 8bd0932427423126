import type { StepResult, StopCondition, ToolSet } from "ai";
import { count, oneLine } from "../../core/index.ts";
import { resultDrafts } from "./drafts.ts";

/** Where the SDK's own agent stops when it is given no `stopWhen`. */
const DEFAULT_STEPS = 20;

type CountedStep = StepResult<ToolSet>;

/**
 * Why the caller wants the loop to stop: the model has made the call that ends it, or a bound has been reached.
 * `failure` says so if that call did not succeed, which the SDK's conditions do not ask.
 */
export type LoopEnd = { isByCall: true; failure?: string } | { isByCall: false; reason: string };

export type StepLimit = (steps: CountedStep[]) => Promise<LoopEnd | undefined>;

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
    const bounds = await metBy(met, withLastCalls(steps, []));
    const byCall = met.filter((condition) => !bounds.includes(condition));
    if (byCall.length > 0) return { isByCall: true, failure: await failureOfEndingCall(byCall, steps) };
    return { isByCall: false, reason: `stopWhen ended the run after ${count(steps.length, "step")}` };
  };
}

async function failureOfEndingCall(
  conditions: StopCondition<ToolSet>[],
  steps: CountedStep[],
): Promise<string | undefined> {
  const last = steps.at(-1);
  const results = last?.response.messages.flatMap((message) => (message.role === "tool" ? resultDrafts(message) : []));
  const failed = results?.filter(({ isError }) => isError) ?? [];
  if (!last || failed.length === 0) return undefined;
  const succeeded = last.toolCalls.filter(({ toolCallId }) => !failed.some(({ callId }) => callId === toolCallId));
  if ((await metBy(conditions, withLastCalls(steps, succeeded))).length > 0) return undefined;
  const errors = failed.map(({ tool, text }) => `${tool}: ${text}`).join("; ");
  return `stopWhen ended the run on a call that failed (${oneLine(errors)})`;
}

function withLastCalls(steps: CountedStep[], calls: CountedStep["toolCalls"]): CountedStep[] {
  return steps.with(-1, Object.create(steps.at(-1) ?? null, { toolCalls: { value: calls } }) as CountedStep);
}

async function metBy(conditions: StopCondition<ToolSet>[], steps: CountedStep[]): Promise<StopCondition<ToolSet>[]> {
  const answers = await Promise.all(conditions.map(async (condition) => condition({ steps })));
  return conditions.filter((_condition, index) => answers[index]);
}
