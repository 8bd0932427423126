import type { Model } from "../../ports/llm-host.ts";
import { nameOf } from "../session/model-names.ts";
import { type Restrictions, withRestrictionsOf } from "../session/restrictions.ts";
import type { SessionRecord } from "../../ports/transcript.ts";
import type { Journal } from "./journal.ts";
import { LESSON, type Lesson } from "./failure-records.ts";

/** A user can enlarge a local server, and a guess can be wrong, so a learnt limit is tried again after this long. */
export const LESSON_LASTS_MS = 3 * 3_600_000;
/** Images may take this share of the bytes that a model declares for a request. */
const IMAGE_SHARE = 0.8;

/** The name of the model that is really asked. Behind a router, that is the one which it chose last. */
export function answeringModel(journal: Journal, selected: Model): string {
  return nameOf((selected.isRouter && journal.step.reply?.model) || selected);
}

/** What is known of the answering model's limits, and has not lapsed. */
export function lessonFor(journal: Journal, selected: Model, now: number): Lesson | undefined {
  return journal.lessons.size === 0 ? undefined : knownOf(journal, answeringModel(journal, selected), now);
}

/** The record that adds `lesson` to what is known of its model. Undefined when it adds nothing. */
export function lessonRecord(journal: Journal, lesson: Lesson, now: number): SessionRecord | undefined {
  const known: Partial<Lesson> = knownOf(journal, lesson.model, now) ?? {};
  const isNew = Object.entries(lesson).some(([key, value]) => key !== "model" && known[key as keyof Lesson] !== value);
  return isNew ? lessonDraft({ ...known, ...lesson }) : undefined;
}

/** In a trial, this is what is learnt if the request passes. */
export function lessonDraft(lesson: Lesson): SessionRecord {
  return { kind: "record", type: LESSON, data: { version: 1, ...lesson } };
}

/** What requests to the selected model must keep to, by what it declares and what it has shown. */
export function knownRestrictions(journal: Journal, selected: Model, now: number): Restrictions {
  const { proven, images } = journal;
  if (journal.lessons.size === 0 && !proven?.lesson && images.count === 0) return {};
  const unsaved = proven?.lesson?.model === answeringModel(journal, selected) ? proven.lesson : undefined;
  const known = { ...lessonFor(journal, selected, now), ...unsaved };
  const maxImages = Math.min(known.maxImages ?? Infinity, selected.maxImages ?? Infinity);
  const maxImageBytes = Math.min(known.maxImageBytes ?? Infinity, (selected.maxRequestBytes ?? Infinity) * IMAGE_SHARE);
  const { refusedImages, ownNotes, noOwnTools, thinkingOnEveryCall } = known;
  return {
    ...(images.count > maxImages && { maxImages }),
    ...(images.bytes > maxImageBytes && { maxImageBytes }),
    ...(refusedImages && { refusedImages }),
    ...(ownNotes && { ownNotes }),
    ...(noOwnTools && { noOwnTools }),
    ...(thinkingOnEveryCall && { thinkingOnEveryCall }),
  };
}

/** What the next request must keep to: what is known, and what is on trial. */
export function restrictionsFor(journal: Journal, selected: Model, now: number): Restrictions {
  return withRestrictionsOf(journal.trouble.trial, knownRestrictions(journal, selected, now));
}

function knownOf({ lessons }: Journal, name: string, now: number): Lesson | undefined {
  const saved = lessons.get(name);
  if (!saved) return undefined;
  const { at, ...lesson } = saved;
  if (now < at + LESSON_LASTS_MS) return lesson;
  // These cost nothing to keep, while trying without them would cost another long think or another rejection.
  const { model, silenceMs, refusedImages, ownNotes } = lesson;
  return { model, silenceMs, refusedImages, ownNotes: ownNotes && "joined" };
}
