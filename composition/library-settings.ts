import * as v from "valibot";
import { warnOnStderr } from "../adapters/system/notices.ts";
import type { ToolNames } from "../adapters/system/profile.ts";
import { resolveSettings } from "../core/settings/layers.ts";
import type { PartialSettings, Settings } from "../core/settings/schema.ts";
import { checked } from "../core/support/checked.ts";
import type { Notice } from "../ports/llm-host.ts";

/* What `createStamina` and `staminaAgent` both take from their caller. */

const names = v.optional(v.array(v.string()));
const ToolKinds = v.optional(
  v.strictObject({
    shell: names,
    question: names,
    agent: names,
    poll: names,
    read: names,
    change: names,
    search: names,
  }),
  {},
);

export function checkedToolKinds(given: unknown): ToolNames {
  return checked(ToolKinds, given, "toolKinds");
}

/** A notice that cannot be shown must not end a run, and there is nowhere left to say that it failed. */
export function safeNotify(notify: (notice: Notice) => unknown = warnOnStderr): (notice: Notice) => void {
  return (notice) => void (async () => notify(notice))().catch(() => {});
}

/**
 * Settings given in code. One that would have no effect is refused by name, as is a bad one. `alsoRefused` maps the name
 * of each that this way in cannot honour, such as "waits.fallbackModels", to the reason.
 */
export function librarySettings(given: PartialSettings, alsoRefused: Record<string, string | false>): Settings {
  const settings = resolveSettings(given);
  const refused: Record<string, string | false> = {
    "notify.command": "a library runs no notifier: read the report when a run ends",
    "notify.bell": "a library rings no bell",
    "muse.sandbox": "Muse runs only under Pi",
    "muse.trustWorkspace": "Muse runs only under Pi",
    ...alsoRefused,
  };
  const defaults = resolveSettings({});
  for (const [name, reason] of Object.entries(refused)) {
    const [section, key] = name.split(".") as [keyof Settings, string];
    const valueIn = (all: Settings): string => JSON.stringify(Reflect.get(all[section], key));
    if (reason && valueIn(settings) !== valueIn(defaults))
      throw new TypeError(`pi-stamina cannot honour the setting ${name}: ${reason}.`);
  }
  return settings;
}
