// The scripted model. It knows only what is in the request, so lost context shows up as lost or repeated work.
import type { Call, Message, Reply, Request } from "./wire.ts";

export const FINAL = "ALL-DONE. Every step passed.";
export const NO_TASK = "I see no task in our conversation. What would you like?";
export const task = (steps: number) => `TASK[${steps}] Do every step, then report.`;

/** What a request reveals. */
export type Seen = {
  /** The text of every message. */
  all: string;
  /** The size of the task, or 0 if the task is no longer visible. */
  steps: number;
  /** The last finished step. */
  step: number;
  last: string;
  lastRole: Message["role"] | undefined;
};

export function view({ messages }: Pick<Request, "messages">): Seen {
  const all = messages.map((message) => message.text).join("\n");
  const highest = (pattern: RegExp) =>
    all.matchAll(pattern).reduce((most, match) => Math.max(most, Number(match[1])), 0);
  const last = messages.at(-1);
  return {
    all,
    steps: highest(/TASK\[(\d+)\]/g),
    step: highest(/STEP-(\d+)-OK/g),
    last: last?.text ?? "",
    lastRole: last?.role,
  };
}

/** The well-behaved agent: one step a turn, each printing `bytes` of output, then the final answer. */
export function work(seen: Seen, bytes = 200): Reply {
  if (!seen.steps) return { text: NO_TASK };
  const done = seen.step >= seen.steps;
  const next = done ? { text: FINAL } : { calls: [stepCall(seen.step + 1, bytes)] };
  return selfCheck(seen, done) || checkReality(seen) || next;
}

/** Keeps the task and the progress and, as real summaries do, drops everything else. */
export function summarise(seen: Seen): Reply {
  const notes = Array.from({ length: 225 }, (_, i) => (7919 * (i + 1) ** 3).toString(36).padEnd(7, "x").slice(-7));
  const goal = seen.steps ? `TASK[${seen.steps}]` : "unknown";
  return { text: `## Goal\n${goal}\n## Progress\nSTEP-${seen.step}-OK\n${notes.join(" ")}` };
}

/** The answer to a nudge, if the last message is one. */
export const selfCheck = (seen: Seen, done: boolean): Reply | false =>
  seen.lastRole === "user" &&
  seen.last.includes("watchdog_answer") && { calls: [{ name: "watchdog_answer", args: { done } }] };

/** Told which command was interrupted, it looks at what that command did instead of running it again. */
const checkReality = (seen: Seen): Reply | false =>
  seen.lastRole === "user" &&
  seen.last.includes(`echo ${seen.step + 1} >> progress`) && { calls: [bash("sed 's/.*/STEP-&-OK/' progress")] };

export const bash = (command: string): Call => ({ name: "bash", args: { command } });

/** Records the step in the file `progress`, runs `midway`, then reports the step with `bytes` of filler. */
export function stepCall(step: number, bytes = 200, midway = ""): Call {
  const filler = `yes '${"lorem ipsum dolor ".repeat(5)}' | head -c ${bytes}`;
  return bash(`echo ${step} >> progress; ${midway}printf 'STEP-%s-OK\\n' ${step}; ${filler}`);
}
