import type { HostProfile } from "../../../ports/host-profile.ts";
import type { ToolCall, ToolResult } from "../../../ports/transcript.ts";
import type { Message } from "../../session/context.ts";
import { keepEnds, oneLine } from "../../text/quoting.ts";
import { callsByResult } from "../recall/history.ts";
import type { SummarySource } from "../carrying/source.ts";
import { newestThatFit, shrink, weighText } from "../measuring/weight.ts";

/** No digest has room for more steps than this, so older ones are not even written out. */
const MOST_STEPS = 1500;
/** The most that the earlier notes take of a digest. */
export const EARLIER_SHARE = 0.65;

/**
 * An account of the work made without a model, of at most `weight`. What a model wrote comes first, as no tool can give
 * that again: the last notes, its last words and its remarks along the way. The latest steps get what is left.
 */
export function digest(
  { history, earlier, isUsers, excerptable }: SummarySource,
  profile: HostProfile,
  weight: number,
): string {
  let left = weight;
  function section(title: string, share: number, write: (room: number) => string | undefined): string {
    const room = left * share - weighText(title) - 3;
    const text = room > 0 ? write(room) : undefined;
    const written = text ? `## ${title}\n${text}` : "";
    left -= weighText(written);
    return written;
  }
  const prose = (text: string | undefined) => (room: number) => text && shrink(text.trim(), room);
  const list = (lines: readonly string[]) => (room: number) =>
    newestThatFit(
      lines.map((line) => `- ${line}`),
      room,
    ).join("\n");

  // In a loop or a subagent, software sets the task, and such messages are not carried as the user's.
  const input = history.findLast(({ kind }) => kind === "user");
  const recent = history.slice(-MOST_STEPS);
  const calls = callsByResult(recent);
  const said = recent.flatMap(({ kind, text }) => (kind === "reply" && text.trim() ? [text] : []));
  const remarks = [...new Set(said.slice(0, -1).map((text) => ends(text, 600)))];
  const steps = recent
    .filter(({ kind }) => kind !== "reply")
    .map((each) => {
      const text = excerptable(each);
      return each.kind === "result"
        ? describeCall(calls.get(each), { ...each, text }, profile)
        : describe({ ...each, text }, isUsers);
    })
    .filter((step, index, all) => step !== all[index - 1]);

  const notes = section("Earlier summary", EARLIER_SHARE, prose(earlier));
  const task = section("Latest instruction, from software", 0.3, prose(input && !isUsers(input) ? input.text : ""));
  const lastWords = section("Your last words", 0.25, prose(said.at(-1)));
  const remarked = section("What you said along the way, oldest first", 0.7, list(remarks));
  const done = section("Latest steps, oldest first", 1, list(steps));
  return [notes, task, remarked, done, lastWords].filter(Boolean).join("\n\n");
}

function describe(message: Message, isUsers: SummarySource["isUsers"]): string {
  if (message.kind === "shell") return `the user ran ${ends(message.command, 160)} → ${ends(message.text, 200)}`;
  return `${isUsers(message) ? "the user wrote" : "software wrote"}: ${ends(message.text, 200)}`;
}

function describeCall(call: ToolCall | undefined, result: ToolResult, profile: HostProfile): string {
  const use = call && profile.useOf(call);
  const path = use && "path" in use ? use.path : undefined;
  const subject = use?.kind === "shell" ? use.command : (path ?? JSON.stringify(call?.args ?? {}));
  // What a file held, or that it was written, says nothing that reading it again would not.
  const output = path && !result.isError ? "" : ends(result.text, 240);
  return `${oneLine(result.tool, 60)} ${ends(subject, 200)} → ${result.isError ? "FAILED" : "ok"}${output && `: ${output}`}`;
}

function ends(text: string, maxChars: number): string {
  return oneLine(
    keepEnds(text, maxChars, () => "…"),
    maxChars + 10,
  );
}
