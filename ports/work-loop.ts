import type { Entry } from "./transcript.ts";

/** A loop as its companion has saved it. */
export interface WorkLoop {
  name: string;
  taskFile: string;
  iteration: number;
  /** Zero for no limit. */
  maxIterations: number;
  active: boolean;
}

/** An extension that prompts the model again and again until a task is done, as Ralph does. No method throws. */
export interface LoopCompanion {
  /** As the user knows it: "Ralph". */
  name: string;
  /** What every nudge inside such a loop adds, so that it does not end the loop by mistake. */
  reminder: string;
  /** The iteration that this message in the user's role starts, if it starts one. */
  iterationIn(text: string): { loop: string; iteration: number } | undefined;
  /** Whether this entry ends the iteration that is open. */
  endsIteration(entry: Entry): boolean;
  /** The loops that are saved for this working folder, newest first. */
  saved(cwd: string): Promise<WorkLoop[]>;
}
