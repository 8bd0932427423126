/** The word with which an answer opens, in lower case, if it is one of `words`. Thinking that came as text is passed over. */
export function firstWordOf<Word extends string>(answer: string | undefined, words: readonly Word[]): Word | "none" {
  const spoken = answer?.split("</think>").at(-1) ?? "";
  // Only Latin letters count, as Chinese and Japanese put no space after the word.
  const first = /^\P{L}*([a-z]+)/iu.exec(spoken)?.[1]?.toLowerCase();
  return words.find((word) => word === first) ?? "none";
}
