import type { HostProfile } from "../../../ports/host-profile.ts";
import type { Summary } from "../../../ports/transcript.ts";
import { isObject } from "../../support/unknown.ts";
import type { Carried } from "../carrying/carried.ts";
import { digest, EARLIER_SHARE } from "./digest.ts";
import { AUTHOR } from "../recall/history.ts";
import type { NotesResult } from "./write-notes.ts";
import { writeParts } from "../carrying/parts.ts";
import type { Occupancy } from "../measuring/occupancy.ts";
import { shrink, weighText } from "../measuring/weight.ts";

/** What a digest may add to the earlier notes: by itself, and beside a few lines of the model's. */
const DIGEST_WEIGHT = 6000;
const SHORT_DIGEST_WEIGHT = 1000;

/** Puts a summary together. Where the model's account failed, or is too thin to replace anything, a digest stands in. */
export function composeSummary(
  { context, budget }: Occupancy,
  carried: Carried,
  notes: NotesResult,
  profile: HostProfile,
): Summary {
  const { source } = carried;
  const room = budget.narrative / context.worstDensity;
  const text = notes.ok ? shrink(notes.text, notes.isThin ? room / 2 : Infinity) : "";
  const isEnough = notes.ok && !notes.isThin;
  const digestRoom = Math.min(
    room - weighText(text),
    weighText(source.earlier ?? "") / EARLIER_SHARE + (notes.ok ? SHORT_DIGEST_WEIGHT : DIGEST_WEIGHT),
  );
  const progress = isEnough
    ? text
    : [digest(source, profile, digestRoom), text && `## Latest notes\n${text}`].join("\n\n").trim();
  const written = isEnough ? text : shrink([source.earlier, text].join("\n").trim(), room);

  return {
    kind: "summary",
    text: writeParts(`pi-stamina wrote this in place of the earlier conversation. ${carried.guide}`, [
      ...carried.before,
      { name: "progress", text: progress },
      ...carried.after,
    ]),
    firstKeptId: carried.firstKeptId,
    byExtension: true,
    details: {
      version: 2,
      by: AUTHOR,
      madeWith: notes.ok ? "model" : "digest",
      narrative: written || undefined,
      ...(source.inherited && { inherits: true }),
      ...(budget.isEarly && { early: true }),
    },
  };
}

/** Tells the user of a compaction. The first early one says why it came so soon. */
export function noticeOf({ branch, context, budget }: Occupancy, notes: NotesResult): string {
  const how = notes.ok ? "" : `, with a digest made without the model (${notes.error})`;
  const isFirstEarly =
    budget.isEarly &&
    !branch.some((entry) => entry.kind === "summary" && isObject(entry.details) && entry.details.early);
  const why = isFirstEarly
    ? " It is not full, but every step pays to read all of it. To use the whole window, set compaction.economy to false."
    : "";
  return `Compacted the context at ${context.tokens} tokens${how}.${why}`;
}
