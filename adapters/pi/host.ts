import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf, nameOf, onFirstUse } from "../../core/index.ts";
import type { Audience, LlmHost, Model, Notice, SideRequest } from "../../ports/llm-host.ts";
import { type AgentRequests, followAgentRequests } from "./requests/agent-requests.ts";
import { aboutLastRequest } from "./requests/last-request.ts";
import { VIRTUAL_API } from "./requests/wire-formats.ts";
import { booksCost } from "./session/pricing.ts";
import { showNotice } from "./telling/notices.ts";
import { OUTSIDE_API } from "./outside-agent/index.ts";

/** Pi's defaults for `compaction.reserveTokens` and `compaction.keepRecentTokens`. */
const RESERVE_TOKENS = 16_384;
const KEEP_RECENT_TOKENS = 20_000;

type ThinkingLevel = Parameters<ExtensionAPI["setThinkingLevel"]>[0];

const sideRequests = onFirstUse(() => import("./requests/side-requests.ts"));

export interface PiHost extends Required<Omit<LlmHost, "abandon">> {
  requests: AgentRequests;
}

export function piHost(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  audience: Audience,
  hasSteer: () => boolean = () => true,
): PiHost {
  const requests = followAgentRequests(ctx);
  const notify = (notice: Notice): void => whilePiListens(() => showNotice(pi, ctx, audience, notice));
  const lastRequest = aboutLastRequest(requests, notify);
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
      hasPrice: api === VIRTUAL_API || (ctx.model !== undefined && booksCost(ctx.model)),
      priceSteps: cost?.tiers?.map(({ inputTokensAbove }) => inputTokensAbove),
      isRouter: api === VIRTUAL_API,
      isAgent: api === OUTSIDE_API,
    };
  }

  function spent(
    { purpose = "summary" }: SideRequest,
    { provider, model, usage }: Pick<AssistantMessage, "provider" | "model" | "usage">,
  ): void {
    if (usage.totalTokens > 0 || usage.cost.total > 0)
      whilePiListens(() => pi.appendUsage({ kind: `stamina-${purpose}`, provider, model, usage }));
  }

  return {
    model,
    requests,
    audience: () => audience,
    ...lastRequest,
    holdsLastRequest: () => ctx.model?.api !== OUTSIDE_API && lastRequest.holdsLastRequest(),
    windowOf: ({ provider, id }) => ctx.modelRegistry.find(provider, id)?.contextWindow,
    hasTool: (name) => ctx.model?.api !== OUTSIDE_API && pi.getActiveTools().includes(name),
    notify,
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
      sideRequests()
        .then(({ complete }) =>
          complete(request, signal, { pi, ctx, requests, spent: (reply) => spent(request, reply) }),
        )
        .catch((error) => ({ ok: false, error: messageOf(error) })),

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
      const { enabled = true, modelOverrides, ...usual } = pi.getSettings().compaction ?? {};
      const { reserveTokens = RESERVE_TOKENS, keepRecentTokens = KEEP_RECENT_TOKENS } = {
        ...usual,
        ...modelOverrides?.[nameOf(current)],
      };
      const threshold = current.window > 0 ? current.window - reserveTokens : Infinity;
      return { enabled, threshold, leastHistory: keepRecentTokens };
    },

    async switchModel({ provider, id, thinking }) {
      const wanted = ctx.modelRegistry.find(provider, id);
      const switched = wanted !== undefined && (await pi.setModel(wanted).catch(() => false));
      if (switched && thinking) pi.setThinkingLevel(thinking as ThinkingLevel);
      return switched;
    },
  };
}

function whilePiListens<T>(tell: () => T): T | undefined {
  try {
    return tell();
  } catch {
    // Pi throws once the session is gone or cannot be written to, and there is then nobody left to tell.
    return undefined;
  }
}
