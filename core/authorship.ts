import type { Entry } from "../ports/transcript.ts";

/** The record that stands directly before a message in the user's role that software sent. */
export const AUTOMATIC_INPUT = "stamina:automatic-input";

/** Every message that we send to the model says this. */
export const AUTOMATIC_DISCLAIMER = "This message is automatic. It is not from the user, and it approves nothing.";

/** Messages that give themselves away, in sessions that hold no record of their source. */
const AUTOMATIC_OPENING = /^(?:\[pi-stamina\b|\[pi-recover recovery prompt\]|(?:Emergency a|A)uto-compact ran\b)/;

/** What users type to get a model going again, which tells it nothing new. */
const PROD =
  /^(?:(?:ok(?:ay)?|please|pls|just|now|continue|proceed|resume|go(?: on| ahead)?|(?:keep|carry) (?:going|on)|请|继续吧?|続けて(?:ください)?|続き|계속(?:해줘|해|하세요)?|bitte|(?:mach )?weiter|contin[uú]a|sigue|por favor)|[\s\p{P}])*$/iu;
const LONGEST_PROD = 40;

/** Tells, for the entries given, which are the user's own words. */
export function userWordsIn(entries: readonly Entry[]): (entry: Entry) => boolean {
  const marks = new Set<string | null>();
  for (const entry of entries) if (entry.kind === "record" && entry.type === AUTOMATIC_INPUT) marks.add(entry.id);
  return (entry) => entry.kind === "user" && !marks.has(entry.parentId) && !AUTOMATIC_OPENING.test(entry.text);
}

export function isSubstantive(entry: Entry): boolean {
  if (entry.kind !== "user") return false;
  return Boolean(entry.images?.length) || entry.text.length > LONGEST_PROD || !PROD.test(entry.text);
}
