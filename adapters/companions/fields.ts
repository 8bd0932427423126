import { isObject } from "../../core/index.ts";
import type { ThreadEnd } from "../../ports/companion.ts";
import type { ToolResult } from "../../ports/transcript.ts";

/** The ending of a call that gave no sign of a start. If it was aborted, it may have started all the same. */
export function refusal({ text, isError }: ToolResult): ThreadEnd {
  const wasAborted = isError && /\b(?:aborted|cancell?ed)\b/i.test(text.slice(0, 200));
  return { state: wasAborted ? "failed" : "not-started", evidence: text };
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function fieldsOf(value: unknown): Record<string, unknown> {
  return isObject(value) ? value : {};
}

export function objectsIn(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** What follows `<name>: ` on a line of its own. */
export function labelled(text: string, name: string): string | undefined {
  return new RegExp(`^${name}: (.+)`, "m").exec(text)?.[1];
}
