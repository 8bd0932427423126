import type { Companion } from "../../ports/companion.ts";
import type { Entry } from "../../ports/transcript.ts";

export function toolsOf(companions: readonly Companion[]): Set<string> {
  return new Set(companions.flatMap(({ tools }) => tools));
}

/** The tools that a reply calls, or the one that gave a result. */
export function toolsIn(entry: Entry | undefined): string[] {
  if (entry?.kind === "reply") return entry.calls.map(({ tool }) => tool);
  return entry?.kind === "result" ? [entry.tool] : [];
}
