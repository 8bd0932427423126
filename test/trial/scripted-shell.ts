// Replaces Pi's shell with one that runs nothing, and gives the outputs in the file that TRIAL_OUTPUTS names.
import fs from "node:fs";
import { createBashToolDefinition, type ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function scriptedShell(pi: ExtensionAPI) {
  const outputs: string[] = JSON.parse(fs.readFileSync(process.env.TRIAL_OUTPUTS!, "utf8"));
  pi.registerTool({
    ...createBashToolDefinition(process.cwd()),
    async execute() {
      const text = outputs.shift() || "(no output)";
      if (text.startsWith("!")) throw new Error(`${text.slice(1)}\n\nCommand exited with code 1`);
      return { content: [{ type: "text", text }], details: undefined };
    },
  });
}
