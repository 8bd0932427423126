import { ContainerModule } from "inversify";
import { type HostState, sdkHost } from "../adapters/ai-sdk/host.ts";
import type { ReadJournal } from "../core/journal/reader.ts";
import type { Ports } from "../core/keeper/stamina.ts";
import type { Notice } from "../ports/llm-host.ts";
import { ids } from "./container.ts";

/** What one run of an agent brings to its container. */
export interface AiSdkBindings extends Pick<Ports, "session" | "clock" | "settings" | "profile"> {
  state: HostState;
  journal: ReadJournal;
  notify: (notice: Notice) => void;
}

/** The ports of one run under the AI SDK. Load it after `staminaModule`, whose defaults it replaces. */
export function aiSdkModule({
  state,
  journal,
  clock,
  settings,
  profile,
  session,
  notify,
}: AiSdkBindings): ContainerModule {
  return new ContainerModule(({ bind, rebindSync }) => {
    bind(ids.host).toConstantValue(sdkHost(state, notify));
    bind(ids.session).toConstantValue(session);
    rebindSync(ids.clock).toConstantValue(clock);
    rebindSync(ids.settings).toConstantValue(settings);
    rebindSync(ids.profile).toConstantValue(profile);
    // Other extensions' agents and jobs exist only under Pi.
    rebindSync(ids.companions).toConstantValue([]);
    // One journal serves every run, so that a run does not begin by reading the whole session again.
    rebindSync(ids.journal).toConstantValue(journal);
  });
}
