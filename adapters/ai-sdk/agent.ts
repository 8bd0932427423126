import {
  type Agent,
  type AgentCallParameters,
  type AgentStreamParameters,
  experimental_createSteering,
  type GenerateTextResult,
  type OutputInterface,
  type Experimental_Steering as Steering,
  type StreamTextResult,
  ToolLoopAgent,
  type ToolSet,
  type UIMessageChunk,
} from "ai";
import { nameOf, type ReadJournal, type Report, type Stamina } from "../../core/index.ts";
import { claimSession, latestReport, whenFreed } from "../../core/loop.ts";
import type { Clock } from "../../ports/clock.ts";
import { type AnySettings, settingsFor } from "./call.ts";
import type { WritableSession } from "../../ports/session-store.ts";
import type { HostState, Route } from "./host.ts";
import { refOf } from "./models.ts";
import { untilOf } from "./options.ts";
import { type AgentRun, endAbandonedRun, startRun } from "./run.ts";
import { type UIStreamOptions, uiStreamOf } from "./ui-stream.ts";

type Context = Record<string, unknown>;

/** What a call of the agent takes besides the SDK's own parameters. */
export interface CallExtras {
  experimental_steering?: Steering;
  /** The check for this call, in place of the agent's `until`. With false, this call has none. */
  until?: string | false;
}

/** The AI SDK's `Agent`, for one conversation. `generate` resolves on every outcome but an abort. */
export interface StaminaAgent<
  CallOptions = never,
  Tools extends ToolSet = {},
  RuntimeContext extends Context = Context,
  Output extends OutputInterface = never,
> extends Agent<CallOptions, Tools, RuntimeContext, Output> {
  readonly session: WritableSession;
  generate(
    call: AgentCallParameters<CallOptions, Tools, RuntimeContext> & CallExtras,
  ): Promise<GenerateTextResult<Tools, RuntimeContext, Output>>;
  stream(
    call: AgentStreamParameters<CallOptions, Tools, RuntimeContext> & CallExtras,
  ): Promise<StreamTextResult<Tools, RuntimeContext, Output>>;
  /** Picks up a run that was killed, stopped or over budget. One that has finished or asked gives its last words again. */
  resume(
    call?: Omit<AgentCallParameters<CallOptions, Tools, RuntimeContext>, "prompt" | "messages"> & CallExtras,
  ): Promise<GenerateTextResult<Tools, RuntimeContext, Output>>;
  /** `createAgentUIStream` for this agent, with `data-stamina` parts that tell of waits and of the outcome. */
  uiStream(call: UIStreamOptions<CallOptions, Tools, RuntimeContext, Output>): Promise<ReadableStream<UIMessageChunk>>;
  /** How the latest task went, or is going. */
  report(): Report;
}

export interface AgentPorts {
  session: WritableSession;
  clock: Clock;
  routes: [Route, ...Route[]];
  until?: string;
  hasBudget: boolean;
  /** Makes the keeper for one run. It is closed with the run, so nothing outlives that. */
  open(host: HostState): Stamina;
  journal: ReadJournal;
  notify: AgentRun["notify"];
}

type AnyCall = Partial<AgentStreamParameters<unknown, ToolSet>> & CallExtras;

export function createAgent(own: AnySettings, ports: AgentPorts): StaminaAgent<unknown, ToolSet> {
  const { session, clock, journal } = ports;

  async function begin(call: AnyCall, mode: "generate" | "stream" | "resume") {
    endAbandonedRun(session);
    const freed = whenFreed(session);
    if (freed) await freed;
    call.abortSignal?.throwIfAborted();
    const until = untilOf(call.until, ports.until);
    const abortSignal = withTimeLimit(call.abortSignal, call.timeout ?? own.timeout);
    const release = claimSession(session);
    const host: HostState = {
      routes: [...ports.routes],
      selected: Math.max(
        0,
        ports.routes.findIndex(({ model }) => nameOf(refOf(model)) === journal().away?.using),
      ),
      isStreaming: mode === "stream",
      preambleChars: 0,
      tools: [],
      ownProviderTools: [],
      options: {},
      abort() {},
    };
    const steering = call.experimental_steering ?? experimental_createSteering();
    const run = startRun(
      {
        ...ports.open(host),
        session,
        journal,
        clock,
        host,
        notify: ports.notify,
        steering,
        abortSignal,
      },
      release,
    );
    const { settings, steps } = settingsFor(run, own, {
      hasBudget: ports.hasBudget,
      until,
      timeout: call.timeout,
      isResuming: mode === "resume",
      isTransformed: call.experimental_transform !== undefined,
    });
    const started = { ...call, abortSignal, experimental_steering: steering } as unknown as AgentStreamParameters<
      unknown,
      ToolSet
    >;
    return { run, steps, started, agent: new ToolLoopAgent<unknown, ToolSet>(settings) };
  }

  async function generate(call: AnyCall, mode: "generate" | "resume") {
    const { run, steps, started, agent } = await begin(call, mode);
    try {
      const result = await agent.generate(started);
      if (run.failure) throw run.failure.error;
      started.abortSignal?.throwIfAborted();
      const fatal = steps()?.fatal();
      if (fatal) await Promise.allSettled([(async () => own.onError?.(fatal))()]);
      run.end();
      return result;
    } catch (error) {
      run.end({ error });
      // The outcome is saved before the caller hears of it. Should that fail too, the first error is the one to report.
      await Promise.allSettled([session.saved?.()]);
      throw error;
    }
  }

  const staminaAgent: StaminaAgent<unknown, ToolSet> = {
    version: "agent-v1",
    id: own.id,
    tools: own.tools ?? {},
    session,
    generate: async (call) => generate(call, "generate"),
    uiStream: (call) => uiStreamOf(staminaAgent, call, clock),

    async stream(call) {
      const { run, started, agent } = await begin(call, "stream");
      return agent.stream(started).catch((error: unknown) => {
        run.end({ error });
        throw error;
      });
    },

    async resume(call) {
      const { request } = journal();
      if (!request)
        throw new Error("There is nothing to resume: the session holds no message. Call generate or stream.");
      return generate({ ...call, prompt: request.text }, "resume");
    },

    report: () => latestReport(session, journal, clock.now()),
  };
  return staminaAgent;
}

/** The SDK keeps its total timeout to itself, and a wait of ours must end with it. */
function withTimeLimit(signal: AbortSignal | undefined, timeout: AnySettings["timeout"]): AbortSignal | undefined {
  const totalMs = typeof timeout === "number" ? timeout : timeout?.totalMs;
  return totalMs === undefined ? signal : AbortSignal.any([AbortSignal.timeout(totalMs), ...(signal ? [signal] : [])]);
}
