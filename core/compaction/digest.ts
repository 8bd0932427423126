import type { Entry, ToolCall, ToolResult } from "../../ports/transcript.ts";
import type { Message } from "../context.ts";
import { keepEnds, oneLine } from "../text/quoting.ts";
import { callsByResult, commandOf, pathOf } from "./history.ts";
import { newestThatFit, shrink, weighText } from "./weight.ts";

/** More than this is no longer read as an account of where the work stands. */
const LONGEST_DIGEST = 6000;
/** No digest has room for more steps than this, so older ones are not even written out. */
const MOST_STEPS = 1500;

export interface DigestInput {
  history: readonly Message[];
  /** The last account that a model wrote, if any. */
  earlier: string | undefined;
  isUsers: (entry: Entry) => boolean;
}

/** An account of the work made without a model: the last one that a model wrote, the latest steps, the last report. */
export function digest({ history, earlier, isUsers }: DigestInput, budget: number): string {
  const weight = Math.min(budget, LONGEST_DIGEST);
  const section = (title: string, text: string | undefined, share: number): string[] =>
    text?.trim() ? [`## ${title}\n${shrink(text.trim(), weight * share - weighText(title) - 3)}`] : [];

  // In a loop or a subagent, software sets the task, and such messages are not carried as the user's.
  const lastInput = history.findLast(({ kind }) => kind === "user");
  const before = [
    ...section("Earlier summary", earlier, 0.4),
    ...section(
      "Latest instruction, from software",
      lastInput && !isUsers(lastInput) ? lastInput.text : undefined,
      0.15,
    ),
  ];
  const lastReport = history.findLast(({ kind, text }) => kind === "reply" && text.trim());
  const after = section("Your last words", lastReport?.text, 0.15);

  const recent = history.slice(-MOST_STEPS);
  const calls = callsByResult(recent);
  const steps = recent.flatMap((message) => {
    const step = message === lastReport ? "" : describe(message, calls, isUsers);
    return step ? [`- ${step}`] : [];
  });
  const title = "## Latest steps, oldest first";
  const distinct = steps.filter((step, index) => step !== steps[index - 1]);
  const shown = newestThatFit(distinct, weight - weighText([...before, ...after, title].join("\n\n")) - 2);
  return [...before, ...(shown.length > 0 ? [[title, ...shown].join("\n")] : []), ...after].join("\n\n");
}

function describe(message: Message, calls: Map<ToolResult, ToolCall>, isUsers: (entry: Entry) => boolean): string {
  switch (message.kind) {
    case "reply":
      return message.text.trim() && `you said: ${ends(message.text, 300)}`;
    case "result":
      return describeCall(calls.get(message), message);
    case "shell":
      return `the user ran ${ends(message.command, 160)} → ${ends(message.text, 200)}`;
    default:
      return `${isUsers(message) ? "the user wrote" : "software wrote"}: ${ends(message.text, 200)}`;
  }
}

function describeCall(call: ToolCall | undefined, result: ToolResult): string {
  const path = call && pathOf(call);
  const subject = call ? ends(commandOf(call) ?? path ?? JSON.stringify(call.args), 200) : "";
  // What a file held, or that it was written, says nothing that reading it again would not.
  const output = path && !result.isError ? "" : ends(result.text, 240);
  return `${oneLine(result.tool, 60)} ${subject} → ${result.isError ? "FAILED" : "ok"}${output && `: ${output}`}`;
}

function ends(text: string, maxChars: number): string {
  return oneLine(
    keepEnds(text, maxChars, () => "…"),
    maxChars + 10,
  );
}
