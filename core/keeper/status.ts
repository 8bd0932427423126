import type { CompactionState } from "../compaction/compactor.ts";
import type { Journal } from "../journal/journal.ts";
import { LESSON_LASTS_MS } from "../journal/lessons.ts";
import type { Tally } from "../journal/tally.ts";
import type { Settings } from "../settings/schema.ts";
import { count, duration, localTime } from "../text/wording.ts";
import { nameOf } from "../session/model-names.ts";
import type { WaitsState } from "./waits.ts";
import type { WatchdogState } from "./watchdog.ts";
import type { Keeper } from "./contract.ts";

const onOff = (enabled: boolean): string => (enabled ? "on" : "off");

export function describeBudget(spent: Tally, { maxCost, maxHours, maxTurns }: Settings["budget"], now: number): string {
  const parts = [
    maxCost !== null && `$${spent.cost.toFixed(2)} of $${maxCost}`,
    maxHours !== null && `${duration(now - (spent.startedAt || now))} of ${duration(Math.round(maxHours * 3_600_000))}`,
    maxTurns !== null && `${spent.turns} of ${count(maxTurns, "turn")}`,
  ].filter(Boolean);
  return `Budget: ${parts.join("; ") || "none"}`;
}

/** `loopName` is what the user calls the extension whose loops are followed. */
export function describeWatchdog(state: WatchdogState, settings: Settings, loopName: string): string[] {
  const { activeLoop: loop, tracking } = state;
  return [
    `Watchdog: ${onOff(state.enabled)}; stall streak ${state.assistantIdleRecoveryStreak} of ${settings.watchdog.maxNudges}`,
    `  ${loopName} loop: ${loop ? `${loop.name}, iteration ${loop.iteration} of ${loop.maxIterations || "any number"}` : "none active"}`,
    `  Tracking: ${onOff(tracking.enabled)}${tracking.enabled && tracking.log ? `, logged to ${tracking.logPath}` : ""}`,
  ];
}

export function describeWaits({ longestWaitMs, wait, away }: WaitsState, settings: Settings, now: number): string[] {
  const { enabled, fallbackModels } = settings.waits;
  return [
    `Waits: ${onOff(enabled)}; longest ${duration(longestWaitMs)}; fallback models: ${fallbackModels.join(", ") || "none"}`,
    ...(wait ? [`  A ${wait.label} lasts until ${localTime(wait.until, now)}`] : []),
    ...(away ? [`  On ${away.using}; back to ${nameOf(away.home)} after ${localTime(away.returnAt, now)}`] : []),
  ];
}

export function describeCompaction(state: CompactionState, settings: Settings): string[] {
  const { strategy, thresholdPercent, keepRecentPercent, background, economy, debug } = settings.compaction;
  return [
    `Compaction: ${state.standingDown ? `clipping only, as ${state.standingDown}` : "on"}; ${strategy}; context ${state.tokens} of ${state.budget.window} tokens`,
    `  Threshold: ${thresholdPercent}%; ${effectiveThreshold(state)}`,
    `  Keep recent: ${keepRecentPercent}%; in effect ${state.budget.recent} tokens`,
    `  Economy: ${onOff(economy)}${state.early ? `; compacts at ${state.early.threshold} tokens and keeps ${state.early.recent}` : economy ? "; not in effect" : ""}`,
    `  Background summary: ${state.background ?? onOff(background)}; debug ${onOff(debug)}`,
  ];
}

export function effectiveThreshold({ budget, early }: CompactionState): string {
  if (early) return `in effect ${early.threshold} tokens for economy, and ${budget.threshold} at the latest`;
  return `in effect ${budget.threshold} tokens (${Math.round((100 * budget.threshold) / budget.window)}%), the lower of ours and the host's`;
}

export function describeDecisions(decisions: ReturnType<Keeper["decisions"]>, now: number): string[] {
  if (decisions.length === 0) return ["Recent decisions: none"];
  return [
    "Recent decisions:",
    ...decisions.map(({ at, action, reason }) => `  ${localTime(at, now)} ${action}: ${reason}`),
  ];
}

/** A line for each model that has shown a limit which still holds. */
export function describeLessons({ lessons }: Journal, now: number): string[] {
  return [...lessons.values()].flatMap(({ model, at, windowTokens, maxImages, maxImageBytes, silenceMs }) => {
    const lapsing = [
      windowTokens && `a window of ${windowTokens} tokens`,
      maxImages && `at most ${maxImages} images`,
      maxImageBytes && `at most ${maxImageBytes} bytes of images`,
    ].filter((limit) => limit && now < at + LESSON_LASTS_MS);
    const learnt = [
      lapsing.length > 0 && `${lapsing.join(", ")}, until ${localTime(at + LESSON_LASTS_MS, now)}`,
      silenceMs && `silences of up to ${duration(silenceMs)}`,
    ].filter(Boolean);
    return learnt.length > 0 ? [`Learnt of ${model}: ${learnt.join("; ")}`] : [];
  });
}
