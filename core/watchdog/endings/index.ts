export type Ending = "stalled" | "asks-user" | "waiting" | "finished" | "unclear";

/** Reads how a reply with no tool call ends: who acts next, and when. */
export function readEnding(text: string): Ending {
  const sentences = text
    .trim()
    .slice(-2000)
    .split(/(?<=[.!?])\s+|\n+/);
  const last = sentences.at(-1) ?? "";
  if (last === "") return "stalled";
  if (/\?|please confirm|and I'll/i.test(sentences.slice(-2).join(" "))) return "asks-user";
  if (/I'll wait|in the background/i.test(last)) return "waiting";
  if (/let me know|\bif you\b|\bonce\b/i.test(last)) return "finished";
  if (/\b(?:I'll|I will|let me|let's)\b|:$|^(?:now )?(?:continuing|proceeding|running)/i.test(last)) return "stalled";
  return /\b(?:done|complete|finished|fixed|pass)/i.test(last) ? "finished" : "unclear";
}

/** Whether the model stopped short of a step it announced, handed the turn to the user, or neither. */
export function classifyEnding(text: string): "stalled" | "asks-user" | "done" {
  const ending = readEnding(text);
  return ending === "stalled" || ending === "asks-user" ? ending : "done";
}
