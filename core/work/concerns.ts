import { oneLine } from "../text/quoting.ts";
import type { FileConcern } from "./evidence.ts";

/** One line for each file, with its reason. */
export function listConcerns(concerns: readonly FileConcern[], most = 40): string {
  const lines = concerns.slice(0, most).map(({ path, reason }) => `${oneLine(path, 300)}: ${reason}`);
  return [...lines, ...(concerns.length > most ? [`and ${concerns.length - most} more`] : [])].join("\n");
}

/** "a, b, c and 4 more". */
export function namePaths(files: readonly { path: string }[], most = 3): string {
  const names = files.slice(0, most).map(({ path }) => oneLine(path, 120));
  return names.join(", ") + (files.length > most ? ` and ${files.length - most} more` : "");
}
