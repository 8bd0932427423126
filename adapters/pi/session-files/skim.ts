import type { EntryOf } from "../../../ports/transcript.ts";

const HEAD_BYTES = 400;
const TAIL_BYTES = 80;
/** Below this a line is parsed about as quickly as it is skimmed. */
const SHORTEST_SKIMMED = 512;

/** Printable ASCII without escapes, which reads the same as bytes and as JSON. */
const PLAIN = String.raw`"([ !#-[\]-~]*)"`;
const HEAD = new RegExp(
  String.raw`^\{"type":"message",(?:"id":${PLAIN},"parentId":${PLAIN},)?"timestamp":${PLAIN},` +
    String.raw`"message":\{"role":"toolResult","toolCallId":${PLAIN},"toolName":${PLAIN},"content":`,
);
const TAIL = /,"isError":false,(?:"durationMs":\d+,)?"timestamp":\d+\}\}\r?$/;
/** The end of `"toolName":"`. No string holds it, as quotes are escaped there, and a rare first letter is found quickly. */
const ANOTHER_RESULT = Buffer.from('Name":"');

/**
 * Reads a successful tool result from the two ends of its line, leaving out its content, which is nearly all of a
 * session's bytes. Undefined for any line that is not exactly as Pi writes one, and for the tools that `reads` names.
 */
export function skimResult(line: Buffer, reads: (tool: string) => boolean): EntryOf<"result"> | undefined {
  if (line.length < SHORTEST_SKIMMED) return undefined;
  const head = HEAD.exec(line.toString("latin1", 0, HEAD_BYTES));
  if (!head) return undefined;
  const [opening, id = "", parentId = null, time = "", callId = "", tool = ""] = head;
  if (reads(tool) || !TAIL.test(line.toString("latin1", line.length - TAIL_BYTES))) return undefined;
  // A crash can join the head of one result to the tail of another, directly or across zeroed blocks.
  if (line.includes(0) || line.includes(ANOTHER_RESULT, opening.length)) return undefined;
  return { kind: "result", callId, tool, text: "", isError: false, id, parentId, at: Date.parse(time) || 0 };
}
