import type { SessionRecord } from "../../ports/transcript.ts";
import { type Journal, LESSON_LASTS_MS } from "./journal.ts";
import { LESSON, type Lesson } from "./records.ts";

/** The record that adds `lesson` to what is known of its model. Undefined when it adds nothing. */
export function lessonRecord(journal: Journal, lesson: Lesson, now: number): SessionRecord | undefined {
  const { at = 0, ...saved } = journal.lessons.get(lesson.model) ?? {};
  const known: Partial<Lesson> =
    now < at + LESSON_LASTS_MS ? saved : { silenceMs: journal.lessons.get(lesson.model)?.silenceMs };
  const isNew = Object.entries(lesson).some(([key, value]) => key !== "model" && known[key as keyof Lesson] !== value);
  return isNew ? { kind: "record", type: LESSON, data: { version: 1, ...known, ...lesson } } : undefined;
}
