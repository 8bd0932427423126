import type { HostProfile } from "../../../ports/host-profile.ts";
import { oneLine } from "../../text/quoting.ts";
import { callsByResult } from "../recall/history.ts";
import type { SummaryPart } from "./parts.ts";
import type { SummarySource } from "./source.ts";
import { weighText } from "../measuring/weight.ts";

const SKILL = "skill";
const TO_READ = "skills-to-read-again";
const SKILL_FILE = /(?:^|[\\/])SKILL\.md$/i;
const FRAME_WEIGHT = 15;
const MOST_NAMED = 10;
/** Where a filter leaves less of a skill than this share, it has pruned it, and not just removed a secret. */
const LEAST_KEPT = 0.9;

/** The skills that the model has read, whole and newest first, within `budget`. The others are named, to be read again. */
export function carrySkills(
  { history, unfiltered, inherited = [] }: SummarySource,
  profile: HostProfile,
  budget: number,
): SummaryPart[] {
  /** By path. No text where it is not at hand. */
  const skills = new Map<string, string | undefined>();
  for (const { name, text } of inherited.toReversed()) {
    const [first = "", ...rest] = text.split("\n");
    if (name === SKILL) skills.set(first, rest.join("\n"));
    if (name === TO_READ) for (const path of rest) skills.set(path, undefined);
  }
  const storedLengths = new Map(unfiltered.map(({ id, text }) => [id, text.length]));
  for (const [result, call] of callsByResult(history)) {
    const isPruned = result.text.length < (storedLengths.get(result.id) ?? 0) * LEAST_KEPT;
    for (const made of [{ ...call, isError: result.isError }, ...(result.nested ?? [])]) {
      const use = profile.useOf(made);
      if (use.kind !== "read" || made.isError || !SKILL_FILE.test(use.path)) continue;
      const path = oneLine(use.path, 400);
      // A later read of a few lines does not replace the whole, and a script need not print what it read.
      const [before = "", read] = [skills.get(path), made.id === call.id && !isPruned ? result.text : ""];
      skills.delete(path);
      skills.set(path, (read.length > before.length / 2 ? read : before) || undefined);
    }
  }

  const parts: SummaryPart[] = [];
  const toRead: string[] = [];
  let left = budget;
  for (const [path, text] of [...skills].reverse()) {
    const weight = text === undefined ? Infinity : weighText(path + text) + FRAME_WEIGHT;
    if (weight > left) toRead.push(path);
    else {
      parts.push({ name: SKILL, text: `${path}\n${text}` });
      left -= weight;
    }
  }
  const advice = "You were using these skills. Read each again before you go on with work that needs it:";
  return toRead.length > 0
    ? [...parts, { name: TO_READ, text: [advice, ...toRead.slice(0, MOST_NAMED)].join("\n") }]
    : parts;
}
