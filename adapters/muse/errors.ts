import { stripVTControlCharacters } from "node:util";
import { oneLine } from "../../core/index.ts";
import type { AgentEnding } from "../../ports/agent-cli.ts";
import type { Exit } from "../../ports/process-runner.ts";
import type { RunState } from "./run-state.ts";

export const SANDBOX_UNAVAILABLE =
  "Muse's sandbox cannot start on this machine, so its shell commands fail. " +
  "Set the sandbox up (on Linux, bubblewrap needs user namespaces), or run Muse unconfined with --muse-yolo.";

const REFUSAL = /\bsession\b.{0,80}\balready in use|refusing to resume/i;
const SPENT_QUOTA = /quota\b.{0,30}\b(?:exhausted|exceeded|reached)|usage window resets/i;
const BAD_KEY = /META_API_KEY.{0,40}\b(?:rejected|invalid)/i;
const LOGGED_OUT = /missing meta credentials|login is no longer valid|run `muse login`|authentication failed/i;
const BAD_MODEL = /\bmodel\b.{0,220}\b(?:does not exist|lack access)/i;
const STEP_CAP = /did not reach a terminal state/i;
const MAX_REASON_CHARS = 600;

export interface Ended {
  state: Readonly<RunState>;
  exit: Exit;
  stderr: string;
  program: string;
  model: string;
}

/**
 * How a run ended. Only a terminal record makes it a success, whatever the exit code.
 *
 * Hosts choose to retry by an error's words. A fault that no retry cures is therefore told in our words alone, since
 * a stray "500" or "timeout" in Muse's would set the retries off.
 */
export function endingOf(ended: Ended): AgentEnding {
  const { state, exit, stderr, program } = ended;
  const { terminal } = state;
  if (terminal?.kind === "completed") return terminal;
  if (!terminal && exit.kind === "cancelled") return { kind: "aborted" };
  if (exit.kind === "not-started") return { kind: "failed", error: notStarted(program, exit) };

  const lines = stripVTControlCharacters(stderr.slice(-20_000)).split("\n");
  const reason = tidy(terminal?.reason || complaintIn(lines));
  // Muse's own status lines start like some of its errors, so a known fault is looked for in every line.
  const said = terminal?.reason ? [reason] : lines.map(tidy);
  if (!state.accepted && said.some((line) => REFUSAL.test(line))) {
    return { kind: "refused", error: "Muse would not open its session. Send the message again to start another." };
  }
  const known = said.map((line) => knownFault(line, ended)).findLast(Boolean);
  return { kind: "failed", error: known ?? `${whatHappened(ended)}${reason ? `: ${reason}` : "."}` };
}

/** Whether a failed command's output is the sandbox's own complaint. */
export function isSandboxFault(output: string): boolean {
  return /sandbox enforcement unavailable|^(?:tool failed: .*)?bwrap:/.test(output.slice(0, 400).trimStart());
}

export function notInstalled(program: string): string {
  return (
    `Muse Code is not installed: "${oneLine(program)}" was not found. ` +
    "Install it and run `muse login`, or set PI_MUSE_BINARY to its path."
  );
}

function notStarted(program: string, exit: Extract<Exit, { kind: "not-started" }>): string {
  if (exit.missing) return notInstalled(program);
  return `Muse could not be started: ${oneLine(exit.reason)}. Check the program that PI_MUSE_BINARY or PATH leads to.`;
}

function knownFault(line: string, { state, model }: Ended): string | undefined {
  if (SPENT_QUOTA.test(line)) {
    const isUnstated = state.resetAt !== undefined && !/\bresets?\b/i.test(line);
    const reset = isUnstated ? ` Your usage window resets at ${new Date(state.resetAt!).toISOString()}.` : "";
    // "quota exceeded" keeps Pi from retrying the 429 at once, so the wait for the reset can begin.
    return `Muse quota exceeded: ${line}${reset}`;
  }
  if (BAD_KEY.test(line)) {
    return "Muse authentication failed: the key in META_API_KEY was rejected. Correct it, or unset it and run `muse login`.";
  }
  if (LOGGED_OUT.test(line))
    return "Muse is not logged in, or its login has expired. Run `muse login`, or set META_API_KEY.";
  if (BAD_MODEL.test(line))
    return `Muse model ${model} does not exist, or you lack access to it. Choose another with /model.`;
  if (STEP_CAP.test(line)) return "Muse used all the steps that it allows a turn. Send a message to let it go on.";
  return isSandboxFault(line) ? SANDBOX_UNAVAILABLE : undefined;
}

function whatHappened({ state, exit }: Ended): string {
  if (state.terminal) return state.terminal.kind === "cancelled" ? "Muse cancelled its turn" : "Muse failed";
  const how = exit.kind === "exited" ? `exit code ${exit.code}` : exit.kind === "killed" ? exit.signal : exit.kind;
  // A crash in mid-turn is worth a retry, which "ended without" asks for.
  return state.began ? `Muse ended without finishing its turn (${how})` : `Muse did not start the turn (${how})`;
}

/** Healthy runs write `muse: ` lines too, and a usage error is followed by the usage text. */
function complaintIn(lines: string[]): string {
  const written = lines.map((line) => line.trim()).filter(Boolean);
  const errors = written.filter((line) => /^(?:muse: )?(?:error|fatal)\b|\bfailed\b|\bpanicked\b/i.test(line));
  return errors.at(-1) ?? written.findLast((line) => !line.startsWith("muse: ")) ?? "";
}

function tidy(reason: string): string {
  return oneLine(reason, MAX_REASON_CHARS)
    .replace(/ ?\[request_id=[^\]]*\]/g, "")
    .replace(/^(?:(?:muse|error|run ended with Failed|agent loop failed|model failed): )+/i, "");
}
