import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Stamina } from "../../core/keeper/stamina.ts";
import { staminaTools } from "../../core/keeper/tools.ts";

/** Call at session start, not at load: a name that is registered twice stops Pi from starting. */
export function registerTools(pi: ExtensionAPI, current: () => Stamina | undefined): void {
  const taken = new Set(pi.getAllTools().map(({ name }) => name));
  for (const tool of staminaTools.filter(({ name }) => !taken.has(name))) {
    pi.registerTool({
      name: tool.name,
      label: tool.label,
      description: tool.description,
      parameters: tool.parameters as ToolDefinition["parameters"],
      // Scripts in code mode cannot call them, and the model still can when it has no other tool.
      exposure: "model-only",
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
