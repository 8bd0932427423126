import { QUEUED, recordOf, RESUMED } from "../journal/records.ts";
import { goOn, type Ruling } from "../policies/decision.ts";
import { INTERRUPTED } from "../policies/user.ts";
import { USER_ANSWER } from "../session/authorship.ts";
import { trialRecord } from "../session/trial.ts";
import { save } from "./effects.ts";
import type { Happening } from "./happenings.ts";
import type { LiveState } from "./live.ts";
import type { KeeperPorts } from "./parts.ts";
import type { Watch } from "./watch.ts";

/** Takes in what the host reports. What a restart must know of is recorded, and the rest stays in `live` and the watch. */
export function observe(happening: Happening, live: LiveState, ports: KeeperPorts & { watch: Watch }): void {
  const { session, host, journal, waits, compactor, recovery, profile, watch, report } = ports;
  switch (happening.type) {
    case "response":
      live.response = { ...live.response, ...happening };
      return;
    case "user-input":
      if (waits.state().wait)
        recordUsersAct(goOn("retry", "your message ended the wait", { rule: "wait-ended" }), ports);
      return;
    case "model-selected":
      if (waits.isSwitching()) return;
      waits.cancelReturn();
      live.hasChosenModel = true;
      // The record ends a trial. The reply to a trial that is already sent counts the changed history, so it comes first.
      if (!live.isTrialSent) recordChosenModel(live, ports);
      return;
    case "request-sent":
      live.isTrialSent = journal().trouble.trial.length > 0;
      // Other software has woken a run that had ended. If the process dies now, that ending must not stand.
      if (journal().ending) session.record(RESUMED, { version: 1, afterCrash: false, isWake: true });
      return watch.observe(happening);
    case "interrupted":
      if ((journal().ending?.outcome ?? "stopped") !== "stopped") return;
      return recordUsersAct({ ...INTERRUPTED, reason: happening.reason ?? INTERRUPTED.reason }, ports);
    case "dialog-opened": {
      const call = journal().step.reply?.calls.find(({ id }) => id === happening.callId);
      if (call && profile.useOf(call).kind === "other") session.record(USER_ANSWER, { version: 1, callId: call.id });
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
      live.compactedBy = happening.cause;
      return;
    default:
      return watch.observe(happening);
  }
}

/** If the user has chosen a model while requests were failing, records that those failures no longer count. */
export function recordChosenModel(live: LiveState, ports: KeeperPorts): void {
  const { trouble, blocks } = ports.journal();
  if (live.hasChosenModel && (trouble.decisions.length > 0 || blocks.size > 0))
    recordUsersAct(goOn("retry", "you chose another model", { rule: "model-chosen" }), ports);
  live.hasChosenModel = live.isTrialSent = false;
}

/** What the user did is recorded as a decision of theirs, so that a restart knows of it too. It ends any wait. */
function recordUsersAct(ruling: Ruling, ports: KeeperPorts): void {
  if (ruling.rule !== "wait-ended" && ports.journal().trouble.trial.length > 0) save(trialRecord([]), ports);
  save(recordOf({ ...ruling, policy: "user" }), ports);
  ports.waits.interrupt();
}
