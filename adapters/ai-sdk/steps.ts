import type { AssistantModelMessage, ContentPart, ModelMessage, OutputInterface, StepResult, ToolSet } from "ai";
import { isOwnTool } from "../../core/index.ts";
import { hasAnswered } from "../../core/loop.ts";
import type { EntryOf } from "../../ports/transcript.ts";
import { awaitedApprovals, refuseUnapproved, takeAnswers } from "./approvals.ts";
import { followConversation } from "./conversation.ts";
import { STEERED } from "./history.ts";
import { routeOf } from "./host.ts";
import { type Input, takeIn, takeMessage } from "./intake.ts";
import { resolveModel, type SdkModel } from "./models.ts";
import { preparationFor, type Prepared, type PrepareStep, type StepRequest } from "./preparation.ts";
import { awaitsProvider, earlyMessage, isStructuredAnswer, saveReply, whyNoOutput } from "./replies.ts";
import { type Attempt, silentModel, watchedModel } from "./requests.ts";
import { type CallEnd, earlyResult } from "./results.ts";
import { GO_ON, type AgentRun } from "./run.ts";
import type { StepLimit } from "./step-limit.ts";

type SdkStep = StepResult<ToolSet>;

export interface Task {
  input: Input;
  until?: string;
  limit: StepLimit;
  prepareStep?: PrepareStep;
  tools?: ToolSet;
  output?: OutputInterface;
}

/** The SDK's hooks, in the order in which it calls them. */
export interface Steps {
  started(): void;
  prepare(step: StepRequest): Promise<Prepared>;
  /** The reply is in, and its calls are about to run. */
  replied(content: readonly ContentPart<ToolSet>[]): void;
  /** One call has ended. Its result is saved now, so that a kill during the others does not lose it. */
  callEnded(end: CallEnd): Promise<void>;
  ended(step: SdkStep): Promise<void>;
  /** Asked only when the SDK would go on. */
  shouldStop(): Promise<boolean>;
  /** The provider's error, if the run has ended on one. */
  fatal(): Attempt["fatal"];
}

export function stepsOf(run: AgentRun, task: Task): Steps {
  const { keeper, session, journal, host } = run;
  const conversation = followConversation(session);
  const preparation = preparationFor(task.prepareStep, conversation, session);
  if (task.prepareStep) host.outgoing = () => preparation.outgoing();
  const taken = new WeakSet<ModelMessage>([GO_ON]);
  /** The steps that had a reply. A lost one does not count against the caller's `stopWhen`. */
  const answered: SdkStep[] = [];
  let attempt: Attempt & { reply?: EntryOf<"reply"> } = {};
  let isCleared = false;
  let lastWords = "";

  function started(): void {
    run.isOver = task.input === undefined && hasAnswered(journal());
    if (run.isOver) lastWords = journal().step.reply?.text ?? "";
    else takeIn(task.input, run, conversation);
  }

  /** Takes in the results of approved calls, and what the user has sent through the SDK's steering. */
  function takeArrivals({
    stepNumber,
    responseMessages,
    experimental_steeringMessages: steered = [],
  }: StepRequest): void {
    const arrived = [...(stepNumber === 0 ? responseMessages : []), ...steered].filter(
      (message) => !taken.has(message),
    );
    for (const message of arrived) {
      taken.add(message);
      if (message.role === "tool") takeAnswers(message, run);
      else takeMessage(message, run);
      if (message.role === "user") session.record(STEERED, { version: 1 });
      run.isOver = isCleared = false;
    }
    if (stepNumber === 0 && !run.isOver) refuseUnapproved(run);
  }

  async function prepare(step: StepRequest): Promise<Prepared> {
    if (run.failure) throw run.failure.error;
    if (!run.isClosed) takeArrivals(step);
    const steered = step.experimental_steeringMessages?.filter((message) => message !== GO_ON);
    const callersStep = { ...step, experimental_steeringMessages: steered?.length ? steered : undefined };
    if (task.until && !run.isOver && !keeper.check()) keeper.setCheck(task.until, { hasBegun: true });
    // Making room may quote the newest messages to a model, so the caller's redaction must have seen them first.
    await run.makeReady({ isCleared, beforeFitting: task.prepareStep && (() => preparation.prepare(callersStep)) });
    isCleared = false;
    if (run.isClosed) throw run.signal().reason;
    attempt = {};
    if (run.isOver) {
      const model = silentModel(step.model as SdkModel, lastWords, journal().ending?.outcome === "finished");
      return { model, toolChoice: "auto", messages: [GO_ON] };
    }

    const prepared = await preparation.prepare(callersStep);
    host.chosen = prepared.model && resolveModel(prepared.model);
    const model = watchedModel(routeOf(host).model, run, attempt);
    const activeTools = conversation.restrictions().noOwnTools
      ? (prepared.activeTools ?? host.tools).filter((name) => !isOwnTool(name))
      : prepared.activeTools;
    // A message of ours must not name a tool that the model cannot call.
    host.stepTools = prepared.toolChoice === "none" ? [] : activeTools;
    return { ...prepared, model, activeTools };
  }

  function replied(content: readonly ContentPart<ToolSet>[]): void {
    const hasCalls = content.some((part) => part.type === "tool-call" && !part.providerExecuted);
    if (hasCalls && attempt.answered) attempt.reply = saveReply(earlyMessage(content), attempt.answered.finish, run);
  }

  async function callEnded(end: CallEnd): Promise<void> {
    const message = await earlyResult(end, task.tools);
    if (!run.isClosed) takeAnswers(message, run, conversation);
  }

  async function ended(step: SdkStep): Promise<void> {
    if (!attempt.answered) return;
    answered.push(step);
    preparation.keep();
    const { messages } = step.response;
    const said: AssistantModelMessage = messages.find((message) => message.role === "assistant") ?? {
      role: "assistant",
      content: [],
    };
    const reply = attempt.reply ?? saveReply(said, attempt.answered.finish, run);
    if (attempt.reply && JSON.stringify(said) !== JSON.stringify(reply.native)) conversation.amend(reply, [said]);
    for (const message of messages) if (message.role === "tool") takeAnswers(message, run, conversation);

    const isMidTask = reply.calls.length > 0 || (awaitsProvider(said) && reply.stop !== "paused");
    if (journal().step.openCalls.size === 0 && awaitedApprovals(messages).size > 0)
      return run.halt({ outcome: "asking", reason: "a call of the provider's own tools awaits approval" });
    if (isMidTask && journal().step.openCalls.size === 0 && !keeper.cut()) return run.stepEnded();
    const { request, finish } = attempt.answered;
    const unusable = task.output && !isMidTask ? await whyNoOutput(task.output, step, finish) : undefined;
    const goesOn = await run.judge({ isStructured: isStructuredAnswer(request, reply), unusable });
    if (goesOn) void run.steering.steer(GO_ON);
  }

  async function shouldStop(): Promise<boolean> {
    if (run.failure) throw run.failure.error;
    const end = attempt.answered && !run.isClosed ? await task.limit(answered) : undefined;
    // After a final reply the SDK asks only if the user has sent another message, which then starts the next task.
    const wasFinalReply = journal().step.reply?.calls.length === 0;
    if (run.isOver) return end !== undefined || !wasFinalReply || !hasAnswered(journal());
    if (end?.isByCall) await run.judge({ unusable: end.failure });
    else if (end) run.halt({ outcome: "over-budget", reason: end.reason });
    await (run.isOver ? session.saved?.() : run.clearRequest());
    isCleared = true;
    return run.isOver;
  }

  return { started, prepare, replied, callEnded, ended, shouldStop, fatal: () => attempt.fatal };
}
