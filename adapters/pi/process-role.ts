import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Decision } from "../../core/decision.ts";
import type { Audience } from "../../ports/llm-host.ts";

const PROBE = "pi-stamina:probe";
const EXIT_GAVE_UP = 1;
const EXIT_ASKING = 3;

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
  concluded(decision: Decision): void;
  release(): void;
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

  const isRoot = ctx.hasUI || (!state.hasRoot && !state.hadUi);
  const isHeadlessRoot = isRoot && !ctx.hasUI;
  state.hasRoot ||= isRoot;
  state.hadUi ||= ctx.hasUI;

  return {
    audience: !isRoot ? "child" : ctx.hasUI ? "interactive" : state.supervised ? "supervised" : "script",
    release: () => void (state.hasRoot &&= !isRoot),

    concluded({ action }) {
      if (!isHeadlessRoot) return;
      const code = action === "give-up" ? EXIT_GAVE_UP : action === "ask" && state.supervised ? EXIT_ASKING : undefined;
      if (code !== undefined || state.ownsExitCode) process.exitCode = code;
      state.ownsExitCode = code !== undefined;
    },
  };
}

/** True for the first copy of pi-stamina that a session loads. Its extensions share a bus, which delivers at once. */
export function isFirstCopy(pi: ExtensionAPI): boolean {
  const probe = { answered: false };
  pi.events.emit(PROBE, probe);
  if (!probe.answered) pi.events.on(PROBE, (later) => void Object.assign(later as object, { answered: true }));
  return !probe.answered;
}
