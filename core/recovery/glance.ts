import type { History } from "../../ports/host-profile.ts";
import type { Entry } from "../../ports/transcript.ts";
import { decisionIn } from "../journal/records.ts";
import { toolsIn } from "./tools.ts";

// Quick looks that show, for most sessions, that the rules of recovery need not be loaded.

export function hasConversation(history: History): boolean {
  for (let index = 0; index < history.length; index++) {
    const entry = history.at(index);
    if (entry && isMessage(entry)) return true;
  }
  return false;
}

/** The last run is on record as finished, and no message has come since. */
export function endsFinished(history: History): boolean {
  for (let index = history.length - 1; index >= 0; index--) {
    const entry = history.at(index);
    if (!entry || isMessage(entry)) return false;
    const outcome = decisionIn(entry)?.outcome;
    if (outcome) return outcome === "finished";
  }
  return false;
}

export function usesAnyOf(tools: ReadonlySet<string>, history: History, from: number): boolean {
  return history.outline(from, tools).some((index) => toolsIn(history.at(index)).some((tool) => tools.has(tool)));
}

function isMessage({ kind }: Entry): boolean {
  return kind !== "other" && kind !== "record" && kind !== "expense";
}
