import type { LlmHost } from "../../../ports/llm-host.ts";
import type { Entry, EntryOf } from "../../../ports/transcript.ts";
import { judgeCount, MOST_DENSITY } from "../../journal/counts.ts";
import type { Journal } from "../../journal/journal.ts";
import { type Message, messagesOf, shownOf, succeeded } from "../../session/context.ts";
import type { Sent } from "../../side-requests/sent.ts";
import { CHARS_PER_TOKEN, sum, weigh } from "./weight.ts";

/** Pulls the density of a small context towards 1, where a provider's own hidden prompt would sway it. */
const PRIOR_WEIGHT = 1000;
/** Hosts and routers guess too, and guess higher: a request that they think too large gets no room for its reply. */
const UNCOUNTED_MARGIN = 1.15;
/** A count or a request below this share of what we expected has been pruned, or may have been. */
const PRUNED_BELOW = 0.9;

/** The context and its size, in tokens. */
export interface MeasuredContext {
  messages: Message[];
  tokens: number;
  /** What the request costs with no message in it. */
  fixed: number;
  /** How many of the first messages the provider has counted. */
  counted: number;
  /** The provider's latest count cannot be true, and has been ignored. */
  doubtsUsage: boolean;
  /** The tokens that a unit of weight is likely to be. */
  density: number;
  /** The most that it may turn out to be, in text that has not been counted. */
  worstDensity: number;
  likely: (message: Message) => number;
  worst: (message: Message) => number;
}

/** Estimates the size of the context, calibrated by the usage that the provider reports. */
export interface Gauge {
  /** `wasTruncated`: the latest count is of a request that the provider cut short. */
  read(branch: readonly Entry[], journal: Journal, wasTruncated: boolean): MeasuredContext;
}

export function createGauge(host: LlmHost, sent: Sent): Gauge {
  const weights = new WeakMap<Message, number>();
  let shown: { read: number; last?: Entry; messages: Message[]; weight: number } | undefined;
  let density = 1;
  let hidden = 0;
  /** The latest count that was looked at, and how many in a row up to it have been false. */
  let latest: { reply: Entry; falseCounts: number; isLow: boolean } | undefined;
  /** While an extension prunes the requests: what each message weighs as it goes out. */
  let pruned: Map<Message, number> | undefined;

  function weightOf(message: Message): number {
    let weight = weights.get(message);
    if (weight === undefined) weights.set(message, (weight = weigh(message)));
    return weight;
  }

  /** A plain turn only adds messages, and then only those are read. */
  function contextIn(branch: readonly Entry[]): { messages: Message[]; weight: number } {
    const before = shown && branch[shown.read - 1] === shown.last ? shown : undefined;
    const added = before ? branch.slice(before.read) : [];
    const kept = added.some(({ kind }) => kind === "edit" || kind === "summary") ? undefined : before;
    const fresh = kept ? messagesOf(added) : shownOf(branch);
    const weight = (kept?.weight ?? 0) + sum(fresh, weightOf);
    const messages = kept?.messages.concat(fresh) ?? fresh;
    shown = { read: branch.length, last: branch.at(-1), messages, weight };
    return shown;
  }

  /** Reads the whole context, so it is only for when a count has given cause. Undefined if little is pruned. */
  function prunedWeights(messages: readonly Message[], stored: number): Map<Message, number> | undefined {
    const outgoingWeight = (message: Message): number => {
      const outgoing = sent.of(message);
      if (outgoing === null) return 0;
      return outgoing === undefined || outgoing === message ? weightOf(message) : weigh(outgoing);
    };
    const found = new Map(messages.map((message) => [message, outgoingWeight(message)]));
    return sum([...found.values()], (weight) => weight) < stored * PRUNED_BELOW ? found : undefined;
  }

  const preamble = (): number => (host.preambleChars?.() ?? 0) / CHARS_PER_TOKEN;

  function calibrate(weight: number, tokens: number): void {
    density = Math.min(MOST_DENSITY, (tokens + PRIOR_WEIGHT) / (weight + PRIOR_WEIGHT));
    hidden = tokens - weight * density;
  }

  return {
    read(branch, journal, wasTruncated) {
      const { messages, weight: stored } = contextIn(branch);
      const sentWeightOf = (message: Message): number => pruned?.get(message) ?? weightOf(message);
      const total = (): number => (pruned ? sum(messages, sentWeightOf) : stored);
      const reply = lastUsage(branch);
      const replyAt = reply ? messages.findLastIndex(({ id }) => id === reply.id) : -1;
      if (reply?.inputTokens && replyAt > 0 && reply !== latest?.reply) {
        const sentWeight = preamble() + total() - sum(messages.slice(replyAt), sentWeightOf);
        const tokens = reply.inputTokens;
        const isLow = tokens < (hidden + sentWeight * density) * PRUNED_BELOW;
        const verdict = judgeCount(journal, { tokens, weight: sentWeight, window: host.model().window });
        if (verdict === "true") calibrate(sentWeight, tokens);
        latest = { reply, isLow, falseCounts: verdict === "too-large" ? (latest?.falseCounts ?? 0) + 1 : 0 };
      }
      // This comes second, as the count was of the request before, in which less may have been pruned.
      if (pruned || latest?.isLow) {
        const found = prunedWeights(messages, stored);
        // Until now, low counts were put down to large tokens.
        if (found && !pruned) [density, hidden] = [Math.max(1, density), 0];
        pruned = found;
      }
      // Counts that are wrong time after time, as running totals are, were wrong before it showed.
      const falseCounts = latest?.falseCounts ?? 0;
      if (falseCounts > 1 || (wasTruncated && density < 1)) [density, hidden] = [1, 0];

      const doubtsUsage = journal.counts.isDoubted || falseCounts > 0;
      const likelyDensity = density;
      const worstDensity = Math.max(1, density) * UNCOUNTED_MARGIN;
      const likely = (message: Message): number => sentWeightOf(message) * likelyDensity;
      const worst = (message: Message): number => sentWeightOf(message) * worstDensity;
      const fixed = Math.max(0, hidden + preamble() * density);
      return {
        messages,
        tokens: Math.round(fixed + total() * density),
        fixed,
        counted: doubtsUsage || wasTruncated ? 0 : Math.max(0, replyAt),
        doubtsUsage,
        density,
        worstDensity,
        likely,
        worst,
      };
    },
  };
}

/** The latest reply whose usage describes the context as it is: nothing before it has been edited or compacted since. */
function lastUsage(branch: readonly Entry[]): EntryOf<"reply"> | undefined {
  const editedEarlier = new Set<string>();
  for (let index = branch.length - 1; index >= 0; index--) {
    const entry = branch[index];
    if (!entry || entry.kind === "summary") break;
    if (entry.kind === "edit") editedEarlier.add(entry.targetId);
    const wasEdited = editedEarlier.delete(entry.id);
    if (entry.kind === "reply" && entry.inputTokens && succeeded(entry) && !wasEdited) {
      return editedEarlier.size === 0 ? entry : undefined;
    }
  }
  return undefined;
}
