import type { SideRequest } from "../../../ports/llm-host.ts";
import type { Message } from "../../session/context.ts";
import type { ProviderFault } from "../../reading/errors/index.ts";
import { errorReader } from "../../reading/readers.ts";
import { askAside, NO_ANSWER, type SidePorts } from "../../side-requests/send.ts";
import type { Budget } from "../measuring/budget.ts";
import { INTERRUPTION, NOTE_TAKER, type Notes, notesPrompt, readNotes } from "./notes.ts";
import { type Material, piecesOf, piecesOfNotes, quoted, quotedNotes } from "./pieces.ts";
import { weighText } from "../measuring/weight.ts";

const INSTRUCTION_WEIGHT = 400;
/** Messages up to this weight may ride along with the agent's last request. Its output limit leaves room for no more. */
const MOST_APPENDED_WEIGHT = 2000;
const LEAST_PIECE_WEIGHT = 500;

/** `fault` is absent when the request passed and its answer was of no use. */
export interface NarrativeFailure {
  ok: false;
  error: string;
  fault?: ProviderFault;
}
export type Narrative = ({ ok: true } & Notes) | NarrativeFailure;

export interface NarrativeJob extends Material {
  /** What stands for the conversation before `messages`. */
  earlier: string | undefined;
  /** Where the agent's last request can be sent again: those of `messages` that it did not hold. */
  sinceLastRequest: readonly Message[] | undefined;
  budget: Budget;
  worstDensity: number;
  silenceMs: number;
  /** Before the second try of a request. */
  pauseMs: number;
}

/**
 * Has the session's model write an account of the work: from the agent's last request where it can, as the provider has
 * that cached and it lacks nothing, and else from the messages as text. Never rejects.
 */
export async function narrate(job: NarrativeJob, ports: SidePorts, signal: AbortSignal): Promise<Narrative> {
  const since = job.sinceLastRequest;
  if (!since) return fromText(job, ports, signal);

  const appended = since.map((message) => quoted(message, job.isUsers));
  const isShort = weighText(appended.join("\n")) <= MOST_APPENDED_WEIGHT;
  const lately = isShort && since.length > 0 ? ["This has happened since, and is only a record:", ...appended] : [];
  const notes = await askForNotes([INTERRUPTION, ...lately], { ...job, followsLastRequest: true }, ports, signal);
  if (notes.ok) return isShort ? notes : fromText({ ...job, earlier: notes.text, messages: since }, ports, signal);
  // A summary that is only to save money is not worth a request that misses the cache.
  if (job.budget.isEarly) return notes;
  // Another form of request cures no outage, unless a router sends it elsewhere. Refused content is never reworded.
  const isFinal = (notes.fault?.curable && !ports.host.model().isRouter) || notes.fault?.cause === "content";
  return isFinal ? notes : fromText(job, ports, signal);
}

/** A provider that rejects a piece for its size gets smaller ones, once. */
async function fromText(job: NarrativeJob, ports: SidePorts, signal: AbortSignal): Promise<Narrative> {
  const { ceiling, narrative } = job.budget;
  const notes = await inPieces(job, ports, signal);
  if (notes.ok || notes.fault?.kind !== "overflow") return notes;
  const share = Math.min(0.5, ((notes.fault.windowTokens ?? Infinity) * 0.8) / ceiling);
  const budget = {
    ...job.budget,
    ceiling: ceiling * share,
    narrative: Math.floor(Math.min(narrative, (ceiling * share) / 4)),
  };
  return inPieces({ ...job, budget }, ports, signal);
}

async function inPieces(job: NarrativeJob, ports: SidePorts, signal: AbortSignal): Promise<Narrative> {
  const { budget, worstDensity, earlier = "" } = job;
  const longest = budget.narrative / worstDensity;
  const whole = (budget.ceiling - budget.narrative) / worstDensity - INSTRUCTION_WEIGHT;
  const fitsBeside = weighText(earlier) <= whole / 2;
  const room = Math.max(LEAST_PIECE_WEIGHT, whole - Math.max(longest, fitsBeside ? weighText(earlier) : 0));
  const pieces = [...(fitsBeside ? [] : piecesOfNotes(earlier, room)), ...piecesOf(job, room)];

  let before = fitsBeside ? earlier : "";
  let written: Notes = { text: "", isThin: true };
  for (const piece of pieces.length > 0 ? pieces : [""]) {
    const material = before ? [quotedNotes(before), piece] : [piece];
    const notes = await askForNotes(material, { ...job, earlier: before }, ports, signal);
    if (!notes.ok) return notes;
    const after = (kept: string): string => (notes.isThin ? `${kept}\n${notes.text}`.trim() : notes.text);
    before = after(before);
    written = { text: after(written.text), isThin: notes.isThin };
  }
  return { ok: true, ...written };
}

/** Tries twice, where the summary is needed and a second try may end otherwise. */
async function askForNotes(
  material: readonly string[],
  job: NarrativeJob & Pick<SideRequest, "followsLastRequest">,
  ports: SidePorts,
  signal: AbortSignal,
): Promise<Narrative> {
  const { budget, followsLastRequest } = job;
  const longest = budget.narrative / job.worstDensity;
  const prompt = notesPrompt(material, longest);
  const request: SideRequest = {
    purpose: "summary",
    system: NOTE_TAKER,
    prompt,
    maxTokens: budget.narrative,
    followsLastRequest,
  };

  async function once(): Promise<Narrative> {
    const answer = await askAside(request, { ms: job.silenceMs, isForSilence: true }, ports, signal);
    if (signal.aborted) return { ok: false, error: "cancelled" };
    if (answer.ok) {
      const notes = readNotes(answer.text, longest, job.earlier);
      if (typeof notes === "string") return { ok: false, error: notes };
      // With the conversation before it, a model that writes a line or two has gone on with the task.
      return notes.isThin && followsLastRequest
        ? { ok: false, error: "the model wrote no summary" }
        : { ok: true, ...notes };
    }
    const { error: message, status, headers } = answer;
    if (message === NO_ANSWER)
      return { ok: false, error: message, fault: { kind: "other", curable: true, gist: message } };
    const { classifyProviderError } = await errorReader();
    const fault = classifyProviderError({
      message,
      status,
      headers,
      now: ports.clock.now(),
      provider: ports.host.model().provider,
    });
    return { ok: false, error: fault.gist, fault };
  }

  const first = await once();
  if (first.ok || signal.aborted || budget.isEarly || !isWorthRepeating(first)) return first;
  if (first.fault?.curable) await ports.clock.sleepUntil(ports.clock.now() + job.pauseMs, signal);
  return once();
}

function isWorthRepeating({ fault, error }: NarrativeFailure): boolean {
  if (!fault) return true;
  if (fault.curable) return error !== NO_ANSWER && fault.resetAt === undefined;
  return fault.kind === "other" && (fault.cause ?? "sample") === "sample";
}
