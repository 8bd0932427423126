import type { LlmHost } from "../../ports/llm-host.ts";
import type { Entry } from "../../ports/transcript.ts";
import { clippedBy } from "../compaction/recall/history.ts";
import { load } from "../compaction/cutting/room.ts";
import type { Occupancy } from "../compaction/measuring/occupancy.ts";

/** In tokens: what the instructions take, and what the notes need at most. */
const INSTRUCTIONS = 400;
const ANSWER = 3000;

/** How many messages of the context the agent's last request held, if a summary can be made from that request. */
export function heldByLastRequest(
  { branch, context, budget, wasTruncated }: Occupancy,
  host: LlmHost,
): number | undefined {
  const replyAt = context.messages.findLastIndex(({ kind }) => kind === "reply");
  const reply = context.messages[replyAt];
  if (reply?.kind !== "reply" || replyAt === 0 || wasTruncated || !host.holdsLastRequest?.()) return undefined;

  const reported = context.doubtsUsage ? 0 : (reply.inputTokens ?? 0);
  const tokens = reported || context.fixed + load(context, replyAt);
  const hasRoom = tokens + INSTRUCTIONS + Math.min(ANSWER, budget.narrative) <= budget.window;
  return hasRoom && !wasCensoredSince(reply, branch) ? replyAt : undefined;
}

/** Whether someone else has since edited what came before this reply. Its request still holds the old text. */
function wasCensoredSince(reply: Entry, branch: readonly Entry[]): boolean {
  const later = branch.slice(branch.findLastIndex(({ id }) => id === reply.id));
  const harmless = new Set(later.flatMap((entry) => [entry.id, ...clippedBy(entry)]));
  return later.some((entry) => entry.kind === "edit" && !harmless.has(entry.targetId));
}
