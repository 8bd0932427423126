import { asSchema, type ModelMessage, type ToolLoopAgentSettings, type ToolSet } from "ai";
import { openingMessages } from "./approvals.ts";
import type { Input } from "./intake.ts";
import { resolveModel } from "./models.ts";
import { type AgentRun, GO_ON } from "./run.ts";
import { stepLimitOf } from "./step-limit.ts";
import { type Steps, stepsOf } from "./steps.ts";
import { toolsFor } from "./tools.ts";

/** The SDK's settings without their type parameters, which say nothing about how the loop runs. */
export type AnySettings = ToolLoopAgentSettings<unknown, ToolSet>;
type AgentCall = AnySettings & { prompt?: string | ModelMessage[]; messages?: ModelMessage[] };

export interface AgentCallOptions {
  isResuming: boolean;
  hasBudget: boolean;
  /** The stream has a transform, which may redact a result before the step ends and the model sees it. */
  isTransformed: boolean;
  until?: string;
  /** The one given with this call, which the SDK prefers to that of the settings. */
  timeout?: AnySettings["timeout"];
}

/** Marks where the SDK would put its default, so that a `stopWhen` of the caller's can be told from none. */
const NO_STOP_CONDITION: [] = [];

/** The caller's settings with our hooks beside theirs, for one run. `steps` is there once the SDK has begun. */
export function settingsFor(
  run: AgentRun,
  own: AnySettings,
  options: AgentCallOptions,
): { settings: AnySettings; steps: () => Steps | undefined } {
  let steps: Steps | undefined;

  /**
   * Runs our part of a callback before the caller's, and waits until the session is saved: the SDK runs a reply's calls
   * only after `onLanguageModelCallEnd`. It swallows what a callback throws, so our failure is kept.
   */
  function before<Event>(ours: (event: Event) => unknown, theirs?: (event: Event) => unknown) {
    return async (event: Event): Promise<void> => {
      try {
        if (!run.isClosed) await ours(event);
        const saving = run.session.saved?.();
        if (saving) await run.busyWith(saving);
      } catch (error) {
        run.failure ??= { error };
      }
      await theirs?.(event);
    };
  }

  function closeOn(error: unknown): never {
    run.end({ error });
    throw error;
  }

  async function prepareCall(base: AgentCall): Promise<AgentCall> {
    const call = ((await own.prepareCall?.(base as never)) ?? base) as AgentCall;
    const input: Input = options.isResuming ? undefined : (call.prompt ?? call.messages);
    if (!options.isResuming && typeof input !== "string" && !Array.isArray(input))
      throw new TypeError("The agent needs a prompt, as text, or a list of messages.");
    const tools = toolsFor(run, call.tools, options.timeout ?? call.timeout);
    await describeCall(run, { ...call, tools });

    const stopWhen = call.stopWhen === NO_STOP_CONDITION ? undefined : call.stopWhen;
    const limit = stepLimitOf(stopWhen, options.hasBudget);
    const { prepareStep, output } = call;
    const made = (steps = stepsOf(run, { input, limit, until: options.until, prepareStep, tools, output }));
    const opening = typeof input === "object" && {
      prompt: undefined,
      messages: openingMessages(input, run),
    };
    return {
      ...call,
      ...opening,
      tools,
      // The keeper decides about every failed request, with the provider's stated reset and a budget in mind.
      maxRetries: 0,
      prepareStep: (step) => run.busyWith(made.prepare(step)),
      // A condition that throws breaks the SDK's stream, and no callback hears of it.
      stopWhen: () => run.busyWith(made.shouldStop()).catch(closeOn),
      onLanguageModelCallEnd: before(({ content }) => made.replied(content), call.onLanguageModelCallEnd),
    };
  }

  const onStepEnd = own.onStepEnd ?? own.onStepFinish;
  const settings: AnySettings = {
    ...own,
    stopWhen: own.stopWhen ?? NO_STOP_CONDITION,
    prepareCall: prepareCall as unknown as AnySettings["prepareCall"],
    onStart: before(() => steps?.started(), own.onStart ?? own.experimental_onStart),
    onToolExecutionEnd: options.isTransformed
      ? own.onToolExecutionEnd
      : before(({ toolOutput }) => steps?.callEnded(toolOutput), own.onToolExecutionEnd),
    // The caller hears of a step before we judge it, which can take as long as a check does.
    async onStepEnd(step) {
      await Promise.allSettled([(async () => onStepEnd?.(step))()]);
      await run.busyWith(before(() => steps?.ended(step))(step));
      // After a final reply no hook that may throw would follow, and a stream would end as if all were well.
      if (run.failure && !run.isClosed) void run.steering.steer(GO_ON);
    },
    onEnd: before(() => run.end(run.failure), own.onEnd ?? own.onFinish),
    onAbort: before(() => run.end({ error: new DOMException("The stream was aborted.", "AbortError") }), own.onAbort),
    // Our own end for a provider's error is on record already, and the stream's finish follows it.
    onError: before(
      ({ error }) => steps?.fatal() ?? run.end({ error }),
      own.onError ?? (run.host.isStreaming ? ({ error }) => console.error(error) : undefined),
    ),
    onStepError: before(({ error }) => run.end({ error }), own.onStepError),
  };
  return { settings, steps: () => steps };
}

/** Tells the host what every request of this run carries besides the conversation. */
async function describeCall(
  { host }: AgentRun,
  { model, tools = {}, activeTools, instructions, headers, providerOptions, maxOutputTokens }: AgentCall,
): Promise<void> {
  const active = Object.entries(tools).filter(([name]) => activeTools?.includes(name) ?? true);
  const declared = await Promise.all(
    active.map(async ([name, { description, inputSchema }]) => ({
      name,
      description,
      schema: (await asSchema(inputSchema).jsonSchema) as unknown,
    })),
  );
  host.routes[0] = { ...host.routes[0], model: resolveModel(model) };
  host.tools = active.map(([name]) => name);
  host.preambleChars = JSON.stringify([instructions, declared]).length;
  host.options = { headers, providerOptions, maxOutputTokens };
  host.ownProviderTools = active.flatMap(([name, tool]) =>
    tool.type === "provider" && tool.execute && !tool.isProviderExecuted ? name : [],
  );
}
