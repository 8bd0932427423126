import { isSubstantive } from "../authorship.ts";
import type { Message } from "../context.ts";
import { howToGet } from "./clip.ts";
import { evenCap, shrink, sum, weighText } from "./weight.ts";

/** The tags around a request. */
const FRAME_WEIGHT = 11;
/** A request up to this size counts as a rule: it is never clipped, and is dropped only when nothing longer is left. */
const RULE_WEIGHT = 120;

interface Request {
  message: Message;
  weight: number;
}

/**
 * The user's messages, word for word and in order, within `budget`. The first and the newest come first, with a
 * quarter each at the least. Long ones are clipped before any is dropped. Then go, oldest first, each bare
 * "continue", the long ones, and last the rules.
 */
export function carryRequests(
  messages: readonly Message[],
  budget: number,
  canRecall: boolean,
): { texts: string[]; dropped: number } {
  const all = messages
    .filter(({ text }) => text.trim())
    .map((message) => ({ message, weight: weighText(message.text) + FRAME_WEIGHT }));
  const ends = new Set([...all.slice(0, 1), ...all.slice(-1)]);
  const assured = (request: Request): number => Math.min(request.weight, ends.has(request) ? budget / 4 : RULE_WEIGHT);

  const worth = ({ message, weight }: Request): number => (!isSubstantive(message) ? 0 : weight > RULE_WEIGHT ? 1 : 2);
  const expendable = all.slice(1, -1).sort((a, b) => worth(a) - worth(b));
  const kept = new Set(all);
  let spare = budget - sum(all, assured);
  for (const request of expendable) {
    if (spare >= 0) break;
    kept.delete(request);
    spare += assured(request);
  }

  const extra = evenCap(
    [...kept].map((request) => request.weight - assured(request)),
    spare,
  );
  const texts = [...kept].map((request) => {
    const marker = (): string => `[… ${howToGet(request.message.id, canRecall)} …]`;
    return shrink(request.message.text, assured(request) + extra - FRAME_WEIGHT, marker);
  });
  return { texts, dropped: all.length - kept.size };
}
