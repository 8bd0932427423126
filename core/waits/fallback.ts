import * as v from "valibot";
import type { LlmHost, ModelChoice } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import { nameOf } from "../model-names.ts";

const FALLBACK = "stamina:fallback";

const Away = v.object({
  home: v.object({ provider: v.string(), id: v.string(), thinking: v.optional(v.string()) }),
  using: v.string(),
  thinkingThere: v.optional(v.string()),
  returnAt: v.number(),
});

/** We have left the user's own model, `home`, for the one named by `using`. */
export type Away = v.InferOutput<typeof Away>;

/** Switches of model that we make, recorded in the session so that the way home survives a restart. */
export interface Fallback {
  away(): Away | undefined;
  /** False when the host refuses the model. `returnAt` is when the user's own model is expected back. */
  switchTo(choice: ModelChoice, returnAt: number): Promise<boolean>;
  /** Whether the switch of model that the host is reporting is one of ours. */
  isSwitching(): boolean;
  cancelReturn(): void;
  /** Ends a fallback that the user has ended by reopening the session on another model. */
  reconcile(): Promise<void>;
}

export function createFallback(session: SessionStore, host: LlmHost): Fallback {
  let away = restore(session);
  let switching = false;

  function save(next: Away | undefined): void {
    away = next;
    session.record(FALLBACK, { version: 1, ...next });
  }

  const fallback: Fallback = {
    away: () => away,
    isSwitching: () => switching,
    cancelReturn: () => away && save(undefined),

    async switchTo(choice, returnAt) {
      const { provider, id, thinking } = away?.home ?? host.model();
      const home = { provider, id, thinking };
      switching = true;
      const switched = await host.switchModel?.(choice);
      switching = false;
      if (switched)
        save(
          nameOf(choice) === nameOf(home)
            ? undefined
            : { home, using: nameOf(choice), thinkingThere: host.model().thinking, returnAt },
        );
      return switched ?? false;
    },

    async reconcile() {
      if (!away || away.using === nameOf(host.model())) return;
      // Reopened on their own model, the user would be left with the fallback's thinking level.
      const current = host.model();
      const hasOurLevel = nameOf(current) === nameOf(away.home) && current.thinking === away.thinkingThere;
      if (!hasOurLevel || !(await fallback.switchTo(away.home, away.returnAt))) save(undefined);
    },
  };
  return fallback;
}

/** Looks at every branch: the selected model stays as it is when the user moves to another. */
function restore(session: SessionStore): Away | undefined {
  const record = session.entries().findLast((entry) => entry.kind === "record" && entry.type === FALLBACK);
  const saved = v.safeParse(Away, record?.kind === "record" ? record.data : undefined);
  return saved.success ? saved.output : undefined;
}
