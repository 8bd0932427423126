import type { Completion, LlmHost, SideRequest } from "../../../ports/llm-host.ts";
import type { WritableSession } from "../../../ports/session-store.ts";
import type { Reply } from "../../../ports/transcript.ts";
import { describeError } from "../../reading/errors/describe.ts";
import type { Message } from "../../session/context.ts";
import { nameOf } from "../../session/model-names.ts";
import { abortable } from "./abortable.ts";
import type { ActiveRun } from "./active-run.ts";
import { replyOf } from "./answers.ts";
import type { TaskOptions } from "./contract.ts";

/** The part of a host that the loop supplies itself. */
export type LoopHost = Required<Pick<LlmHost, "complete" | "holdsLastRequest" | "abort">>;

export interface SideRequestPorts extends Pick<TaskOptions, "request"> {
  host: LlmHost;
  session: WritableSession;
}

/** Sends the keeper's side requests through the harness's `request`. Tell `keep` of each request that got a good reply. */
export function sideRequestsOf(run: ActiveRun, { request, host, session }: SideRequestPorts) {
  let last: { messages: readonly Message[]; model: string } | undefined;

  async function complete(side: SideRequest, signal: AbortSignal): Promise<Completion> {
    const question: Message = { kind: "user", text: side.prompt, id: "side-request", parentId: null, at: 0 };
    const messages = [...((side.followsLastRequest && last?.messages) || []), question];
    const onContent = (): void => side.onContent?.();
    const { text, calls, stop, usage } = replyOf(
      await abortable(request(messages, { signal, onContent, side }), signal),
    );
    if (usage && !run.isClosed) session.append({ kind: "expense", usage });
    const isWhole = calls.length === 0 && (stop === "stop" || (stop === "length" && side.purpose !== "summary"));
    return isWhole ? { ok: true, text } : { ok: false, error: `the reply ended with "${stop}"` };
  }

  const lent: LoopHost = {
    abort: () => run.cutShort(),
    holdsLastRequest: () => last?.model === nameOf(host.model()),
    complete: (side, signal) => complete(side, signal).catch(failedCompletion),
  };
  return {
    host: lent,
    keep: (messages: readonly Message[], { model }: Reply): void =>
      void (last = model && { messages, model: nameOf(model) }),
  };
}

/** What a side request threw, as its answer. */
export function failedCompletion(error: unknown): Completion {
  const { message, ...response } = describeError(error);
  return { ok: false, error: message || "the request failed", ...response };
}
