import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { isDeclined, NO, refuseSwallowedPrompt } from "../adapters/muse/flags.ts";
import type { MusePorts } from "../adapters/muse/index.ts";
import { ALIAS, isMuseInstalled, MUSE_PROVIDER } from "../adapters/muse/install.ts";
import { type OutsideProvider, registerOutsideAgent } from "../adapters/pi/outside-agent/index.ts";

/** Registers Muse's flags and its provider. Starts no process, and reads the catalog only where Muse is installed. */
export async function registerMuse(pi: ExtensionAPI, ports: MusePorts): Promise<OutsideProvider> {
  const { places } = ports;
  pi.registerFlag("muse-sandboxed", { type: "boolean", description: "Keep Muse in its sandbox, whatever else is set" });
  pi.registerFlag("muse-yolo", { type: "boolean", description: "Run Muse with no sandbox, trusting the workspace" });
  refuseSwallowedPrompt(process.argv);
  const declinesYolo = isDeclined("--muse-yolo", process.argv);

  return registerOutsideAgent(pi, {
    id: MUSE_PROVIDER,
    name: "Muse Code",
    models: isMuseInstalled(places) ? (await import("../adapters/muse/catalog.ts")).museModels(places) : [ALIAS],
    isInstalled: () => isMuseInstalled(places),
    load: async () => (await import("../adapters/muse/index.ts")).museCli(ports),
    // Any value but a plain "no" asks for the sandbox: a misspelt "yes" must not leave Muse unconfined.
    demandsSandbox: () => pi.getFlag("muse-sandboxed") === true || !NO.test(places.env.PI_MUSE_SANDBOXED ?? ""),
    permissions: ({ muse }) => ({
      sandbox: muse.sandbox && (declinesYolo || pi.getFlag("muse-yolo") !== true),
      trustWorkspace: muse.trustWorkspace,
    }),
  });
}
