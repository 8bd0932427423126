import { head, keepEnds } from "../../text/quoting.ts";
import { endingOf } from "./ending.ts";
import { says, type Sentence } from "./sentence.ts";

const LONGEST = 600;
const LONGEST_QUESTION = 300;
const SHORTEST_OPTION = 40;

/**
 * What to show a user who comes back to a run that stopped to ask: the asking sentence, what follows it, and as much of
 * what leads up to it as fits in 600 characters. A short reply is shown whole. It is still the model's text, unescaped.
 */
export function questionIn(text: string): string {
  const ending = endingOf(text);
  const { visible, closing, questions } = ending;
  if (visible.length <= LONGEST) return visible;
  const asking = questions[0] ?? closing.find((sentence) => says(sentence, "request", "handsOver")) ?? closing.at(-1);
  if (!asking) return clip(visible, LONGEST);

  const sentences = ending.sentences();
  const position = sentences.length - closing.length + closing.indexOf(asking);
  const lines = sentences.map((sentence, index) => asWritten(sentence, sentences[index - 1]));
  const following = lines
    .slice(position + 1)
    .join("")
    .split(/(?=\n)/);
  let shown = keepEnds(lines[position] ?? "", LONGEST_QUESTION, () => "…");
  // Long options share the room, so that the last one is not lost to the first.
  const share = Math.max(SHORTEST_OPTION, Math.floor((LONGEST - shown.length) / following.length));
  shown += following.map((line) => clip(line, share)).join("");
  for (const context of lines.slice(0, position).reverse()) {
    if (context.length + shown.length > LONGEST) break;
    shown = context + shown;
  }
  return clip(shown.trim(), LONGEST);
}

/** A sentence with the break or the bullet that goes before it. */
function asWritten({ source, block, marker }: Sentence, previous: Sentence | undefined): string {
  if (previous?.block === block) return (previous.source.endsWith("\n") ? "\n" : " ") + source.trim();
  return `\n${marker ? `${marker} ` : ""}${source.trim()}`;
}

function clip(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${head(text, maxChars - 1)}…`;
}
