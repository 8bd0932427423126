import * as v from "valibot";
import type { PartialSettings } from "../../../core/index.ts";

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

/** Throws, naming the option, on a bad one. The keys inside `settings` are checked where they are laid over the rest. */
export function checkEmbedding(options: Embedding): void {
  const schema = v.strictObject(
    {
      settings: v.optional(v.looseObject({}, "settings must be an object")),
      audience: v.optional(
        v.picklist(AUDIENCES, ({ received }) => `audience must be one of ${AUDIENCES.join(", ")}, but is ${received}`),
      ),
      agentDir: v.optional(v.message(v.pipe(v.string(), v.nonEmpty()), "agentDir must be the path of a folder")),
    },
    ({ received }) => `the options are settings, audience and agentDir, but it got ${received}`,
  );
  const { issues } = v.safeParse(schema, options);
  if (issues) throw new TypeError(`piStamina: ${issues[0].message}.`);
}
