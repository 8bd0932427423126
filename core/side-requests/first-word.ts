/** The word with which an answer opens, in lower case, if it is one of `words`. */
export function firstWordOf<Word extends string>(answer: string | undefined, words: readonly Word[]): Word | "none" {
  const spoken = withoutThinking(answer ?? "");
  // Only Latin letters count, as Chinese and Japanese put no space after the word.
  const first = /^\P{L}*([a-z]+)/iu.exec(spoken)?.[1]?.toLowerCase();
  // Some models write a label first, or their reasons. The word then counts only in capitals, and after the label or alone at the end.
  const later =
    /^\W*\w+\W{0,3}:\W*([A-Z]+)\b/.exec(spoken) ?? /\n\W{0,9}(?:\w+\W{0,3}:\W{0,9})?([A-Z]+)\W*$/.exec(spoken);
  return words.find((word) => word === first) ?? words.find((word) => word === later?.[1]?.toLowerCase()) ?? "none";
}

/** Some servers pass a model's thinking on as text, before the answer. */
export function withoutThinking(answer: string): string {
  return answer.split("</think>").at(-1) ?? "";
}
