import type { ModelMessage } from "ai";
import { type Message, redactorFor, shownOf, textOf, trialIn, withPending } from "../../core/index.ts";
import type { Outgoing } from "../../ports/llm-host.ts";
import type { Draft, Entry } from "../../ports/transcript.ts";
import { draftsOf } from "./drafts.ts";

/**
 * Pairs the context of `branch` with what a `prepareStep` has made of it. The SDK's messages carry no ids, so they are
 * told by their call, or by their text, or else by their order among those of their role that are left.
 */
export function pairWithSent(branch: readonly Entry[], messages: readonly ModelMessage[]): Outgoing[] {
  const context = shownOf(withPending(branch, trialIn(branch)));
  const sent = messages.flatMap(draftsOf);
  const alike = Map.groupBy(sent, markOf);
  // From the newest, as it is the oldest messages that a `prepareStep` drops.
  const copies = new Map(context.toReversed().map((stored) => [stored, alike.get(markOf(stored))?.pop()]));

  const taken = new Set(copies.values());
  const spare = Map.groupBy(
    sent.filter((draft) => !taken.has(draft) && !callIdOf(draft)),
    roleOf,
  );
  const unpaired = Map.groupBy(
    context.filter((stored) => !copies.get(stored) && !callIdOf(stored) && stored.text.trim()),
    roleOf,
  );
  for (const [role, changed] of unpaired) {
    const candidates = spare.get(role) ?? [];
    if (candidates.length === 0) continue;
    // Messages were added or dropped as well as changed. Each then keeps only the words that went out in that role.
    const redact = redactorFor([{ given: changed.map(textOf), sent: candidates.map(textOf) }]);
    for (const [index, stored] of changed.entries()) {
      const isInOrder = candidates.length === changed.length;
      copies.set(stored, isInOrder ? candidates[index] : { kind: "user", text: redact(stored.text) });
    }
  }
  return context.map((stored) => ({ stored, sent: copies.get(stored) ?? null }));
}

/** The SDK has our notes and summaries in the user's role. */
const roleOf = ({ kind }: Draft | Message): string => (kind === "reply" || kind === "result" ? kind : "user");
const markOf = (draft: Draft): string => `${roleOf(draft)} ${callIdOf(draft) ?? textOf(draft)}`;

function callIdOf(draft: Draft): string | undefined {
  return draft.kind === "result" ? draft.callId : draft.kind === "reply" ? draft.calls[0]?.id : undefined;
}
