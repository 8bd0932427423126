import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { EXIT_CODES, type Orders, ORDERS_VARIABLE, type RecordedOutcome } from "../../../core/index.ts";
import type { Audience } from "../../../ports/llm-host.ts";

const PROBE = "pi-stamina:probe";

/** Subagents run inside their parent's process and may load our modules anew, so what sessions share is global. */
interface ProcessState {
  hasRoot: boolean;
  /** Once a session has had a UI, one without is a subagent, even in the gap of a `/reload`. */
  hadUi: boolean;
  ownsExitCode: boolean;
}

/** A session's part in its process. */
export interface ProcessRole {
  audience: Audience;
  /** It is the session of Pi's own command, so every other session of the process is its subagent. */
  isProcessRoot: boolean;
  /** What `pi-stamina run` wants of it. */
  orders?: Orders;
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
  return {
    audience: audience ?? (ctx.hasUI ? "interactive" : "script"),
    isProcessRoot: false,
    concluded() {},
    release() {},
  };
}

export function claimRole(ctx: ExtensionContext): ProcessRole {
  const state = processWide<ProcessState>("pi-stamina.process.v1", () => ({
    hasRoot: false,
    hadUi: false,
    ownsExitCode: false,
  }));
  const isRoot = ctx.hasUI || (!state.hasRoot && !state.hadUi && !isEmbedded());
  const isHeadlessRoot = isRoot && !ctx.hasUI;
  const orders = isHeadlessRoot ? supervisorsOrders() : undefined;
  state.hasRoot ||= isRoot;
  state.hadUi ||= ctx.hasUI;

  return {
    audience: !isRoot ? "child" : ctx.hasUI ? "interactive" : orders ? "supervised" : "script",
    isProcessRoot: isRoot,
    orders,
    release: () => void (state.hasRoot &&= !isRoot),

    concluded({ outcome }) {
      // Pi's own command sets this variable. A program that embeds Pi, and finds us installed, keeps its exit code.
      if (!isHeadlessRoot || !outcome || !(orders || process.env.PI_CODING_AGENT === "true")) return;
      // A plain `pi -p` that prints a question has done its job, and Pi has its own codes for an answer and a signal.
      const isOursToTell = outcome === "gave-up" || outcome === "over-budget" || (outcome === "asking" && orders);
      const code = isOursToTell ? EXIT_CODES[outcome] : undefined;
      if (code !== undefined || state.ownsExitCode) process.exitCode = code;
      state.ownsExitCode = code !== undefined;
    },
  };
}

/** The orders of `pi-stamina run`, if it started this process. */
export function supervisorsOrders(): Orders | undefined {
  return processWide("pi-stamina.orders.v1", () => {
    const json = process.env[ORDERS_VARIABLE];
    // A Pi that the agent starts from its shell has no supervisor.
    delete process.env[ORDERS_VARIABLE];
    return { orders: json?.startsWith("{") ? (JSON.parse(json) as Orders) : undefined };
  }).orders;
}

/** One value for the whole process, made by the first session that asks. */
export function processWide<T>(name: string, make: () => T): T {
  return ((globalThis as Record<symbol, T | undefined>)[Symbol.for(name)] ??= make());
}

/** True for the first copy of pi-stamina that a session loads. Its extensions share a bus, which delivers at once. */
export function isFirstCopy<Options>(pi: ExtensionAPI, options: Options, adopt: (later: Options) => void): boolean {
  const probe = { answered: false, options };
  pi.events.emit(PROBE, probe);
  if (!probe.answered)
    pi.events.on(PROBE, (later) => adopt(Object.assign(later as typeof probe, { answered: true }).options));
  return !probe.answered;
}
