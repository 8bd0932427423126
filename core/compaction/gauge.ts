import type { LlmHost } from "../../ports/llm-host.ts";
import type { Entry, EntryOf } from "../../ports/transcript.ts";
import { shownOf, type Message, succeeded } from "../context.ts";
import { CHARS_PER_TOKEN, sum, weigh } from "./weight.ts";

/** Tokens for each unit of weight. A report outside these bounds is not about our text. */
const LEAST_DENSITY = 0.4;
const MOST_DENSITY = 3;
/** Pulls the density of a small context towards 1, where a provider's own hidden prompt would sway it. */
const PRIOR_WEIGHT = 1000;
/** Hosts and routers guess too, and guess higher: a request that they think too large gets no room for its reply. */
const UNCOUNTED_MARGIN = 1.15;

/** The context and its size, in tokens. */
export interface Reading {
  messages: Message[];
  tokens: number;
  /** What the request costs with no message in it. */
  fixed: number;
  /** How many of the first messages the provider has counted. */
  counted: number;
  /** The most tokens that a unit of weight may turn out to be, in text that has not been counted. */
  worstDensity: number;
  likely: (message: Message) => number;
  worst: (message: Message) => number;
}

/** Estimates the size of the context, calibrated by the usage that the provider reports. */
export interface Gauge {
  read(branch: readonly Entry[]): Reading;
}

export function createGauge(host: LlmHost): Gauge {
  const weights = new WeakMap<Message, number>();
  let density = 1;
  let hidden = 0;
  let calibratedBy: Entry | undefined;

  function weightOf(message: Message): number {
    let weight = weights.get(message);
    if (weight === undefined) weights.set(message, (weight = weigh(message)));
    return weight;
  }

  const preamble = (): number => (host.preambleChars?.() ?? 0) / CHARS_PER_TOKEN;

  function calibrate(messages: readonly Message[], tokens: number): void {
    const weight = preamble() + sum(messages, weightOf);
    if (tokens < weight * LEAST_DENSITY) return;
    density = Math.min(MOST_DENSITY, (tokens + PRIOR_WEIGHT) / (weight + PRIOR_WEIGHT));
    hidden = tokens - weight * density;
  }

  return {
    read(branch) {
      const messages = shownOf(branch);
      const reply = lastTrustedUsage(branch);
      const counted = reply
        ? Math.max(
            0,
            messages.findLastIndex(({ id }) => id === reply.id),
          )
        : 0;
      if (reply?.inputTokens && counted > 0 && reply !== calibratedBy) {
        calibratedBy = reply;
        calibrate(messages.slice(0, counted), reply.inputTokens);
      }
      const likelyDensity = density;
      const worstDensity = Math.max(1, density) * UNCOUNTED_MARGIN;
      const likely = (message: Message): number => weightOf(message) * likelyDensity;
      const worst = (message: Message): number => weightOf(message) * worstDensity;
      const fixed = Math.max(0, hidden + preamble() * density);
      return {
        messages,
        tokens: Math.round(fixed + sum(messages, likely)),
        fixed,
        counted,
        worstDensity,
        likely,
        worst,
      };
    },
  };
}

/** The latest reply whose usage describes the context as it is: nothing before it has been edited or compacted since. */
function lastTrustedUsage(branch: readonly Entry[]): EntryOf<"reply"> | undefined {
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
