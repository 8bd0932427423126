import { registerSessionResourceCleanup } from "@earendil-works/pi-ai";
import type { PartialSettings } from "../../../core/settings/schema.ts";

const AUDIENCES = ["interactive", "supervised", "script"] as const;

/** What a program that embeds Pi may choose. */
export interface Embedding {
  /** Laid over the user's settings file. A project's file can still tighten them. */
  settings?: PartialSettings;
  /** Who is there when a run stops. Default: "interactive" in a session with a UI, and "script" in one without. */
  audience?: (typeof AUDIENCES)[number];
  /** The folder that was given to Pi as `agentDir`, which Pi does not pass on to extensions. Default: Pi's default. */
  agentDir?: string;
}

export function checkEmbedding({ settings: _checkedElsewhere, audience, agentDir, ...rest }: Embedding): void {
  const [unknown] = Object.keys(rest);
  if (unknown) throw new TypeError(`piStamina takes settings, audience and agentDir, but got "${unknown}".`);
  if (audience !== undefined && !AUDIENCES.includes(audience))
    throw new TypeError(`piStamina: audience must be one of ${AUDIENCES.join(", ")}, but is "${audience}".`);
  if (agentDir !== undefined && (typeof agentDir !== "string" || agentDir === ""))
    throw new TypeError("piStamina: agentDir must be the path of a folder.");
}

/** `session.dispose()` sends extensions no event, but it does run these clean-ups. Returns a way to stop listening. */
export function onDisposed(sessionId: string, letGo: () => void): () => void {
  return registerSessionResourceCleanup((disposed) => (disposed === sessionId ? letGo() : undefined));
}
