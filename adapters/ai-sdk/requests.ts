import { abortable } from "../../core/loop.ts";
import { drain, eitherOf } from "./signals.ts";
import {
  type Finish,
  finishOf,
  forcesCall,
  type ModelPart,
  type ModelRequest,
  type ModelResult,
  refOf,
  type SdkModel,
  usageOf,
} from "./models.ts";
import { routeOf } from "./host.ts";
import { type Heard, hearing, isCutOff, isOwnCall, runsCalls } from "./reply-stream.ts";
import { GO_ON, type AgentRun } from "./run.ts";

const CUT_OFF = "The connection was closed before the reply had ended.";
const SIGNS_OF_LIFE = new Set<ModelPart["type"]>([
  "tool-input-start",
  "tool-call",
  "tool-result",
  "file",
  "reasoning-start",
  "reasoning-end",
  "source",
]);

/** What came of the request of the current step. */
export interface Attempt {
  /** Set when the reply has arrived whole. */
  answered?: { finish: Finish; request: ModelRequest };
  /** The provider's error, when the run has ended on it. */
  fatal?: { error: unknown };
}

/** The model as the SDK sees it. A request that fails goes to the keeper, and the SDK never learns of a rescued one. */
export function watchedModel(model: SdkModel, run: AgentRun, attempt: Attempt): SdkModel {
  const { keeper } = run;
  let releaseSignals: (() => void) | undefined;

  function send(request: ModelRequest): ModelRequest & { abortSignal: AbortSignal } {
    keeper.observe({ type: "request-sent" });
    const { signal, release } = eitherOf(run.signal(), request.abortSignal);
    releaseSignals = release;
    return { ...request, abortSignal: signal };
  }

  function ended(): void {
    releaseSignals?.();
    keeper.observe({ type: "reply-ended" });
  }

  function accept(finish: Finish, request: ModelRequest): void {
    ended();
    attempt.answered = { finish, request };
    run.host.last = { model, request, usage: finish.usage };
  }

  /** Throws if the SDK is to drop this step or make it again. Otherwise the step must be ended as this returns. */
  async function recover(
    error: unknown,
    request: ModelRequest,
    { text, finish, providerCalls }: Partial<Pick<Heard, "text" | "providerCalls">> & { finish?: Finish },
  ): Promise<Finish> {
    ended();
    request.abortSignal?.throwIfAborted();
    if (run.isClosed) throw error;

    const cut = keeper.cut();
    run.requestFailed(error, {
      text,
      providerCalls,
      model: refOf(model),
      usage: finish && usageOf(finish.usage, routeOf(run.host).price),
    });

    // If the SDK has passed no output on, the interrupt makes it redo the step. If it has, another step follows.
    if (await run.judge()) void run.steering.steer(GO_ON, { interrupt: true });
    request.abortSignal?.throwIfAborted();
    if (run.isOver && !cut) attempt.fatal = { error };
    // Where a call is forced, the SDK takes a step without one only as "interrupted".
    return finishOf(!run.isOver ? "other" : attempt.fatal && !forcesCall(request) ? "error" : "interrupted");
  }

  async function relay(
    request: ModelRequest,
    opened: Promise<ReadableStream<ModelPart>>,
    signal: AbortSignal,
    emit: (part: ModelPart) => void,
  ): Promise<void> {
    const heard = hearing(request, emit);
    try {
      await drain(await opened, signal, (part) => {
        if (part.type === "error") throw part.error;
        if ("delta" in part ? part.delta !== "" : SIGNS_OF_LIFE.has(part.type))
          keeper.observe({
            type: "content",
            text: part.type === "text-delta" || part.type === "reasoning-delta" ? part.delta : undefined,
          });
        heard.take(part);
      });
      if (!heard.finish || isCutOff(heard.finish)) throw new Error(CUT_OFF);
      accept(heard.finish, request);
      heard.release(heard.finish);
    } catch (error) {
      const finish = await recover(error, request, heard);
      heard.closeOpenParts();
      if (attempt.fatal) emit({ type: "error", error });
      emit({ type: "finish", ...finish });
    }
  }

  return {
    specificationVersion: "v4",
    provider: model.provider,
    modelId: model.modelId,
    supportedUrls: model.supportedUrls,

    async doGenerate(request) {
      const sent = send(request);
      let result: ModelResult | undefined;
      try {
        result = await abortable(model.doGenerate(sent), sent.abortSignal);
        if (isCutOff(result) && result.finishReason.unified !== "other") throw new Error(CUT_OFF);
      } catch (error) {
        return { content: [], warnings: [], ...(await recover(error, request, { finish: result })) };
      }
      accept(result, request);
      return runsCalls(result) ? result : { ...result, content: result.content.filter((part) => !isOwnCall(part)) };
    },

    async doStream(request) {
      const sent = send(request);
      const opening = abortable((async () => model.doStream(sent))(), sent.abortSignal);
      const response = await run.busyWith(opening).catch(() => undefined);
      const opened = opening.then(({ stream }) => stream);
      // The provider is read at its own pace, so that a slow reader of the SDK's stream does not pass for a silent model.
      let isWanted = true;
      const stream = new ReadableStream<ModelPart>({
        start: (controller) =>
          void run
            .busyWith(relay(request, opened, sent.abortSignal, (part) => isWanted && controller.enqueue(part)))
            .then(
              () => isWanted && controller.close(),
              (error: unknown) => controller.error(error),
            ),
        cancel: () => void (isWanted = false),
      });
      return { ...response, stream };
    },
  };
}

/** Stands in for the model when a run ends before its step's request: the SDK has no result without a step. */
export function silentModel(model: SdkModel, text: string, isFinished: boolean): SdkModel {
  const finish = finishOf(isFinished ? "stop" : "interrupted");
  const id = "0";
  const said: ModelPart[] = [
    { type: "text-start", id },
    { type: "text-delta", id, delta: text },
    { type: "text-end", id },
  ];
  return {
    specificationVersion: "v4",
    provider: model.provider,
    modelId: model.modelId,
    supportedUrls: {},
    doGenerate: async () => ({ content: text ? [{ type: "text", text }] : [], warnings: [], ...finish }),
    doStream: async () => ({
      stream: ReadableStream.from<ModelPart>([...(text ? said : []), { type: "finish", ...finish }]),
    }),
  };
}
