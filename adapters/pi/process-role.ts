import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RecordedOutcome } from "../../core/journal/records.ts";
import type { Audience } from "../../ports/llm-host.ts";

const PROBE = "pi-stamina:probe";
const EXIT_CODES: Partial<Record<RecordedOutcome, number>> = { "gave-up": 1, asking: 3, "over-budget": 4 };

/** Subagents run inside their parent's process and load our modules anew, so what sessions share is global. */
interface ProcessState {
  hasRoot: boolean;
  /** Once a session has had a UI, one without is a subagent, even in the gap of a `/reload`. */
  hadUi: boolean;
  supervised: boolean;
  ownsExitCode: boolean;
}

/** A session's part in its process. */
export interface ProcessRole {
  audience: Audience;
  /** Sets the exit code of a headless Pi by how its run ended. */
  concluded(ending: { outcome?: RecordedOutcome }): void;
  release(): void;
}

const EMBEDDED = Symbol.for("pi-stamina.embedded.v1");
const isEmbedded = (): boolean => EMBEDDED in globalThis;

/** A session of a program that embeds Pi. Each is a root, and none owns the exit code. */
export function embeddedRole(ctx: ExtensionContext, { audience }: { audience?: Audience }): ProcessRole {
  // From now on, a session that loads us without options is a subagent of one of these.
  Object.assign(globalThis, { [EMBEDDED]: true });
  return { audience: audience ?? (ctx.hasUI ? "interactive" : "script"), concluded() {}, release() {} };
}

export function claimRole(ctx: ExtensionContext): ProcessRole {
  const shared = globalThis as Record<symbol, ProcessState | undefined>;
  const state = (shared[Symbol.for("pi-stamina.process.v1")] ??= {
    hasRoot: false,
    hadUi: false,
    supervised: process.env.PI_STAMINA_SUPERVISED === "1",
    ownsExitCode: false,
  });
  // A Pi that the agent starts from its shell has no supervisor.
  delete process.env.PI_STAMINA_SUPERVISED;

  const isRoot = ctx.hasUI || (!state.hasRoot && !state.hadUi && !isEmbedded());
  const isHeadlessRoot = isRoot && !ctx.hasUI;
  state.hasRoot ||= isRoot;
  state.hadUi ||= ctx.hasUI;

  return {
    audience: !isRoot ? "child" : ctx.hasUI ? "interactive" : state.supervised ? "supervised" : "script",
    release: () => void (state.hasRoot &&= !isRoot),

    concluded({ outcome }) {
      if (!isHeadlessRoot || !outcome) return;
      // A plain `pi -p` that prints a question has done its job.
      const code = outcome === "asking" && !state.supervised ? undefined : EXIT_CODES[outcome];
      if (code !== undefined || state.ownsExitCode) process.exitCode = code;
      state.ownsExitCode = code !== undefined;
    },
  };
}

/** True for the first copy of pi-stamina that a session loads. Its extensions share a bus, which delivers at once. */
export function isFirstCopy<Options>(pi: ExtensionAPI, options: Options, adopt: (later: Options) => void): boolean {
  const probe = { answered: false, options };
  pi.events.emit(PROBE, probe);
  if (!probe.answered)
    pi.events.on(PROBE, (later) => adopt(Object.assign(later as typeof probe, { answered: true }).options));
  return !probe.answered;
}
