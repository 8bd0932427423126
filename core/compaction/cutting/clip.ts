import type { Draft, Edit } from "../../../ports/transcript.ts";
import type { Message } from "../../session/context.ts";
import { CLIPPED, RECALL_TOOL } from "../../session/own-names.ts";
import { count } from "../../text/wording.ts";
import type { MeasuredContext } from "../measuring/gauge.ts";
import { asSent, type Sent } from "../../side-requests/sent.ts";
import { evenCap, shrink, weigh } from "../measuring/weight.ts";

/** Room for the marker and a line or two on each side. */
export const LEAST_CLIPPED_WEIGHT = 100;
const ENVELOPE_WEIGHT = 10;

/** Replies are never clipped: they may hold signed thinking, and their calls must stay whole. */
export function isClippable(message: Message): boolean {
  if (message.kind === "note") return !message.fixed;
  return message.kind === "result" || message.kind === "user";
}

/** Messages that are to be clipped, all to one weight. */
export interface ClipPlan {
  messages: readonly Message[];
  weight: number;
}

/**
 * Clips the largest of `clippable`, so that together they take at most the first of `targets` (in tokens) that can be
 * met. Undefined when none can.
 */
export function clipToFit(
  clippable: readonly Message[],
  context: MeasuredContext,
  targets: number[],
): ClipPlan | undefined {
  const weight = targets
    .map((target) => evenCap(clippable.map(context.worst), target) / context.worstDensity)
    .find((cap) => cap >= LEAST_CLIPPED_WEIGHT - 1);
  if (weight === undefined) return undefined;
  return { messages: clippable.filter((message) => context.worst(message) > weight * context.worstDensity), weight };
}

/**
 * The entries that carry out a plan. A cut through a secret would hide it from a redactor, so each clip is made from
 * the filtered text, and none is made until all of that is known.
 */
export function clipDrafts({ messages, weight }: ClipPlan, sent: Sent, canRecall: boolean): Draft[] {
  if (messages.some((message) => sent.of(message) === undefined)) return [];
  const edits = asSent(messages, sent)
    .filter((message) => weigh(message) > weight)
    .map((message) => clip(message, weight - ENVELOPE_WEIGHT, canRecall));
  if (edits.length === 0) return [];
  return [{ kind: "record", type: CLIPPED, data: { version: 1, ids: edits.map((edit) => edit.targetId) } }, ...edits];
}

function clip(message: Message, weight: number, canRecall: boolean): Edit {
  const rest = howToGet(message.id, canRecall);
  const images = "images" in message && message.images?.length;
  const ending = images ? `\n[pi-stamina left out ${count(images, "image")} to fit the context. ${rest}]` : "";
  const marker = (): string => `[pi-stamina left out the middle to fit the context. ${rest}]`;
  return {
    kind: "edit",
    targetId: message.id,
    text: shrink(message.text, weight - ending.length / 4, marker) + ending,
  };
}

export function howToGet(id: string, canRecall: boolean): string {
  return canRecall ? `Read it with ${RECALL_TOOL}, id "${id}".` : `The session's entry "${id}" holds it whole.`;
}
