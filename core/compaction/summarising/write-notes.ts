import type { Message } from "../../session/context.ts";
import {
  askQuestion,
  inEitherForm,
  INSTRUCTION_TOKENS,
  type QuestionPorts,
  type SideFailure,
  type SideQuestion,
  type SideResult,
} from "../../side-requests/forms.ts";
import { NO_ANSWER } from "../../side-requests/send.ts";
import type { Budget } from "../measuring/budget.ts";
import { weighText } from "../measuring/weight.ts";
import { INTERRUPTION, NOTE_TAKER, type Notes, notesInstructions, readNotes } from "./notes-prompt.ts";
import { type Material, piecesOf, piecesOfNotes, quoted, quotedNotes } from "./pieces.ts";

/** Messages up to this weight may ride along with the agent's last request. Its output limit leaves room for no more. */
const MOST_APPENDED_WEIGHT = 2000;
const LEAST_PIECE_WEIGHT = 500;

export type NotesResult = SideResult<Notes>;

export interface NotesJob extends Material {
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
 * Has the session's model write notes on the work: from the agent's last request where it can, as the provider has
 * that cached and it lacks nothing, and else from the messages as text. Never rejects.
 */
export async function writeNotes(job: NotesJob, ports: QuestionPorts, signal: AbortSignal): Promise<NotesResult> {
  const asText = (): Promise<NotesResult> => fromText(job, ports, signal);
  const since = job.sinceLastRequest;
  if (!since) return asText();

  const appended = since.map((message) => quoted(message, job.isUsers));
  const isShort = weighText(appended.join("\n")) <= MOST_APPENDED_WEIGHT;
  const lately = isShort && since.length > 0 ? ["This has happened since, and is only a record:", ...appended] : [];
  async function following(): Promise<NotesResult> {
    const notes = await askForNotes([INTERRUPTION, ...lately], { ...job, followsLastRequest: true }, ports, signal);
    return notes.ok && !isShort
      ? fromText({ ...job, earlier: notes.text, messages: since ?? [] }, ports, signal)
      : notes;
  }
  // A summary that is only to save money is not worth a request that misses the cache.
  return job.budget.isEarly ? following() : inEitherForm({ following, asText }, ports.host);
}

/** A provider that rejects a piece for its size gets smaller ones, once. */
async function fromText(job: NotesJob, ports: QuestionPorts, signal: AbortSignal): Promise<NotesResult> {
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

async function inPieces(job: NotesJob, ports: QuestionPorts, signal: AbortSignal): Promise<NotesResult> {
  const { budget, worstDensity, earlier = "" } = job;
  const longest = budget.narrative / worstDensity;
  const whole = (budget.ceiling - budget.narrative) / worstDensity - INSTRUCTION_TOKENS;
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
  job: NotesJob & Pick<SideQuestion, "followsLastRequest">,
  ports: QuestionPorts,
  signal: AbortSignal,
): Promise<NotesResult> {
  const { budget, followsLastRequest } = job;
  const longest = budget.narrative / job.worstDensity;
  const question: SideQuestion = {
    purpose: "summary",
    system: NOTE_TAKER,
    parts: [...material, notesInstructions(longest)],
    maxTokens: budget.narrative,
    followsLastRequest,
    patience: { silenceMs: job.silenceMs },
  };

  async function once(): Promise<NotesResult> {
    const answer = await askQuestion(question, ports, signal);
    if (!answer.ok) return answer;
    const notes = readNotes(answer.text, longest, job.earlier);
    if (typeof notes === "string") return { ok: false, error: notes };
    // With the conversation before it, a model that writes a line or two has gone on with the task.
    if (notes.isThin && followsLastRequest) return { ok: false, error: "the model wrote no summary" };
    return { ok: true, ...notes };
  }

  const first = await once();
  if (first.ok || signal.aborted || budget.isEarly || !isWorthRepeating(first)) return first;
  if (first.fault?.curable) await ports.clock.sleepUntil(ports.clock.now() + job.pauseMs, signal);
  return once();
}

function isWorthRepeating({ fault, error }: SideFailure): boolean {
  if (!fault) return true;
  if (fault.curable) return error !== NO_ANSWER && fault.resetAt === undefined;
  return fault.kind === "other" && (fault.cause ?? "sample") === "sample";
}
