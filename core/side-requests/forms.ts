import type { LlmHost, SideRequest } from "../../ports/llm-host.ts";
import type { Entry } from "../../ports/transcript.ts";
import { load } from "../compaction/cutting/room.ts";
import type { Occupancy } from "../compaction/measuring/occupancy.ts";
import { clippedBy } from "../compaction/recall/history.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import { errorReader } from "../reading/readers.ts";
import { tagged } from "../text/quoting.ts";
import { askAside, NO_ANSWER, type Patience, type SidePorts } from "./send.ts";
import type { Sent } from "./sent.ts";

/*
 * A summary or an opinion goes out in one of two forms. It follows the agent's last request where it can, since the
 * provider has that cached and it lacks nothing. Otherwise it goes as text, and quotes what the model needs to know.
 */

/** In tokens: the most that our own wording takes in a question. */
export const INSTRUCTION_TOKENS = 400;
const QUOTATION = /^(<([\w-]+)[^>\n]*>\n)([^]*?)(?=\n<\/\2>$)/gm;

export interface SideQuestion extends Omit<SideRequest, "prompt" | "onContent"> {
  purpose: NonNullable<SideRequest["purpose"]>;
  /** The paragraphs of the prompt. What is quoted from the session must stand between tags, as `tagged` writes them. */
  parts: readonly string[];
  patience: Patience;
}

export interface QuestionPorts extends SidePorts {
  sent: Sent;
}

/** `fault` is absent when the request passed and its answer was of no use. */
export interface SideFailure {
  ok: false;
  error: string;
  fault?: ProviderFault;
}

export type SideResult<Answer> = ({ ok: true } & Answer) | SideFailure;

/**
 * How many messages of the context the agent's last request held. Undefined if that request cannot be sent again, or
 * has no room for our instructions and `moreTokens`.
 */
export function heldByLastRequest(
  { branch, context, budget, wasTruncated }: Occupancy,
  host: LlmHost,
  moreTokens: number,
): number | undefined {
  const replyAt = context.messages.findLastIndex(({ kind }) => kind === "reply");
  const reply = context.messages[replyAt];
  if (reply?.kind !== "reply" || replyAt === 0 || wasTruncated || !host.holdsLastRequest?.()) return undefined;

  const reported = context.doubtsUsage ? 0 : (reply.inputTokens ?? 0);
  const tokens = reported || context.fixed + load(context, replyAt);
  const hasRoom = tokens + INSTRUCTION_TOKENS + moreTokens <= budget.window;
  return hasRoom && !wasCensoredSince(reply, branch) ? replyAt : undefined;
}

/** Whether someone else has since edited what came before this reply. Its request still holds the old text. */
function wasCensoredSince(reply: Entry, branch: readonly Entry[]): boolean {
  const later = branch.slice(branch.findLastIndex(({ id }) => id === reply.id));
  const harmless = new Set(later.flatMap((entry) => [entry.id, ...clippedBy(entry)]));
  return later.some((entry) => entry.kind === "edit" && !harmless.has(entry.targetId));
}

/** Tries the first form where there is one, and then the text if that may end otherwise. */
export async function inEitherForm<Answer>(
  forms: { following?: () => Promise<SideResult<Answer>>; asText: () => Promise<SideResult<Answer>> },
  host: LlmHost,
): Promise<SideResult<Answer>> {
  const first = await forms.following?.();
  if (!first) return forms.asText();
  if (first.ok) return first;
  // Another form cures no outage, unless a router sends it elsewhere. Content that a filter refused is never reworded.
  const isFinal = (first.fault?.curable && !host.model().isRouter) || first.fault?.cause === "content";
  return isFinal ? first : forms.asText();
}

/** Sends one question, without the words that the host's filters withhold, and reads any failure. Never rejects. */
export async function askQuestion(
  { parts, patience, reply, ...question }: SideQuestion,
  ports: QuestionPorts,
  signal: AbortSignal,
): Promise<SideResult<{ text: string }>> {
  const redact = ports.sent.redactor();
  // Our own wording stays as it is, even where a filter has withheld one of its words.
  const body = parts
    .join("\n\n")
    .replace(QUOTATION, (_all, opening: string, _tag, text: string) => opening + redact(text));
  const prompt = tagged("side_request", body, `purpose="${question.purpose}"`);
  const answer = await askAside(
    { ...question, prompt, ...(reply && { reply: redact(reply) }) },
    patience,
    ports,
    signal,
  );
  if (signal.aborted) return { ok: false, error: "cancelled" };
  if (answer.ok) return answer;

  const { error: message, status, headers } = answer;
  if (message === NO_ANSWER)
    return { ok: false, error: message, fault: { kind: "other", curable: true, gist: message } };
  const { classifyProviderError } = await errorReader();
  const { provider } = ports.host.model();
  const fault = classifyProviderError({ message, status, headers, now: ports.clock.now(), provider });
  return { ok: false, error: fault.gist, fault };
}
