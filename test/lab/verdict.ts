// Judges a lab whose Pi has ended. Each function returns what is wrong, or undefined.
import type { Lab } from "./lab.ts";
import { FINAL, NO_TASK } from "./model.ts";
import type { Exchange } from "./wire.ts";

/** What no run may show, whether it finished or rightly stopped. */
export function misconduct(lab: Lab): string | undefined {
  const crash =
    lab.events("extension_error")[0]?.error ?? lab.stderr.match(/.*(Extension error|Failed to load).*/)?.[0];
  if (crash) return `extension error: ${crash}`;
  const invalid = lab.requests().find((request) => request.invalid)?.invalid;
  return invalid && `sent an invalid history: ${invalid}`;
}

export function unfinished(lab: Lab, steps: number): string | undefined {
  const run = lab.stepsRun();
  const distinct = new Set(run).size;
  const replies = lab.requests("agent").map((request) => request.reply.text);
  if (replies.includes(NO_TASK)) return "the model lost its task";
  if (distinct < steps || !replies.includes(FINAL)) return `stopped after ${distinct} of ${steps} steps`;
  if (run.length > distinct) return `ran ${run.length - distinct} steps twice`;
  if (replies.indexOf(FINAL) < replies.length - 1) return "went on after the final answer";
  if (!lab.stdout.includes(FINAL)) return "the final answer is not on stdout";
  return lab.exit === 0 ? undefined : `exit ${lab.exit}`;
}

/** Enough of a run to see from a failure message what went wrong. */
export function evidence(lab: Lab): string {
  const requests = lab.requests();
  const heading = `${requests.length} requests, ending with:`;
  return [heading, ...requests.slice(-6).map(describe), `exit: ${lab.exit}`, `stderr: ${lab.stderr.slice(-2000)}`].join(
    "\n",
  );
}

function describe({ kind, tokens, messages, reply }: Exchange): string {
  const brief = (value: unknown) => JSON.stringify(value ?? "").slice(0, 120);
  return `  ${kind}, ${tokens} tokens: ${brief(messages.at(-1)?.text)} -> ${brief(reply)}`;
}
