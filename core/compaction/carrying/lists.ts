import type { HostProfile } from "../../../ports/host-profile.ts";
import type { EntryOf, ToolCall } from "../../../ports/transcript.ts";
import { suspectTextsOf, textsOf } from "../../side-requests/sent.ts";
import { redactorFor } from "../../side-requests/withheld.ts";
import { cutNear, oneLine } from "../../text/quoting.ts";
import { callsByResult } from "../recall/history.ts";
import type { SummaryPart } from "./parts.ts";
import type { SummarySource } from "./source.ts";
import { evenCap, newestThatFit, sum, weighText } from "../measuring/weight.ts";

const FRAME_WEIGHT = 20;
const LEFT_OUT = /^\(\d+ earlier ones left out\)$/;

/** Facts that code carries better than a model does, within `budget`. The newest of each list stay. */
export function carryLists(
  source: SummarySource,
  openWork: readonly string[],
  profile: HostProfile,
  budget: number,
): SummaryPart[] {
  const inherited = (name: string): string[] =>
    (source.inherited?.find((part) => part.name === name)?.text.split("\n") ?? []).filter(
      (line) => !LEFT_OUT.test(line),
    );
  const files = { change: new Set(inherited("files-changed")), read: new Set(inherited("files-read")) };
  const failed = new Map(inherited("commands-that-failed").map((line) => [line.split(" → ")[0], line]));
  const sentById = new Map(source.history.map((message) => [message.id, message]));
  const given = source.unfiltered.map((message) => suspectTextsOf(message, sentById.get(message.id)));
  // No request held a job's command or the path in a nested call, so the filters have never seen them.
  const redact = redactorFor([{ given, sent: source.history.map(textsOf) }]);

  function noteFile(call: ToolCall, asSent: (path: string) => string): void {
    const use = profile.useOf(call);
    if (use.kind !== "change" && use.kind !== "read") return;
    const path = asSent(use.path);
    files[use.kind].delete(path);
    files[use.kind].add(path);
  }
  function noteCommand(call: ToolCall, result: EntryOf<"result">): void {
    const use = profile.useOf(call);
    if (use.kind !== "shell") return;
    const kept = use.command.slice(0, cutNear(use.command, 199, -1));
    const command = oneLine(kept === use.command ? kept : `${kept}…`);
    failed.delete(command);
    if (result.isError)
      failed.set(command, `${command} → ${oneLine(source.excerptable(result).slice(-160).toWellFormed())}`);
  }

  for (const [result, call] of callsByResult(source.history)) {
    noteCommand(call, result);
    if (!result.isError) noteFile(call, (path) => path);
    for (const nested of result.nested ?? []) if (!nested.isError) noteFile(nested, redact);
  }

  const lists = Object.entries({
    "still-running": openWork.map(redact),
    "files-changed": [...files.change],
    "files-read": [...files.read].filter((path) => !files.change.has(path)),
    "commands-that-failed": [...failed.values()],
  })
    .filter(([, lines]) => lines.length > 0)
    .map(([name, lines]) => ({ name, lines: lines.map((line) => oneLine(line, 400)) }));

  const weights = lists.map(({ lines }) => sum(lines, (line) => weighText(line) + 1));
  const share = evenCap(weights, budget - lists.length * FRAME_WEIGHT);
  return lists.map(({ name, lines }) => {
    const shown = newestThatFit(lines, share);
    const earlier = shown.length < lines.length ? [`(${lines.length - shown.length} earlier ones left out)`] : [];
    return { name, text: [...earlier, ...shown].join("\n") };
  });
}
