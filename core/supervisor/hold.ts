import type { Clock } from "../../ports/clock.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { Note } from "../../ports/transcript.ts";
import { automaticNote } from "../session/authorship.ts";
import type { Keeper } from "../keeper/contract.ts";
import { isSpent } from "../journal/budget.ts";
import type { ReadJournal } from "../journal/reader.ts";
import { RETRY_NOTE } from "../session/own-names.ts";
import { longestWait } from "../settings/limits.ts";
import type { Settings } from "../settings/schema.ts";
import { tagged } from "../text/quoting.ts";
import { duration } from "../text/wording.ts";

const LOOK_EVERY_MS = 250;
/** A server that was started as a job looks like any other job. Only the model can tell, so it is asked once. */
const ASK_AFTER_MS = 10 * 60_000;

export interface HoldPorts {
  clock: Clock;
  host: LlmHost;
  journal: ReadJournal;
  settings: () => Settings;
  keeper: Pick<Keeper, "stopped" | "beforeRequest">;
  /** One line for each agent or job that will end and wake the model. */
  pendingWork(): Promise<string[]>;
  isIdle(): boolean;
  /** Starts a turn with this note. */
  wake(note: Note): void;
  /** Starts a turn with a message that the user has sent meanwhile. False when there is none. */
  deliverMessage?(): boolean;
}

/**
 * Keeps an unattended host open while the run's own agents and jobs are at work. The host rests meanwhile, so their
 * reports start turns as they would with a user at hand. Returns when the run has an outcome that is final.
 */
export async function holdForOwnWork(ports: HoldPorts, closed: AbortSignal): Promise<void> {
  const { clock, host, journal, settings, keeper } = ports;
  let hasTold = false;
  let hasAsked = false;

  for (; !closed.aborted; await clock.sleepUntil(clock.now() + LOOK_EVERY_MS, closed)) {
    const pending = ports.isIdle() ? await ports.pendingWork() : [];
    if (closed.aborted) return;
    if (!ports.isIdle()) continue;
    // A run can end without the policies' say, as when a tool ends it.
    if (journal().ending?.outcome === "finished" && pending.length > 0)
      await keeper.stopped({
        halt: { outcome: "waiting", reason: "the model has stopped, and its background work has not" },
      });
    const { ending } = journal();
    if (ending?.outcome !== "waiting") return;
    const quietMs = clock.now() - ending.at;

    if (isSpent(journal(), settings(), "supervised", clock.now())) {
      // This records that the run is over its budget. The model could not read the results anyway.
      await keeper.beforeRequest();
    } else if (ports.deliverMessage?.()) {
      continue;
    } else if (pending.length === 0) {
      await judgeAgain(ports);
    } else if (quietMs >= ASK_AFTER_MS && !hasAsked) {
      hasAsked = true;
      ports.wake(stillRunning(pending));
    } else if (hasAsked && quietMs >= longestWait(settings().waits, "supervised").ms) {
      const reason = `nothing has reported back for ${duration(quietMs)} (waits.maxHours): ${pending.join("; ")}`;
      await keeper.stopped({ halt: { outcome: "gave-up", reason, giveUpCause: "stall" } });
    } else if (!hasTold) {
      hasTold = true;
      host.notify({ level: "info", text: `Waiting for the run's own work: ${pending.join("; ")}` });
    }
  }
}

/** Asks the keeper about the last reply once more, for what it rested on has changed. */
export async function judgeAgain({ keeper, wake }: Pick<HoldPorts, "keeper" | "wake">): Promise<void> {
  const decision = await keeper.stopped();
  const note = decision.entries.findLast((draft) => draft.kind === "note");
  if (decision.continue && note) wake(note);
}

function stillRunning(pending: readonly string[]): Note {
  const text = [
    "The run is being kept open for this work, which has not reported back:",
    tagged("running", pending.join("\n")),
    "If any of it never ends by itself, such as a server, stop it and give your final answer. Otherwise say that you are waiting.",
  ];
  return automaticNote(RETRY_NOTE, text.join("\n"));
}
