import type { Model } from "../../ports/llm-host.ts";
import { nameOf } from "../session/model-names.ts";
import type { SessionRecord } from "../../ports/transcript.ts";
import type { Journal } from "./journal.ts";
import { LESSON, type Lesson } from "./failure-records.ts";

/** A user can enlarge a local server, and a guess can be wrong, so a learnt limit is tried again after this long. */
export const LESSON_LASTS_MS = 3 * 3_600_000;

/** The name of the model that is really asked. Behind a router, that is the one which it chose last. */
export function answeringModel(journal: Journal, selected: Model): string {
  return nameOf((selected.isRouter && journal.step.reply?.model) || selected);
}

/** What is known of the answering model's limits, and has not lapsed. */
export function lessonFor(journal: Journal, selected: Model, now: number): Lesson | undefined {
  if (journal.lessons.size === 0) return undefined;
  const lesson = journal.lessons.get(answeringModel(journal, selected));
  if (!lesson || now < lesson.at + LESSON_LASTS_MS) return lesson;
  // Trying a shorter allowance again would only cost another long think.
  return { model: lesson.model, silenceMs: lesson.silenceMs };
}

/** The record that adds `lesson` to what is known of its model. Undefined when it adds nothing. */
export function lessonRecord(journal: Journal, lesson: Lesson, now: number): SessionRecord | undefined {
  const { at = 0, ...saved } = journal.lessons.get(lesson.model) ?? {};
  const known: Partial<Lesson> =
    now < at + LESSON_LASTS_MS ? saved : { silenceMs: journal.lessons.get(lesson.model)?.silenceMs };
  const isNew = Object.entries(lesson).some(([key, value]) => key !== "model" && known[key as keyof Lesson] !== value);
  return isNew ? { kind: "record", type: LESSON, data: { version: 1, ...known, ...lesson } } : undefined;
}
