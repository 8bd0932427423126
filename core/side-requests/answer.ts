import type { Completion, SideRequest } from "../../ports/llm-host.ts";
import type { Reply, Usage } from "../../ports/transcript.ts";
import { weighText } from "../compaction/measuring/weight.ts";

/* The rules that every host's `complete` shares: how much a side answer may take, whether it is whole, what it cost. */

/** Some models think before they answer whatever they are told, and that counts towards the output limit. */
const THINKING_TOKENS = 4096;

/** Whether only the first word of the answer counts. A request that names no purpose wants all of it. */
export function wantsOneWord({ purpose = "summary" }: SideRequest): boolean {
  return purpose !== "summary";
}

/** The output limit to ask for: the answer and any thinking before it, within what the model can write. */
export function outputLimitFor({ maxTokens }: SideRequest, model: { thinks: boolean; maxOutput?: number }): number {
  return Math.min(maxTokens + (model.thinks ? THINKING_TOKENS : 0), model.maxOutput || Infinity);
}

/** An answer that calls a tool is a failure. So is one that was cut short, unless only its first word counts. */
export function completionOf(
  request: SideRequest,
  { stop, text, hasCall, error }: Pick<Reply, "stop" | "text" | "error"> & { hasCall: boolean },
): Completion {
  if (error) return { ok: false, error };
  if (hasCall || stop === "toolUse") return { ok: false, error: "the model called a tool" };
  if (stop === "stop" || (stop === "length" && wantsOneWord(request))) return { ok: true, text };
  if (stop === "length") return { ok: false, error: "the answer reached the output limit" };
  return { ok: false, error: stop === "aborted" ? "cancelled" : `the answer ended with "${stop}"` };
}

/**
 * A provider bills a request that was cancelled, and never says how much. This is our estimate, for the host to price.
 * `last` is what the agent's last request used, and `received` is the text and thinking that had arrived.
 */
export function tokensOfCancelled(
  request: SideRequest,
  last: Usage | undefined,
  received: string,
): Omit<Usage, "cost"> {
  const repeated = request.followsLastRequest && last ? last.input + last.cacheRead + last.cacheWrite : 0;
  const cacheRead = last?.cacheRead || last?.cacheWrite ? repeated : 0;
  const asked = weighText((request.followsLastRequest ? (request.reply ?? "") : request.system) + request.prompt);
  return { input: repeated - cacheRead + asked, output: weighText(received), cacheRead, cacheWrite: 0 };
}
