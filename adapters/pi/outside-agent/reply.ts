import {
  type Api,
  type AssistantMessage,
  type AssistantMessageEventStream,
  calculateCost,
  createAssistantMessageEventStream,
  type Model,
  type TextContent,
  type ThinkingContent,
  type Usage,
} from "@earendil-works/pi-ai";
import type { AgentEnding, AgentEvent, AgentUsage } from "../../../ports/agent-cli.ts";

export interface ReplyWriter {
  readonly stream: AssistantMessageEventStream;
  show(event: AgentEvent): void;
  end(ending: AgentEnding, extras?: { usage?: Usage; ownToolRuns?: number }): void;
}

/**
 * An agent's events as Pi's stream of one assistant message. Progress goes in a thinking block, which every client can
 * show. That block is dropped when the message ends: saved, it would reach the next model as this one's reasoning.
 */
export function startReply(model: Model<Api>): ReplyWriter {
  const stream = createAssistantMessageEventStream();
  const partial: AssistantMessage = {
    role: "assistant",
    content: [],
    api: model.api,
    provider: model.provider,
    model: model.id,
    usage: toPiUsage(model, []),
    stopReason: "pending",
    timestamp: Date.now(),
  };
  const words: TextContent = { type: "text", text: "" };
  const progress: ThinkingContent = { type: "thinking", thinking: "" };
  stream.push({ type: "start", partial });

  function extend(block: TextContent | ThinkingContent, delta: string): void {
    if (!partial.content.includes(block)) {
      stream.push({ type: `${block.type}_start`, contentIndex: partial.content.push(block) - 1, partial });
    }
    if (block.type === "text") block.text += delta;
    else block.thinking += delta;
    stream.push({ type: `${block.type}_delta`, contentIndex: partial.content.indexOf(block), delta, partial });
  }

  return {
    stream,

    show(event) {
      if (event.kind === "text") extend(words, event.text);
      if (event.kind === "progress") extend(progress, `${event.text}\n\n`);
      // An empty delta is the only event that says nothing but "still here".
      if (event.kind === "alive") extend(partial.content[0] === progress ? progress : words, "");
    },

    end(ending, extras) {
      if (ending.kind === "completed") words.text = ending.text;
      for (const [contentIndex, block] of partial.content.entries()) {
        if (block === words) stream.push({ type: "text_end", contentIndex, content: words.text, partial });
        else stream.push({ type: "thinking_end", contentIndex, content: progress.thinking, partial });
      }
      const message = { ...partial, ...extras, content: words.text ? [words] : [] };
      if (ending.kind === "completed") {
        stream.push({ type: "done", reason: "stop", message: { ...message, stopReason: "stop" } });
      } else {
        const reason = ending.kind === "aborted" ? "aborted" : "error";
        const errorMessage = ending.kind === "aborted" ? "Request was aborted" : ending.error;
        stream.push({ type: "error", reason, error: { ...message, stopReason: reason, errorMessage } });
      }
      stream.end();
    },
  };
}

export function toPiUsage(model: Model<Api>, used: readonly AgentUsage[]): Usage {
  const sum = (key: "input" | "cached" | "output"): number => used.reduce((total, one) => total + one[key], 0);
  const usage: Usage = {
    input: sum("input"),
    output: sum("output"),
    cacheRead: sum("cached"),
    cacheWrite: 0,
    totalTokens: sum("input") + sum("output") + sum("cached"),
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
  };
  calculateCost(model, usage);
  return usage;
}
