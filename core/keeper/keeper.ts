import type { Draft } from "../../ports/transcript.ts";
import { deadlineOf, spendingOf } from "../journal/budget.ts";
import { reportOf } from "../journal/report.ts";
import { type Decision, end, type EndingAction } from "../policies/decision.ts";
import { audienceOf, timeoutSeconds } from "../settings/limits.ts";
import { oneLine } from "../text/quoting.ts";
import type { Halt, Keeper } from "./contract.ts";
import type { NamedRuling } from "./decide.ts";
import { carryOut, learn, provenEntries, wholeAnswerEntries } from "./effects.ts";
import type { LiveState } from "./live.ts";
import { observe, recordChosenModel } from "./observe.ts";
import type { KeeperPorts } from "./parts.ts";
import { fitContext, hostCompacting } from "./room.ts";
import { policiesInForce, rule, ruleOnStop, situationOf } from "./rulings.ts";
import { createWatch } from "./watch.ts";

const HALT_ACTIONS: Record<Halt["outcome"], EndingAction> = {
  "gave-up": "give-up",
  "over-budget": "give-up",
  asking: "ask",
  stopped: "leave",
  waiting: "leave",
  finished: "done",
};

export function createKeeper(ports: KeeperPorts): Keeper {
  const { session, host, clock, settings, journal, watchdog, waits, compactor, recovery, report } = ports;
  const closed = new AbortController();
  const live: LiveState = { isEnabled: true, closed: closed.signal };
  const watch = createWatch({
    ...ports,
    isOn: () => live.isEnabled && watchdog.isEnabled(),
    learn: (lesson) => learn(lesson, ports),
  });
  const watched = { ...ports, watch };
  const listeners: Parameters<Keeper["onDecision"]>[0][] = [];

  async function commit(ruling: NamedRuling): Promise<Decision> {
    if (!ruling.continue) watch.reset();
    if (ruling.check?.passed && ruling.outcome === "finished") setCheck(undefined);
    const decision = await carryOut(ruling, ports);
    for (const listener of listeners)
      await Promise.resolve(decision)
        .then(listener)
        .catch((error: unknown) => report("tell of a decision", error));
    return decision;
  }

  function setCheck(command: string | undefined, task?: { hasBegun: boolean }): void {
    const { requests, ending } = journal();
    live.check = command
      ? { command, taskRequest: requests + (task?.hasBegun || (live.turn && !ending) ? 0 : 1) }
      : undefined;
    host.status?.("stamina-until", command && `until: ${oneLine(command, 40)}`);
  }

  function sitOutWait(signal: AbortSignal | undefined): Promise<void> {
    return waits.beforeTurn(signal, deadlineOf(spendingOf(journal(), audienceOf(host)), settings().budget));
  }

  return {
    observe: (happening) => observe(happening, live, watched),
    setCheck,
    setStandingAnswer: (text) => void (live.standingAnswer = text),
    check: () => live.check?.command,
    isEnabled: () => live.isEnabled,
    setEnabled: (enabled) => void (live.isEnabled = enabled),
    onDecision: (listener) => void listeners.push(listener),
    cut: () => watch.cut()?.kind,
    decisions: () => journal().recent.map(({ action, reason, at }) => ({ action, reason, at })),
    report: () => reportOf(journal(), { sessionId: session.id, cwd: session.cwd, isLive: true, now: clock.now() }),
    commandTimeoutSeconds: () =>
      live.isEnabled ? timeoutSeconds(settings().watchdog.bashTimeoutSeconds, audienceOf(host)) : undefined,

    async beforeTurn(signal) {
      recordChosenModel(live, ports);
      live.response = undefined;
      live.turn = { after: journal().step.reply };
      await sitOutWait(signal);
    },

    async beforeRequest(pending = [], signal) {
      const ruling = await rule({ type: "request" }, { pending, signal }, live, ports);
      // What was found out is void if it was cut short, and the host will report the abort as a stop.
      if (signal?.aborted) return undefined;
      if (ruling?.continue !== false) watch.keepDeadline();
      const decision = ruling && (await commit(ruling));
      if (decision?.waitUntil !== undefined) await sitOutWait(signal);
      return decision;
    },

    async fitContext(options = {}) {
      if (!live.isEnabled) return provenEntries(options.pending ?? [], ports);
      const entries = await fitContext(options, ports);
      if (entries.some(({ kind }) => kind === "summary")) live.compactedBy = "threshold";
      return entries;
    },

    async stepEnded(signal) {
      const ruling = await rule({ type: "step" }, { signal }, live, ports);
      return ruling && !signal?.aborted ? commit(ruling) : undefined;
    },

    mayWarnAfter(reply) {
      const situation = situationOf({ type: "step" }, {}, ports);
      return policiesInForce(live, ports).some(
        ({ actsOnStep }) => actsOnStep === undefined || (actsOnStep && actsOnStep(reply, situation)),
      );
    },

    async prepareStop(signal) {
      await ruleOnStop({ signal, isRehearsal: true }, () => watch.cut(), live, ports);
    },

    async stopped(stop = {}) {
      watch.observe({ type: "reply-ended" });
      recordChosenModel(live, ports);
      waits.interrupt();
      const { halt } = stop;
      if (halt) return commit({ ...end(HALT_ACTIONS[halt.outcome], halt.reason, halt), policy: "host" });
      const { ending } = journal();
      // We end a run by aborting it, and that abort must not pass for the user's.
      if (stop.aborted && ending && !watch.cut())
        return { ...ending, action: ending.action as Decision["action"], entries: [], continue: false };

      const ruling = await ruleOnStop(stop, () => watch.cut(), live, ports);
      if (watch.cut()) watch.reset();
      live.turn = live.gathered = undefined;
      const whole = ruling.continue ? [] : wholeAnswerEntries(ports);
      const decision = await commit(ruling);
      const proven: Draft[] = provenEntries(stop.pending ?? [], ports);
      return { ...decision, entries: [...proven, ...whole, ...decision.entries] };
    },

    hostCompacting: async (cause, signal) =>
      live.isEnabled ? hostCompacting({ cause, signal, response: live.response }, ports) : "proceed",

    close() {
      closed.abort();
      watch.reset();
      waits.interrupt();
      compactor.close();
      recovery.close();
    },
  };
}
