import type { Entry } from "../../ports/transcript.ts";
import { type Message, shownOf, succeeded } from "../context.ts";
import { nameOf } from "../model-names.ts";
import type { RequestSize } from "../policies/policy.ts";
import type { Sent } from "./sent.ts";
import { weighText } from "./weight.ts";

/**
 * The sizes of the current model's requests since the context last changed other than by growing, oldest first. Empty
 * unless the last count fell short of what its step added, which takes only that step to tell.
 */
export function requestSizes(branch: readonly Entry[], sent: Sent, preamble: () => number): RequestSize[] {
  if (!hasFallenShort(branch)) return [];
  const comparable = new Set<string>();
  for (const entry of sinceLastChange(branch)) comparable.add(entry.id);

  const sizes: RequestSize[] = [];
  const size = { stored: preamble(), sent: preamble() };
  for (const message of shownOf(branch)) {
    if (message.kind === "reply" && message.inputTokens && comparable.has(message.id))
      sizes.push({ ...size, reported: message.inputTokens });
    const outgoing = sent.of(message);
    size.stored += leastWeightOf(message);
    size.sent += outgoing ? leastWeightOf(outgoing) : 0;
  }
  return sizes;
}

function hasFallenShort(branch: readonly Entry[]): boolean {
  let latest: number | undefined;
  let addedChars = 0;
  for (const entry of sinceLastChange(branch)) {
    if (latest !== undefined && "text" in entry) addedChars += entry.text?.length ?? 0;
    if (entry.kind !== "reply" || !succeeded(entry)) continue;
    if (!entry.inputTokens) return false;
    // Half of the usual token for every four characters.
    if (latest !== undefined) return latest - entry.inputTokens < addedChars / 8;
    latest = entry.inputTokens;
  }
  return false;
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
