import type { Api, Model as PiModel } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/unknown.ts";
import { nameOf } from "../../core/model-names.ts";
import type { Audience, Completion, LlmHost, Model, SideRequest } from "../../ports/llm-host.ts";
import { contentOf } from "./entries.ts";
import { showNotice } from "./notices.ts";
import { OUTSIDE_API } from "./outside-agent/index.ts";

/** Pi's default for `compaction.reserveTokens`. */
const RESERVE_TOKENS = 16_384;
const VIRTUAL_API = "pi-virtual";

type ThinkingLevel = Parameters<ExtensionAPI["setThinkingLevel"]>[0];

export function piHost(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  audience: Audience,
  hasSteer: () => boolean = () => true,
): Required<Omit<LlmHost, "abandon">> {
  let preamble: { run: AbortSignal | undefined; tools: string; chars: number } | undefined;

  function model(): Model {
    const { provider = "none", id = "none", contextWindow = 0, api, cost, inputLimits } = ctx.model ?? {};
    // A virtual model's window is that of the model which it last chose.
    const window = api === VIRTUAL_API ? (ctx.getContextUsage()?.contextWindow ?? 0) : contextWindow;
    return {
      provider,
      id,
      window,
      thinking: pi.getThinkingLevel(),
      maxImages: inputLimits?.images?.maxPerRequest,
      maxRequestBytes: inputLimits?.maxRequestBytes,
      hasPrice: api === VIRTUAL_API || Boolean(cost?.input || cost?.output),
      isRouter: api === VIRTUAL_API,
      isAgent: api === OUTSIDE_API,
    };
  }

  return {
    model,
    audience: () => audience,
    holdsLastRequest: () => false,
    windowOf: ({ provider, id }) => ctx.modelRegistry.find(provider, id)?.contextWindow,
    hasTool: (name) => ctx.model?.api !== OUTSIDE_API && pi.getActiveTools().includes(name),
    notify: (notice) => whilePiListens(() => showNotice(pi, ctx, audience, notice)),
    status: (key, text) => whilePiListens(() => ctx.ui.setStatus(key, text)),
    abort: () =>
      whilePiListens(() => {
        // The TUI moves queued messages back to the editor.
        const unqueues = ctx.mode === "tui" && ctx.hasPendingMessages();
        if (unqueues)
          showNotice(pi, ctx, audience, { level: "warning", text: "Your queued message is back in the editor." });
        ctx.abort();
        return unqueues && hasSteer() ? "unqueued" : undefined;
      }),
    complete: (request, signal) =>
      complete(pi, ctx, request, signal).catch((error) => ({ ok: false, error: messageOf(error) })),

    // Pi builds the prompt anew whenever it is asked for, and within a run it changes only with the tools.
    preambleChars() {
      const active = pi.getActiveTools();
      if (!ctx.signal || preamble?.run !== ctx.signal || preamble.tools !== active.join()) {
        const tools = pi.getAllTools().filter(({ name }) => active.includes(name));
        const declared = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
        preamble = {
          run: ctx.signal,
          tools: active.join(),
          chars: ctx.getSystemPrompt().length + JSON.stringify(declared).length,
        };
      }
      return preamble.chars;
    },

    ownCompaction() {
      const current = model();
      const { enabled = true, reserveTokens = RESERVE_TOKENS, modelOverrides } = pi.getSettings().compaction ?? {};
      const reserve = modelOverrides?.[nameOf(current)]?.reserveTokens ?? reserveTokens;
      return { enabled, threshold: current.window > 0 ? current.window - reserve : Infinity };
    },

    async switchModel({ provider, id, thinking }) {
      const wanted = ctx.modelRegistry.find(provider, id);
      const switched = wanted !== undefined && (await pi.setModel(wanted).catch(() => false));
      if (switched && thinking) pi.setThinkingLevel(thinking as ThinkingLevel);
      return switched;
    },
  };
}

async function complete(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  request: SideRequest,
  signal: AbortSignal,
): Promise<Completion> {
  const model = ctx.model as PiModel<Api> | undefined;
  if (!model) return { ok: false, error: "no model is selected" };
  const context = {
    systemPrompt: request.system,
    messages: [{ role: "user" as const, content: request.prompt, timestamp: Date.now() }],
  };
  const maxTokens = Math.min(request.maxTokens, model.maxTokens || Infinity);
  // Its own session id keeps a side request away from the conversation's cache and connection.
  const options = { signal, maxTokens, sessionId: crypto.randomUUID(), cacheRetention: "none" as const };
  const reply = await ctx.modelRegistry.streamSimple(model, context, options).result();

  const { provider, usage, stopReason } = reply;
  if (usage.totalTokens > 0 || usage.cost.total > 0) {
    whilePiListens(() =>
      pi.appendUsage({ kind: `stamina-${request.purpose ?? "summary"}`, provider, model: reply.model, usage }),
    );
  }
  // A probe only asks whether a request gets through.
  if (stopReason === "stop" || (stopReason === "length" && request.purpose === "probe"))
    return { ok: true, text: contentOf(reply.content).text };
  return { ok: false, error: reply.errorMessage ?? `the reply ended with "${stopReason}"` };
}

function whilePiListens<T>(tell: () => T): T | undefined {
  try {
    return tell();
  } catch {
    // Pi throws once the session is gone or cannot be written to, and there is then nobody left to tell.
    return undefined;
  }
}
