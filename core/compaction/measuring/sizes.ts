import type { LlmHost } from "../../../ports/llm-host.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { type Message, shownOf, succeeded } from "../../session/context.ts";
import { fellShort } from "../../journal/counts.ts";
import { nameOf } from "../../session/model-names.ts";
import type { RequestSize } from "../../policies/policy.ts";
import type { Sent } from "../../side-requests/sent.ts";
import { CHARS_PER_TOKEN, weighText } from "./weight.ts";

/** A request that grew by less than this share of its step has lost something on the way out. */
const LEAST_GROWTH = 0.8;

/**
 * The sizes of the current model's requests since the context last changed other than by growing, oldest first. Empty
 * unless the last count fell short of what its step added, which takes only that step to tell, and the request really
 * grew by that step. An extension that prunes old results keeps the counts flat just as a truncating server does.
 */
export function requestSizes(branch: readonly Entry[], sent: Sent, host: LlmHost): RequestSize[] {
  const step = lastStep(branch);
  if (!step || !fellShort(step)) return [];
  if (host.requestGrowth && (host.requestGrowth() ?? 0) < step.addedChars * LEAST_GROWTH) return [];

  const comparable = new Set<string>();
  for (const entry of sinceLastChange(branch)) comparable.add(entry.id);

  const sizes: RequestSize[] = [];
  const preamble = (host.preambleChars?.() ?? 0) / CHARS_PER_TOKEN;
  const size = { stored: preamble, sent: preamble };
  for (const message of shownOf(branch)) {
    if (message.kind === "reply" && message.inputTokens && comparable.has(message.id))
      sizes.push({ ...size, reported: message.inputTokens });
    const outgoing = sent.of(message);
    size.stored += leastWeightOf(message);
    size.sent += outgoing ? leastWeightOf(outgoing) : 0;
  }
  return sizes;
}

/** What came between the last two requests that passed, in the session's text and in the provider's counts. */
function lastStep(branch: readonly Entry[]): { addedChars: number; addedTokens: number } | undefined {
  let latest: number | undefined;
  let addedChars = 0;
  for (const entry of sinceLastChange(branch)) {
    if (latest !== undefined && "text" in entry) addedChars += entry.text?.length ?? 0;
    if (entry.kind !== "reply" || !succeeded(entry)) continue;
    if (!entry.inputTokens) return undefined;
    if (latest !== undefined) return { addedChars, addedTokens: latest - entry.inputTokens };
    latest = entry.inputTokens;
  }
  return undefined;
}

/** Newest first, back to a summary, a clip or another model's reply. */
function* sinceLastChange(branch: readonly Entry[]): Generator<Entry> {
  let model: string | undefined;
  for (let index = branch.length - 1; index >= 0; index--) {
    const entry = branch[index];
    if (!entry || entry.kind === "summary" || (entry.kind === "edit" && entry.text !== null)) return;
    if (entry.kind === "reply" && entry.model && (model ??= nameOf(entry.model)) !== nameOf(entry.model)) return;
    yield entry;
  }
}

/** Without thinking and images, which a provider may rightly leave out. */
function leastWeightOf(message: Message): number {
  const args = message.kind === "reply" ? message.calls.map((call) => JSON.stringify(call.args)) : [];
  return weighText(message.text) + weighText(args.join());
}
