import type { Draft } from "../../ports/transcript.ts";
import type { Restrictions } from "../session/restrictions.ts";
import type { Away, Block, Lesson } from "./failure-records.ts";
import type { RecordedDecision, Timed } from "./records.ts";

/** The part of the journal that follows failed requests, and what was learnt from them. */
export interface FailureState {
  trouble: Trouble;
  /** `trouble` as it was before the latest good reply, in case that reply turns out to be an error in disguise. */
  troubleBeforeReply: Trouble;
  /** What was on trial when a request passed, until it has been appended. */
  proven?: { drafts: Draft[]; lesson?: Lesson };
  /** The latest good reply answered a request that was changed on a guess. The change has not been saved. */
  helpedOnce?: { rule?: string; drafts: Draft[]; lesson?: Lesson };
  /** The restrictions on record. */
  restrictions: Restrictions;
  /** Of the latest good replies, how many in a row had nothing in them, and how many stated no cost. */
  blankReplies: number;
  costlessReplies: number;
  /** The largest request that has passed since the answering model last changed. */
  accepted: { model?: string; tokens: number };
  /** The models that have given a good reply. */
  answered: Set<string>;
  lessons: Map<string, Timed<Lesson>>;
  blocks: Map<string, Block>;
  away?: Away;
  /** A filter ended the run, and the user has since asked to recover it. */
  refusal?: "stands" | "recovering";
}

/** The failed requests since the last good reply or message from the user. */
export interface Trouble {
  failures: number;
  /** Epoch ms of the first decision about them. */
  since?: number;
  decisions: RecordedDecision[];
  trial: Draft[];
}

export const newTrouble = (): Trouble => ({ failures: 0, decisions: [], trial: [] });

export function newFailureState(): FailureState {
  return {
    trouble: newTrouble(),
    troubleBeforeReply: newTrouble(),
    restrictions: {},
    blankReplies: 0,
    costlessReplies: 0,
    accepted: { tokens: 0 },
    answered: new Set(),
    lessons: new Map(),
    blocks: new Map(),
  };
}

/** Until a request passes, the size in tokens that a rejection has set for the next ones. */
export function squeezedTo({ trouble }: FailureState): number {
  return latestChange(trouble)?.squeezeTo ?? Infinity;
}

/** The decision that last changed the rejected request, or sent it whole to another model. */
export function latestChange({ decisions }: Trouble): RecordedDecision | undefined {
  return decisions.findLast(({ action }) => ["make-room", "repair", "fall-back"].includes(action));
}

/** The trouble as it stands if the latest good reply was one more error in disguise. */
export function troubleIfReplyFailed({ troubleBeforeReply: before }: FailureState): Trouble {
  return { ...before, failures: before.failures + 1, trial: [] };
}
