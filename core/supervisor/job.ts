import type { Journal } from "../journal/journal.ts";
import type { Spending } from "../journal/launch.ts";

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
  /** Epoch ms, like `deadline`, which is Infinity when the budget sets no time. */
  startedAt: number;
  deadline: number;
  /** The flag that set the deadline, if one did. */
  timeSetBy?: string;
  maxRestarts: number;
  /** The command that must pass. The host runs it. */
  check?: string;
  /** What a crashed run had spent, where this one goes on with its budget. */
  spentBefore?: Spending;
}

/** One start of the host. */
export interface LaunchPlan {
  number: number;
  isRestart: boolean;
  /** Which of the job's prompts the first of `prompts` is, or stands in for. */
  firstPrompt: number;
  prompts: Prompt[];
  automatic?: "restart" | "resume";
  /** Which is the last of the job's prompts, as the job now stands. */
  lastPrompt: number;
  spentBefore: Spending;
}

/** A prompt that the host reads as a command, which need not start a turn. */
export function isCommand({ text, piped }: Prompt): boolean {
  return (piped?.trim() || text).startsWith("/");
}

export function hasPassed(command: string, { check }: Journal): boolean {
  return check?.passed === true && check.command === command;
}

/**
 * The user's prompts that a job has not sent, and whether the first of them was the one in hand. A command that starts
 * no turn leaves no record, so `unsent` is how many were left when the supervisor last counted, if it ever did.
 */
export function promptsLeft(
  { prompts, startedAt }: Pick<Job, "prompts" | "startedAt">,
  journal: Journal,
  unsent?: number,
): { left: Prompt[]; wasInHand: boolean } {
  const launch = journal.launch?.runStartedAt === startedAt ? journal.launch : undefined;
  const inHand = launch?.prompt ?? 0;
  const isSent = launch?.hasBegun || launch?.isAutomatic;
  const byCount = prompts.length - (unsent ?? (launch ? Infinity : 0));
  const first = Math.max(isSent ? inHand + 1 : inHand, byCount);
  const left = prompts.slice(first).filter(({ isAutomatic }) => !isAutomatic);
  return { left, wasInHand: first === inHand && left.length > 0 && left[0] === prompts[first] };
}
