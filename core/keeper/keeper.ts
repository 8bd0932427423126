import type { Draft } from "../../ports/transcript.ts";
import { type Decision, end, goOn } from "../policies/decision.ts";
import { deadlineOf, spendingOf, tightestAllowance } from "../journal/allowance.ts";
import { hasCalled } from "../journal/calls.ts";
import { QUEUED, recordOf, RESUMED } from "../journal/records.ts";
import { reportOf } from "../journal/report.ts";
import { NEARLY_SPENT } from "../policies/budget.ts";
import { audienceOf, timeoutSeconds } from "../settings/limits.ts";
import { USER_ANSWER } from "../session/authorship.ts";
import { oneLine } from "../text/quoting.ts";
import { trialRecord } from "../session/trial.ts";
import type { Keeper } from "./contract.ts";
import type { NamedRuling } from "./decide.ts";
import { carryOut, learn, provenEntries, save } from "./effects.ts";
import type { Happening } from "./happenings.ts";
import type { KeeperPorts } from "./parts.ts";
import { fitContext, hostCompacting } from "./room.ts";
import { type Live, rule, ruleOnStop } from "./rulings.ts";
import { createWatch } from "./watch.ts";
import { INTERRUPTED } from "../policies/user.ts";

export function createKeeper(ports: KeeperPorts): Keeper {
  const { session, host, clock, settings, journal, watchdog, waits, compactor, recovery, report } = ports;
  const closed = new AbortController();
  const live: Live = { isEnabled: true, closed: closed.signal };
  const watch = createWatch({
    ...ports,
    isOn: () => live.isEnabled && watchdog.isEnabled(),
    learn: (lesson) => learn(lesson, ports),
  });
  const listeners: Parameters<Keeper["onDecision"]>[0][] = [];

  async function commit(ruling: NamedRuling): Promise<Decision> {
    if (!ruling.continue) watch.reset();
    if (ruling.check?.passed) setCheck(undefined);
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

  /** What the user did is recorded as a decision of theirs, so that a restart knows of it too. */
  function recordUsers(ruling: ReturnType<typeof end>): void {
    if (ruling.rule !== "wait-ended" && journal().trouble.trial.length > 0) save(trialRecord([]), ports);
    save(recordOf({ ...ruling, policy: "user" }), ports);
    waits.interrupt();
  }

  function recordChosenModel(): void {
    if (live.hasChosenModel && (journal().trouble.decisions.length > 0 || journal().blocks.size > 0))
      recordUsers(goOn("retry", "you chose another model", { rule: "model-chosen" }));
    live.hasChosenModel = live.isTrialSent = false;
  }

  function observe(happening: Happening): void {
    switch (happening.type) {
      case "response":
        return void (live.response = { ...live.response, ...happening });
      case "user-input":
        return waits.state().wait && recordUsers(goOn("retry", "your message ended the wait", { rule: "wait-ended" }));
      case "model-selected":
        if (waits.isSwitching()) return;
        waits.cancelReturn();
        live.hasChosenModel = true;
        // A trial that is under way is seen through, for the reply's count of tokens will be of the changed history.
        return live.isTrialSent ? undefined : recordChosenModel();
      case "request-sent":
        live.isTrialSent = journal().trouble.trial.length > 0;
        // Other software has woken a run that had ended. If the process dies now, that ending must not stand.
        if (journal().ending) session.record(RESUMED, { version: 1, afterCrash: false, isWake: true });
        return watch.observe(happening);
      case "interrupted":
        if ((journal().ending?.outcome ?? "stopped") !== "stopped") return;
        return recordUsers({ ...INTERRUPTED, reason: happening.reason ?? INTERRUPTED.reason });
      case "dialog-opened": {
        const call = journal().step.reply?.calls.find(({ id }) => id === happening.callId);
        if (call && ports.profile.useOf(call).kind === "other")
          session.record(USER_ANSWER, { version: 1, callId: call.id });
        return watch.observe(happening);
      }
      case "queued":
        return session.record(QUEUED, { version: 1, text: happening.text });
      case "opened":
        for (const text of journal().queued)
          host.notify({ level: "warning", text: `This queued message was never sent: ${text}` });
        return compactor.prepare();
      case "idle":
        watch.reset();
        if (live.isEnabled) compactor.prepare();
        return void recovery.idle().catch((error: unknown) => report("look for loose threads", error));
      case "host-compacted":
        return void (live.compactedBy = happening.cause);
      default:
        return watch.observe(happening);
    }
  }

  return {
    observe,
    setCheck,
    setStandingAnswer: (text) => void (live.standingAnswer = text),
    check: () => live.check?.command,
    isEnabled: () => live.isEnabled,
    setEnabled: (enabled) => void (live.isEnabled = enabled),
    onDecision: (listener) => void listeners.push(listener),
    cut: () => watch.cut()?.kind,
    decisions: () => journal().recent.map(({ action, reason, at }) => ({ action, reason, at })),
    report: () => reportOf(journal(), { sessionId: session.id, isLive: true, now: clock.now() }),
    commandTimeoutSeconds: () =>
      live.isEnabled ? timeoutSeconds(settings().watchdog.bashTimeoutSeconds, audienceOf(host)) : undefined,

    async beforeTurn(signal) {
      recordChosenModel();
      live.response = undefined;
      live.turn = { after: journal().step.reply };
      await waits.beforeTurn(signal, deadlineOf(spendingOf(journal(), audienceOf(host)), settings().budget));
    },

    async beforeRequest(pending = []) {
      const ruling = await rule({ type: "request" }, { pending }, live, ports);
      if (ruling?.continue !== false) watch.keepDeadline();
      return ruling && commit(ruling);
    },

    async fitContext(options = {}) {
      if (!live.isEnabled) return provenEntries(options.pending ?? [], ports);
      const entries = await fitContext(options, ports);
      if (entries.some(({ kind }) => kind === "summary")) live.compactedBy = "threshold";
      return entries;
    },

    async stepEnded() {
      const ruling = await rule({ type: "step" }, {}, live, ports);
      return ruling && commit(ruling);
    },

    mayWarnAfter(reply) {
      const read = journal();
      if (
        reply.stop === "length" ||
        reply.calls.some((call) => hasCalled(read.calls, call) || ports.profile.useOf(call).kind === "other")
      )
        return true;
      const spent = spendingOf(read, audienceOf(host));
      const after = { ...spent, turns: spent.turns + 1, cost: spent.cost + (reply.usage?.cost ?? 0) };
      return !spent.wasWarned && (tightestAllowance(after, settings().budget, clock.now())?.share ?? 0) >= NEARLY_SPENT;
    },

    async prepareStop(signal) {
      await ruleOnStop({ signal }, { cut: () => watch.cut(), isRehearsal: true }, live, ports);
    },

    async stopped(stop = {}) {
      watch.observe({ type: "reply-ended" });
      recordChosenModel();
      waits.interrupt();
      if (stop.halt) {
        const { outcome, reason } = stop.halt;
        const action =
          outcome === "asking" ? "ask" : outcome === "stopped" || outcome === "waiting" ? "leave" : "give-up";
        return commit({ ...end(action, reason, stop.halt), policy: "host" });
      }
      const { ending } = journal();
      // We end a run by aborting it, and that abort must not pass for the user's.
      if (stop.aborted && ending && !watch.cut())
        return { ...ending, action: ending.action as Decision["action"], entries: [], continue: false };

      const ruling = await ruleOnStop(stop, { cut: () => watch.cut() }, live, ports);
      if (watch.cut()) watch.reset();
      live.turn = live.gathered = undefined;
      const decision = await commit(ruling);
      const proven: Draft[] = provenEntries(stop.pending ?? [], ports);
      return { ...decision, entries: [...proven, ...decision.entries] };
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
