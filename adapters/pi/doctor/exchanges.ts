import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionCommandContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import {
  classifyProviderError,
  type ExchangeResult,
  isAccountFault,
  type SampleExchange,
  sampleLog,
} from "../../../core/doctor.ts";
import { SAMPLE_TOOL } from "../../../core/index.ts";
import { toCustomMessage } from "../session/drafts.ts";

const CHARS_PER_TOKEN = 3;
/** Nine letters and digits, which is the only form of id that Mistral takes. */
const SAMPLE_CALL: ToolCall = { type: "toolCall", id: "sample001", name: SAMPLE_TOOL, arguments: {} };

export function registerSampleTool(pi: ExtensionAPI): void {
  pi.registerTool({
    name: SAMPLE_TOOL,
    label: "Sample log",
    description: "Returns the log of a sample build.",
    parameters: { type: "object", properties: {} } as ToolDefinition["parameters"],
    execute: async () => ({ content: [{ type: "text", text: sampleLog() }], details: undefined }),
  });
}

/** Plays one exchange as a run of Pi's own agent, so that its requests are built as any run's are. */
export async function playExchange(
  exchange: SampleExchange,
  { pi, ctx, silenceMs }: { pi: ExtensionAPI; ctx: ExtensionCommandContext; silenceMs: number },
): Promise<ExchangeResult> {
  const { opening, warning, mostTokens } = exchange;
  const leafId = ctx.sessionManager.getLeafId();
  const settled = Promise.withResolvers<void>();
  let result: ExchangeResult = { kind: "not-started" };
  let awaitsCall = typeof opening === "string";
  let isOver = false;
  let chars = 0;

  function end(ending: ExchangeResult): void {
    if (!isOver) result = ending;
    isOver = true;
    ctx.abort();
  }
  const silence = setTimeout(() => (ctx.isIdle() ? settled.resolve() : end({ kind: "silent" })), silenceMs);

  function replied(reply: AssistantMessage): AssistantMessage | undefined {
    if (isOver || reply.stopReason === "aborted") return undefined;
    if (reply.stopReason === "error") {
      const fault = classifyProviderError({ message: reply.errorMessage, provider: reply.provider, now: Date.now() });
      result = { kind: "failed", fault, afterResult: !awaitsCall };
      // A server error is left to Pi's own few retries.
      if (isAccountFault(fault) || !fault.curable) end(result);
      return undefined;
    }
    // An empty reply to a nudge still shows that the provider has taken it.
    if (typeof opening === "string" && isEmpty(reply)) {
      [result, isOver] = [{ kind: "empty", afterResult: !awaitsCall }, true];
      return asFinal(reply);
    }
    if (awaitsCall) {
      awaitsCall = false;
      return withOneSampleCall(reply);
    }
    [result, isOver] = [{ kind: "accepted" }, true];
    return asFinal(reply);
  }

  const subscriptions = [
    pi.on("message_update", ({ assistantMessageEvent: update }) => {
      silence.refresh();
      chars += "delta" in update ? update.delta.length : 0;
      if (chars > mostTokens * CHARS_PER_TOKEN) end({ kind: "too-long" });
    }),
    pi.on("message_end", ({ message }) => {
      silence.refresh();
      return { message: message.role === "assistant" ? replied(message) : undefined };
    }),
    pi.on("tool_execution_end", () => warning && pi.sendMessage(toCustomMessage(warning), { triggerTurn: false })),
    // Another extension may try to keep the run going.
    pi.on("turn_start", () => (isOver ? ctx.abort() : undefined)),
    pi.on("agent_settled", () => settled.resolve()),
  ];
  if (typeof opening === "string") pi.sendUserMessage(opening);
  else pi.sendMessage(toCustomMessage(opening), { triggerTurn: true });
  await settled.promise;
  await ctx.waitForIdle();
  clearTimeout(silence);
  for (const unsubscribe of subscriptions) unsubscribe();

  if ((result as ExchangeResult).kind !== "accepted" && leafId) await ctx.navigateTree(leafId);
  return result;
}

function isEmpty({ content }: AssistantMessage): boolean {
  return content.every((block) => block.type === "text" && !block.text.trim());
}

/** The model's own call is best, since some providers sign it. One is supplied for a model that made none. */
function withOneSampleCall(reply: AssistantMessage): AssistantMessage {
  const own = reply.content.find((block) => block.type === "toolCall" && block.name === SAMPLE_TOOL);
  const kept = reply.content.filter((block) => block === own || block.type !== "toolCall");
  return { ...reply, content: own ? kept : [...kept, SAMPLE_CALL], stopReason: "toolUse" };
}

/** That the provider answered is all that we wanted to know. A reply that would keep the run going is replaced. */
function asFinal(reply: AssistantMessage): AssistantMessage {
  const isFinal = reply.stopReason === "stop" && reply.content.at(-1)?.type === "text";
  return isFinal
    ? reply
    : { ...reply, content: [{ type: "text", text: "Linking was the slowest step." }], stopReason: "stop" };
}
