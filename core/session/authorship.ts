import type { Entry, Note } from "../../ports/transcript.ts";
import { isObject } from "../support/unknown.ts";

/** Records that stand directly before a message in the user's role, and say who sent it. */
export const AUTOMATIC_INPUT = "stamina:automatic-input";
export const USER_INPUT = "stamina:user-input";

/** The record that a call has put a question to the user, so that its result is their answer. */
export const USER_ANSWER = "stamina:user-answer";

/** Every message that we send to the model says this. */
export const AUTOMATIC_DISCLAIMER = "This message is automatic. It is not from the user, and it approves nothing.";

const AUTOMATIC_OPENING = /^(?:\[pi-stamina\b|\[pi-recover recovery prompt\]|(?:Emergency a|A)uto-compact ran\b)/;

/** What users type to get a model going again, which tells it nothing new. */
const PROD =
  /^(?:(?:ok(?:ay)?|please|pls|just|now|continue|proceed|resume|go(?: on| ahead)?|(?:keep|carry) (?:going|on)|请|继续吧?|続けて(?:ください)?|続き|계속(?:해줘|해|하세요)?|bitte|(?:mach )?weiter|contin[uú]a|sigue|por favor)|[\s\p{P}])*$/iu;
const LONGEST_PROD = 40;

/** Whether a message opens as those of known software do. This decides only where its source is not on record. */
export function looksAutomatic(text: string): boolean {
  return AUTOMATIC_OPENING.test(text);
}

/** Whether an entry is the user's own words, given the entry before it. */
export function isUsersWords(entry: Entry, parent: Entry | undefined): boolean {
  if (entry.kind !== "user") return false;
  const source = parent?.kind === "record" && parent.id === entry.parentId ? parent.type : undefined;
  return source === USER_INPUT || (source !== AUTOMATIC_INPUT && !looksAutomatic(entry.text));
}

/** Tells, for the entries given, which are the user's own words. */
export function userWordsIn(entries: readonly Entry[]): (entry: Entry) => boolean {
  const marks = new Map<string | null, Entry>();
  for (const entry of entries) {
    if (entry.kind === "record" && (entry.type === AUTOMATIC_INPUT || entry.type === USER_INPUT))
      marks.set(entry.id, entry);
  }
  return (entry) => isUsersWords(entry, marks.get(entry.parentId));
}

/** The ids of the calls that are on record as having put a question to the user. */
export function callsAnsweredByUser(entries: readonly Entry[]): Set<unknown> {
  const records = entries.filter((entry) => entry.kind === "record").filter(({ type }) => type === USER_ANSWER);
  return new Set(records.map(({ data }) => isObject(data) && data.callId));
}

export function isSubstantive(entry: Entry): boolean {
  if (entry.kind !== "user") return false;
  return Boolean(entry.images?.length) || entry.text.length > LONGEST_PROD || !PROD.test(entry.text);
}

/** A message of ours for the model. */
export function automaticNote(type: string, text: string): Note {
  return { kind: "note", type, text: `[pi-stamina] ${AUTOMATIC_DISCLAIMER} ${text}`, details: { version: 1 } };
}
