import type { ModelRef } from "../../ports/transcript.ts";

export function nameOf(model: ModelRef): string {
  return `${model.provider}/${model.id}`;
}

/** A model's id may hold slashes of its own. */
export function parseModelName(name: string): ModelRef {
  const slash = name.indexOf("/");
  return { provider: name.slice(0, slash), id: name.slice(slash + 1) };
}
