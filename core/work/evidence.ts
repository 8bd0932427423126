import type { Usage } from "../../ports/transcript.ts";
import type { Settings } from "../settings/schema.ts";

/** What the gates at the end of a run can have found out. */
export interface WorkEvidence {
  check: CheckResult;
  /** Null where nobody tracks the run's changes. */
  work: WorkFindings | null;
  /** Whether the user asked for the changes that put a pass in doubt. "none" when there is no readable opinion. */
  doubt: "asked" | "unasked" | "none";
  review: ReviewResult;
}

export interface CheckResult {
  /** "broken": it could not start, so it says nothing about the work. */
  result: "passed" | "failed" | "broken";
  /** How it ended, as in "exit 1". */
  ending: string;
  /** The end of what it printed. Empty where it may reach the model only as a tool's result. */
  output: string;
  /** How the model gets at the output: with our recall tool, or by running the command. Default: it is quoted. */
  fetchedBy?: "recall" | "running";
}

/** A file that the user should look at. `reason` is a clause, as in "the test was deleted". */
export interface FileConcern {
  path: string;
  reason: string;
}

export interface WorkFindings {
  /** Whether the task has changed any file. Undefined when the tree could not be read. */
  hasChanged?: boolean;
  /** The protected files that the run has changed. */
  breaches: FileConcern[];
  /** The changes that would put a pass of the check in doubt. */
  doubts: FileConcern[];
  wantsReview: boolean;
  /** Files are protected, and this is why the tree could not be read. */
  cannotCompare?: string;
}

export type ReviewResult =
  | { kind: "accepted" }
  | { kind: "objected"; objection: string }
  /** Only the user can judge this work. `reason` is a clause, here and below. */
  | { kind: "needs-user"; reason: string }
  | { kind: "over-budget" }
  | { kind: "failed"; reason: string };

/** What a review is given besides the changes. */
export interface ReviewBrief {
  /** The user's messages, quoted. */
  usersWords: string;
  /** The last review's objection, and what the agent said afterwards. */
  earlier?: { objection: string; answer: string };
  /** What is left of the run's budget. */
  budget: Settings["budget"];
  /** Call with each amount as it is spent. */
  onSpent(usage: Usage): void;
}

/** What a supervised run knows of its own changes. No method rejects. */
export interface Oversight {
  findings(check: string | undefined): Promise<WorkFindings | null>;
  /** Keeps the output for the user's screen, and records the tree as the check left it. */
  checkFailed(output: string): Promise<void>;
  /** What a failed check printed, also in an earlier process of this run. */
  checkOutput(): Promise<string | undefined>;
  review(brief: ReviewBrief, signal: AbortSignal): Promise<ReviewResult>;
}

/** The fields of a report that tell of the work. */
export interface WorkReport {
  /** Absent outside a repository. Paths start at its root. */
  changes?: {
    files: {
      path: string;
      status: "added" | "modified" | "deleted" | "renamed";
      from?: string;
      /** Why `undo` cannot put it back, as in "it is over 10 MB". */
      notKept?: string;
    }[];
    commits: number;
  };
  lookAt: FileConcern[];
  /** `rounds` is how many reviews there were. `objection` is one that still stands. */
  review?: { rounds: number; accepted: boolean; objection?: string };
}
