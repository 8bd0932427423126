import type { Draft, Entry, SessionRecord } from "../../ports/transcript.ts";
import { isObject } from "../support/unknown.ts";

/*
 * A change to history that answers a rejection is a guess, and a session cannot take an entry back. So the change is
 * first kept inside a record, where it shapes only the next requests. It is appended for real once one of them passes.
 */
const TRIAL = "stamina:trial";

/** Puts `drafts` on trial, in place of any that were. An empty list ends the trial. */
export function trialRecord(drafts: readonly Draft[]): SessionRecord {
  return { kind: "record", type: TRIAL, data: { version: 1, drafts } };
}

/** Undefined unless the entry is a trial's record. */
export function draftsOnTrial(entry: Draft | Entry): Draft[] | undefined {
  if (entry.kind !== "record" || entry.type !== TRIAL) return undefined;
  const drafts: unknown = isObject(entry.data) && entry.data.drafts;
  return Array.isArray(drafts) && drafts.every(isChange) ? drafts : [];
}

function isChange(draft: unknown): draft is Draft {
  if (!isObject(draft)) return false;
  if (draft.kind === "record") return typeof draft.type === "string";
  return (
    (draft.kind === "edit" && draft.text === null) ||
    (["edit", "summary"].includes(String(draft.kind)) && typeof draft.text === "string")
  );
}
