import { genericProfile, namedProfile, type ToolNames } from "../adapters/system/profile.ts";
import type { Report } from "../core/journal/report.ts";
import { latestReport } from "../core/keeper/loop/claim.ts";
import type { TaskOptions } from "../core/keeper/loop/contract.ts";
import type { Ports, Stamina } from "../core/keeper/stamina.ts";
import type { PartialSettings } from "../core/settings/schema.ts";
import { onFirstUse } from "../core/support/on-first-use.ts";
import type { HostProfile } from "../ports/host-profile.ts";
import type { LlmHost } from "../ports/llm-host.ts";
import { checkPorts } from "./check-ports.ts";
import { ids, staminaContainer } from "./container.ts";
import { checkedToolKinds, librarySettings, safeNotify } from "./library-settings.ts";

const loop = onFirstUse(() => import("../core/keeper/loop/run.ts"));

/** A harness brings its session and itself. The clock, files and processes default to this machine's. */
export interface HarnessPorts extends Pick<Ports, "session">, Partial<Omit<Ports, "session" | "host" | "settings">> {
  /** Only `model` is required. `run` supplies `complete`, `abort` and `holdsLastRequest` itself. */
  host: Pick<LlmHost, "model"> & Partial<LlmHost>;
  /** Names the tools that are a shell, a question to the user, and so on. A `profile` says the same, and more. */
  toolKinds?: ToolNames;
}

export interface HarnessStamina extends Stamina {
  /**
   * The whole loop: runs a task to its outcome, and reports on it. Rejects on bad options, when another run has the
   * session, and when the session cannot be saved. `toolKinds` take the place of those given before.
   */
  run(options: TaskOptions & Pick<HarnessPorts, "toolKinds">): Promise<Report>;
  /** How the session's latest `run` went, or is going, in this process or another. After a kill it is `crashed`. */
  report(): Report;
}

/** For a harness that makes no side requests outside `run`. */
const NO_SIDE_REQUESTS: Pick<LlmHost, "complete"> = {
  complete: async () => ({ ok: false, error: "the host has no method complete" }),
};

/**
 * The loop, the keeper and its parts for one session. Reads no settings file, and throws, naming the cause, on a missing
 * port or a setting that it cannot use. A harness that calls the keeper itself calls `keeper.close()` at the end.
 */
export function createStamina(given: HarnessPorts, settings: PartialSettings = {}): HarnessStamina {
  const { toolKinds, ...ports } = given ?? {};
  checkPorts(ports, ["session", "host"]);
  const resolved = librarySettings(settings, {
    "waits.fallbackModels": !ports.host.switchModel && "the host has no method switchModel",
    "waits.printMaxMinutes": !ports.host.audience && "the host has no method audience, so set waits.maxHours",
  });

  const { host, lend } = borrowingHost(ports.host);
  let profile = ports.profile ?? genericProfile;
  function nameTools(kinds: ToolNames | undefined): void {
    if (kinds === undefined) return;
    if (ports.profile) throw new TypeError("Give pi-stamina either a profile or toolKinds, and not both.");
    profile = namedProfile(checkedToolKinds(kinds));
  }
  nameTools(toolKinds);
  const latestProfile: HostProfile = ports.profile ?? { ...genericProfile, useOf: (call) => profile.useOf(call) };

  const container = staminaContainer({ ...ports, host, profile: latestProfile, settings: () => resolved });
  const stamina = container.get(ids.stamina);
  const journal = container.get(ids.journal);
  return {
    ...stamina,
    report: () => latestReport(ports.session, journal, container.get(ids.clock).now()),
    async run(options) {
      const { toolKinds: kinds, ...rest } = options ?? {};
      nameTools(kinds);
      const { runTask } = await loop();
      return runTask(rest, { stamina, session: ports.session, host, journal, lend });
    },
  };
}

/** The harness's host as the keeper sees it: while a run lasts, the methods that the run lends come first. */
function borrowingHost(own: HarnessPorts["host"]): { host: LlmHost; lend: (parts: Partial<LlmHost>) => () => void } {
  let lent: Partial<LlmHost> = {};
  const guarded = { notify: safeNotify(own.notify && ((notice) => own.notify?.(notice))) };
  const host = new Proxy({} as LlmHost, {
    get(_empty, name) {
      const owner = [lent, guarded, own, NO_SIDE_REQUESTS].find((one) => Reflect.get(one, name) !== undefined);
      const member: unknown = owner && Reflect.get(owner, name);
      return typeof member === "function" ? (member.bind(owner) as unknown) : member;
    },
  });
  return {
    host,
    lend(parts: Partial<LlmHost>): () => void {
      lent = parts;
      return () => void (lent = {});
    },
  };
}
