// What a sentence means where that takes more than one cue. A sentence that is not there means nothing.
import { says, type Sentence } from "./sentence.ts";
import { findCue } from "./words/table.ts";

/** Whether the model announces a step that nothing holds back. */
export function isOwnStep(sentence: Sentence | undefined): boolean {
  if (!sentence || says(sentence, "event", "later") || isConditional(sentence)) return false;
  return promises(sentence) || hints(sentence);
}

export function actsNow(sentence: Sentence | undefined): boolean {
  return isOwnStep(sentence) && says(sentence, "now");
}

/** Whether the model waits, or will act after some event. "Standing by for further instructions" is an offer. */
export function waits(sentence: Sentence | undefined): boolean {
  const actsAfterEvent = says(sentence, "event") && says(sentence, "step", "intent") && !says(sentence, "later");
  return (says(sentence, "wait") || actsAfterEvent) && !offers(sentence);
}

/** After "Understood.", "I'll run tests before pushing" is a habit for later, while "I'll run the tests" is a step. */
export function isForLater(promise: Sentence, before: Sentence | undefined): boolean {
  const step = { ...promise, words: promise.words.slice(findCue(promise.language, "step", promise.words)) };
  const isHabit = (says(before, "agrees") || says(promise, "agrees")) && !says(step, "particular");
  return says(promise, "later") || isConditional(promise) || ((isHabit || says(before, "later")) && !actsNow(promise));
}

/** "If you want more, let me know which" is a courtesy, although it has the form of a request. */
export function isRequest(sentence: Sentence): boolean {
  return (says(sentence, "request") || handsOver(sentence)) && !isOptional(sentence);
}

/** "I can't tell; paste the log and I'll look" is an order. In "I'll read it, fix the bug and I'll report" there is none. */
function handsOver(sentence: Sentence): boolean {
  if (!says(sentence, "thenPromises")) return false;
  return sentence.words.split(/[;:—–(]| - |,? (?=(?:so|but) )/).some((part) => {
    // Set apart, a comma cannot pass for the end of a verb, as in "Good, the build passes and I'll push."
    const words = part.trim().replaceAll(",", " ;");
    const start = findCue(sentence.language, "handsOver", words);
    return start >= 0 && !says({ ...sentence, words: words.slice(0, start) }, "step", "intent");
  });
}

/** Whether the model offers something that the user may take or leave. */
export function offers(sentence: Sentence | undefined): boolean {
  return says(sentence, "offer") || (says(sentence, "anythingElse") && !isOwnStep(sentence));
}

/** Whether an offer can go unanswered with the task still done. */
export function isOptional(sentence: Sentence | undefined): boolean {
  if (!(offers(sentence) || says(sentence, "courtesy")) || says(sentence, "decision")) return false;
  return says(sentence, "extra") || !says(sentence, "mainWork");
}

export function reportsDone(sentence: Sentence): boolean {
  return says(sentence, "done") && !says(sentence, "unfinished");
}

/** Whether the model speaks of a step of its own, to be taken now or at some other time. */
export function promises(sentence: Sentence | undefined): boolean {
  if (!sentence) return false;
  // Talk takes back no step that came before it: "Let me read the files I'll be changing."
  const talk = findCue(sentence.language, "notWork", sentence.words);
  return findCue(sentence.language, "step", talk < 0 ? sentence.words : sentence.words.slice(0, talk)) >= 0;
}

/** Whether a sentence with no speaker announces a step ("Running the tests.") and does not describe one. */
export function hints(sentence: Sentence): boolean {
  const start = findCue(sentence.language, "hint", sentence.words);
  if (start < 0 || says(sentence, "notWork", "you")) return false;
  return !says({ ...sentence, words: upToPurpose(sentence, start).slice(start) }, "describes");
}

/** "I'll retry if it fails" is conditional, while "I'll check whether it fails if the file is empty" is not. */
function isConditional(sentence: Sentence): boolean {
  const start = Math.max(0, findCue(sentence.language, "step", sentence.words));
  return says({ ...sentence, words: upToPurpose(sentence, start) }, "condition");
}

function upToPurpose({ language, words }: Sentence, start: number): string {
  const length = findCue(language, "purpose", words.slice(start));
  return length < 0 ? words : words.slice(0, start + length);
}
