import type { Journal } from "../journal/journal.ts";

export interface Prompt {
  text: string;
  /** What came on standard input, and the files named with `@`. The host puts both before the text. */
  piped?: string;
  files?: string[];
  /** It is ours and not the user's: it asks the model to take up an earlier run. */
  isAutomatic?: boolean;
}

/** What a supervisor is to see through. */
export interface Job {
  /** Sent in order, each when the one before has finished. */
  prompts: Prompt[];
  /** Epoch ms, like `deadline`, which is Infinity when time is not bounded. */
  startedAt: number;
  deadline: number;
  maxRestarts: number;
  /** The command that must pass. The host runs it. */
  check?: string;
}

/** One start of the host. */
export interface LaunchPlan {
  number: number;
  isRestart: boolean;
  /** Which of the job's prompts the first of `prompts` is, or stands in for. */
  firstPrompt: number;
  prompts: Prompt[];
  automatic?: "restart" | "resume";
}

/** A prompt that the host reads as a command, which need not start a turn. */
export function isCommand({ text, piped }: Prompt): boolean {
  return (piped?.trim() || text).startsWith("/");
}

export function hasPassed(command: string, { check }: Journal): boolean {
  return check?.passed === true && check.command === command;
}

/**
 * The user's prompts that an earlier job never sent, and whether the first of them was the one in hand. None if the
 * user has written to the session since, for they have then moved on. A command that starts no turn leaves no record,
 * so `unsent` is how many were left by the supervisor's own count, if it lived to say.
 */
export function promptsLeft(
  { prompts, startedAt }: Pick<Job, "prompts" | "startedAt">,
  { launch, requests }: Journal,
  unsent = Infinity,
): { left: Prompt[]; wasInHand: boolean } {
  if (launch?.runStartedAt !== startedAt) return { left: [], wasInHand: false };
  const { prompt = 0, isAutomatic, hasBegun, requestsBefore } = launch;
  if (requests > requestsBefore + (isAutomatic ? 0 : 1)) return { left: [], wasInHand: false };
  const first = Math.max(!hasBegun && !isAutomatic ? prompt : prompt + 1, prompts.length - unsent);
  return { left: prompts.slice(first), wasInHand: first === prompt };
}
