// The file that Pi loads. Pi lists an extension under the name of its file, or of its folder if that is `index.ts`.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionAPI, ExtensionFactory } from "@earendil-works/pi-coding-agent";

/** The same code in a few files, which starts sooner. An install from git has no build, and runs the sources. */
const BUILT = join(import.meta.dirname, "../../dist/pi/extension.ts");

export default async function piStamina(pi: ExtensionAPI): Promise<void> {
  const loaded = (await (existsSync(BUILT) ? import(BUILT) : import("../extension.ts"))) as {
    default: ExtensionFactory;
  };
  await loaded.default(pi);
}
