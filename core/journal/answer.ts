/** A model that repeats this many of its last characters is showing where it goes on. */
const LEAST_OVERLAP = 12;

/** The whole of an answer that the output limit cut after `first`. Our nudge asks the model to repeat its last few words. */
export function joinedAnswer(first: string, rest: string): string {
  const going = rest.trimStart();
  const opening = going.slice(0, LEAST_OVERLAP);
  // The first place is tried too, for a model that starts again from the top.
  for (const overlapAt of opening.length < LEAST_OVERLAP ? [] : [first.lastIndexOf(opening), first.indexOf(opening)]) {
    if (overlapAt >= 0 && going.startsWith(first.slice(overlapAt).trimEnd())) return first.slice(0, overlapAt) + going;
  }
  // Providers drop the space with which a reply would begin.
  const hasLostSpace = /[A-Za-z.,;:!?]$/.test(first.slice(-1)) && /^[A-Za-z]/.test(rest);
  return first + (hasLostSpace ? " " : "") + rest;
}
