import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { RECALL_TOOL } from "../../core/compaction/clip.ts";
import type { Recalled } from "../../core/compaction/recall.ts";
import type { Stamina } from "../../core/stamina.ts";
import { ANSWER_TOOL, STATE_TOOL } from "../../core/watchdog/nudge.ts";
import type { WatchdogAnswer } from "../../core/watchdog/watchdog.ts";

interface Tool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  run(args: Record<string, unknown>, stamina: Stamina): Promise<Recalled & { details?: unknown; endsRun?: boolean }>;
}

/** Every word here is sent with every request. */
const TOOLS: Tool[] = [
  {
    name: ANSWER_TOOL,
    label: "Watchdog answer",
    description: "Only after a watchdog nudge: say if the task is done.",
    parameters: {
      type: "object",
      properties: {
        done: { type: "boolean" },
        confidence: { type: "string", enum: ["high", "medium", "low"] },
        note: { type: "string" },
      },
      required: ["done"],
    },
    run: async (args, { watchdog }) => ({
      ...(await watchdog.answer(args as unknown as WatchdogAnswer)),
      details: args,
    }),
  },
  {
    name: STATE_TOOL,
    label: "Watchdog state",
    description: "Show the watchdog's state and tracking.",
    parameters: { type: "object", properties: {} },
    async run(_args, { watchdog }) {
      const state = await watchdog.state();
      return { text: JSON.stringify(state, null, 2), details: state };
    },
  },
  {
    name: RECALL_TOOL,
    label: "Recall",
    description: "Fetch compacted or clipped history: search by query words, or read an entry by id. Page with offset.",
    parameters: {
      type: "object",
      properties: { query: { type: "string" }, id: { type: "string" }, offset: { type: "number" } },
    },
    run: async (args, { compactor }) => compactor.recall(args),
  },
];

/** Call at session start, not at load: a name that is registered twice stops Pi from starting. */
export function registerTools(pi: ExtensionAPI, current: () => Stamina | undefined): void {
  const taken = new Set(pi.getAllTools().map(({ name }) => name));
  for (const tool of TOOLS.filter(({ name }) => !taken.has(name))) {
    pi.registerTool({
      name: tool.name,
      label: tool.label,
      description: tool.description,
      parameters: tool.parameters as ToolDefinition["parameters"],
      annotations: { readOnlyHint: true, openWorldHint: false },
      async execute(_callId, args) {
        const stamina = current();
        if (!stamina) throw new Error("The session has ended.");
        const { text, images = [], details, endsRun } = await tool.run(args as Record<string, unknown>, stamina);
        return {
          content: [{ type: "text", text }, ...images.map((image) => ({ type: "image" as const, ...image }))],
          details,
          terminate: endsRun,
        };
      },
    });
  }
}
