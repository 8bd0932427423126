import type { LlmHost } from "../../../ports/llm-host.ts";
import type { WritableSession } from "../../../ports/session-store.ts";
import type { Reply, ToolCall } from "../../../ports/transcript.ts";
import { contextOf, type Message, succeeded } from "../../session/context.ts";
import { messageOf } from "../../support/unknown.ts";
import type { Keeper } from "../contract.ts";
import { abortable } from "./abortable.ts";
import type { ActiveRun } from "./active-run.ts";
import { replyOf, resultOf } from "./answers.ts";
import type { RequestScope, ToolAnswer, ToolScope } from "./contract.ts";

const CUT_OFF = "The call did not run: the reply reached its output limit, so the arguments may be incomplete.";
const NOT_BEGUN = "The call did not run: the run was interrupted before it began.";
const ENDED = "The call was ended before it returned. It may have done all of its work, some or none.";

export interface TurnPorts {
  request: (messages: readonly Message[], scope: Pick<RequestScope, "signal" | "onContent">) => unknown;
  keeper: Keeper;
  session: WritableSession;
  host: Pick<LlmHost, "model">;
  /** With `endsRun`, no further request is made unless the keeper asks for one. */
  runTool: (call: ToolCall, scope: ToolScope) => Promise<ToolAnswer & { endsRun?: boolean }>;
  /** Hears of each request that got a good reply. */
  onAnswered?: (messages: readonly Message[], reply: Reply) => void;
}

/** The loop: asks the model and runs its calls until the run has an outcome. */
export async function takeTurns(run: ActiveRun, ports: TurnPorts): Promise<void> {
  for (await run.makeReady(); !run.isOver; await run.makeReady()) {
    const reply = await askModel(run, ports);
    const isMidTask = reply !== undefined && reply.calls.length > 0 && (await runCalls(reply, run, ports));
    await (isMidTask && !run.signal().aborted ? run.stepEnded() : run.judge());
  }
}

/** Makes one request, and saves what came of it. Undefined unless that is a good reply. */
async function askModel(run: ActiveRun, ports: TurnPorts): Promise<Reply | undefined> {
  const { keeper, session, request } = ports;
  const { provider, id } = ports.host.model();
  const model = { provider, id };
  const messages = contextOf(session.branch());
  const signal = run.signal();
  // A request that ignores its signal may stream on, and must not pass for a sign of life of the next.
  const onContent = (text?: string): void => void (signal.aborted || keeper.observe({ type: "content", text }));

  keeper.observe({ type: "request-sent" });
  let answer: unknown;
  try {
    answer = await abortable(request(messages, { signal, onContent }), signal);
  } catch (error) {
    return void run.requestFailed(error, { model });
  } finally {
    keeper.observe({ type: "reply-ended" });
  }

  const [reply] = session.append({ ...replyOf(answer), model });
  if (reply?.kind !== "reply" || !succeeded(reply)) return undefined;
  ports.onAnswered?.(messages, reply);
  return reply;
}

/** Gives each call a result. False if one of them has ended the run. */
async function runCalls({ calls, stop }: Reply, run: ActiveRun, ports: TurnPorts): Promise<boolean> {
  const { session } = ports;
  let goesOn = true;
  for (const call of calls) {
    // A call that is not on record must not run: after a restart, nobody would know of it.
    await session.saved?.();
    const refusal = run.signal().aborted ? NOT_BEGUN : stop === "length" ? CUT_OFF : undefined;
    const answer = refusal ? { text: refusal, isError: true } : await runCall(call, run, ports);
    session.append(resultOf(call, answer));
    if ("endsRun" in answer && answer.endsRun) goesOn = false;
  }
  return goesOn;
}

async function runCall(
  call: ToolCall,
  run: ActiveRun,
  { keeper, runTool }: TurnPorts,
): ReturnType<TurnPorts["runTool"]> {
  const signal = run.signal();
  const onProgress = (): void => void (signal.aborted || keeper.observe({ type: "tool-progressed", callId: call.id }));
  const ended = run.callStarted(call);
  try {
    return await abortable(runTool(call, { signal, onProgress }), signal);
  } catch (error) {
    return { text: signal.aborted ? ENDED : messageOf(error), isError: true };
  } finally {
    ended();
  }
}
