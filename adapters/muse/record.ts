import { isObject } from "../../core/index.ts";
import type { AgentUsage } from "../../ports/agent-cli.ts";

/** Muse publishes no schema for its records, so every field is read as if it might be missing or of another type. */
export type RecordFields = Record<string, unknown>;

/** Empty for anything but a JSON object. */
export function parseFields(line: string): RecordFields {
  try {
    return fields(JSON.parse(line.trim()));
  } catch {
    return {}; // A banner, or the half line of a run that was killed.
  }
}

export function fields(value: unknown): RecordFields {
  return isObject(value) ? value : {};
}

export function listOf(value: unknown): RecordFields[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function text(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function amount(value: unknown): number {
  return typeof value === "number" && Number.isFinite(value) && value > 0 ? value : 0;
}

/** Muse's `input_tokens` include the cached ones. */
export function toUsage(counts: RecordFields, model: string): AgentUsage {
  const cached = amount(counts.cached_tokens);
  return {
    model,
    input: Math.max(0, amount(counts.input_tokens) - cached),
    cached,
    output: amount(counts.output_tokens),
  };
}
