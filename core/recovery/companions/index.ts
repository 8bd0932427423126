import type { ToolCall } from "../../../ports/transcript.ts";
import type { Thread } from "../findings.ts";
import { agents } from "./agents.ts";
import type { Companion } from "./companion.ts";
import { detachedAgents } from "./detached-agents.ts";
import { jobs } from "./jobs.ts";
import { processes } from "./processes.ts";
import { workflows } from "./workflows.ts";

/** To follow another extension's work, write its reader and name it here. */
export const COMPANIONS: readonly Companion[] = [agents, workflows, jobs, detachedAgents, processes];

const BY_TOOL: ReadonlyMap<string, Companion> = new Map(
  COMPANIONS.flatMap((companion) => companion.tools.map((tool) => [tool, companion])),
);

export function isCompanionTool(tool: string): boolean {
  return BY_TOOL.has(tool);
}

export function startsThread(call: ToolCall): boolean {
  return BY_TOOL.get(call.tool)?.launch(call) !== undefined;
}

export function wakesModel(noteType: string): boolean {
  return COMPANIONS.some(({ wakes }) => wakes.includes(noteType));
}

export function companionOf(thread: Thread): Companion {
  const companion = COMPANIONS.find(({ name }) => name === thread.companion);
  if (!companion) throw new Error(`No reader is named ${thread.companion}`);
  return companion;
}
