import type { Completion, LlmHost, SideRequest } from "../../../ports/llm-host.ts";
import type { WritableSession } from "../../../ports/session-store.ts";
import type { Reply } from "../../../ports/transcript.ts";
import { describeError } from "../../reading/errors/describe.ts";
import { type Message, restrictionsIn } from "../../session/context.ts";
import { nameOf } from "../../session/model-names.ts";
import { completionOf } from "../../side-requests/answer.ts";
import { staminaTools } from "../tools.ts";
import { abortable } from "./abortable.ts";
import type { ActiveRun } from "./active-run.ts";
import { replyOf } from "./answers.ts";
import type { TaskOptions } from "./contract.ts";

/** The part of a host that the loop supplies itself. */
export type LoopHost = Required<Pick<LlmHost, "complete" | "holdsLastRequest" | "hasTool" | "abort">>;

export interface LoopHostPorts extends Pick<TaskOptions, "request"> {
  host: LlmHost;
  session: WritableSession;
}

/**
 * Sends the keeper's side requests through the harness's `request`. Tell `keep` of each request that got a good reply.
 * `ownTools` are those of ours that the host offers, unless the model has rejected them.
 */
export function loopHostOf(run: ActiveRun, { request, host, session }: LoopHostPorts) {
  const offered = staminaTools.filter(({ name }) => host.hasTool?.(name));
  const ownTools = () => (offered.length > 0 && restrictionsIn(session.branch()).noOwnTools ? [] : offered);
  let last: { messages: readonly Message[]; model: string } | undefined;

  async function complete(side: SideRequest, signal: AbortSignal): Promise<Completion> {
    const placed = { parentId: null, at: 0 };
    const question: Message = { kind: "user", text: side.prompt, id: "side-request", ...placed };
    const replied: Message[] = side.reply
      ? [{ kind: "reply", text: side.reply, calls: [], stop: "stop", id: "judged-reply", ...placed }]
      : [];
    const messages = side.followsLastRequest && last ? [...last.messages, ...replied, question] : [question];
    const scope = { signal, onContent: () => side.onContent?.(), ownTools: ownTools(), side };
    const reply = replyOf(await abortable(request(messages, scope), signal));
    return { ...completionOf(side, { ...reply, hasCall: reply.calls.length > 0 }), usage: reply.usage };
  }

  const lent: LoopHost = {
    hasTool: (name) => ownTools().some((tool) => tool.name === name),
    abort: () => run.cutShort(),
    holdsLastRequest: () => last?.model === nameOf(host.model()),
    complete: (side, signal) => complete(side, signal).catch(failedCompletion),
  };
  return {
    host: lent,
    ownTools,
    keep: (messages: readonly Message[], { model }: Reply): void =>
      void (last = model && { messages, model: nameOf(model) }),
  };
}

/** What a side request threw, as its answer. */
export function failedCompletion(error: unknown): Completion {
  const { message, ...response } = describeError(error);
  return { ok: false, error: message || "the request failed", ...response };
}
