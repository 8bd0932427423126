import type { Draft, Entry, Image } from "../../ports/transcript.ts";
import { count } from "../text/wording.ts";
import { NUDGE, RECALL_TOOL } from "./own-names.ts";
import { fingerprintOf, type Restrictions, restrictsAnything } from "./restrictions.ts";

/** A context as a model with these restrictions is sent it. A message that does not change stays the same object. */
export function restrict<Shown extends Entry>(context: Shown[], restrictions: Restrictions): Shown[] {
  if (!restrictsAnything(restrictions)) return context;
  const { ownNotes, thinkingOnEveryCall } = restrictions;
  const withinLimits = withAllowedImages(context, restrictions);
  const messages = ownNotes ? withoutStrayNotes(withinLimits, ownNotes) : withinLimits;
  if (!thinkingOnEveryCall) return messages;
  return messages.map((message) => (isCallWithoutThinking(message) ? { ...message, thinking: "" } : message));
}

export function imagesOf(message: Entry): readonly Image[] {
  return ("images" in message && !(message.kind === "note" && message.fixed) && message.images) || [];
}

export function isCallWithoutThinking(message: Entry): boolean {
  return message.kind === "reply" && message.calls.length > 0 && message.thinking === undefined;
}

/** Whether a message is one of ours that follows a tool's result or the user. Some servers want a reply in between. */
export function isStrayNote(context: readonly Entry[], index: number): boolean {
  const message = context[index];
  if (message?.kind !== "note" || (message.type !== NUDGE && !message.type.startsWith("stamina:"))) return false;
  let before = index - 1;
  while (isSilent(context[before])) before--;
  const kind = context[before]?.kind;
  return kind === "result" || kind === "user" || isStrayNote(context, before);
}

/** Hosts leave such a reply out of a request, so it separates nothing. */
function isSilent(message: Entry | undefined): boolean {
  return message?.kind === "reply" && message.calls.length === 0 && !message.text.trim();
}

function withoutStrayNotes<Shown extends Entry>(context: Shown[], fate: Restrictions["ownNotes"]): Shown[] {
  const kept: Shown[] = [];
  for (const [index, message] of context.entries()) {
    if (!isStrayNote(context, index)) {
      kept.push(message);
      continue;
    }
    while (isSilent(kept.at(-1))) kept.pop();
    const before = kept.at(-1);
    if (before && fate === "joined")
      kept[kept.length - 1] = { ...before, text: `${textOf(before)}\n\n${textOf(message)}`, native: undefined };
  }
  return kept;
}

function withAllowedImages<Shown extends Entry>(context: Shown[], restrictions: Restrictions): Shown[] {
  const allowed = Map.groupBy(allowedImages(context, restrictions), ({ holder }) => holder);
  return context.map((message) => {
    const images = allowed.get(message)?.map(({ image }) => image);
    const missing = imagesOf(message).length - (images?.length ?? 0);
    if (missing === 0) return message;
    const canRecall = message.id && restrictions.maxImages !== 0 && !restrictions.noOwnTools;
    const where = canRecall ? ` ${RECALL_TOOL} has the entry "${message.id}".` : "";
    const note = `[pi-stamina left out ${count(missing, "image")} that this model does not take.${where}]`;
    return { ...message, text: `${textOf(message)}\n${note}`.trimStart(), images, native: undefined };
  });
}

/**
 * Each time the images pass a limit, the oldest go until half of it is free, so that the start of the request and with
 * it the provider's cache stay the same for many turns. With a limit of 4, the fifth image leaves the last two. The
 * images of the newest message have not been looked at yet, so they may fill the limit.
 */
function allowedImages(
  context: readonly Entry[],
  { maxImages = Infinity, maxImageBytes = Infinity, refusedImages }: Restrictions,
): { holder: Entry; image: Image }[] {
  const refused = new Set(refusedImages);
  const kept: { holder: Entry; image: Image }[] = [];
  let bytes = 0;
  const exceeds = (share: number): boolean => kept.length > maxImages * share || bytes > maxImageBytes * share;
  for (const holder of context) {
    for (const image of imagesOf(holder).filter((each) => !refused.has(fingerprintOf(each)))) {
      kept.push({ holder, image });
      bytes += image.data.length;
    }
    if (!exceeds(1)) continue;
    while (exceeds(kept[0]?.holder === holder ? 1 : 0.5)) bytes -= kept.shift()?.image.data.length ?? 0;
  }
  return kept;
}

export function textOf(draft: Draft | null): string {
  return (draft && "text" in draft && draft.text) || "";
}
