import { oneLine } from "../../core/index.ts";
import type { Notice } from "../../ports/llm-host.ts";

/** For a harness that shows no notices itself: warnings and errors go to standard error. */
export function warnOnStderr({ level, text }: Notice): void {
  if (level !== "info") console.error(`pi-stamina: ${oneLine(text, 4000)}`);
}
