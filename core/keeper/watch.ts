import type { Clock } from "../../ports/clock.ts";
import type { HostProfile } from "../../ports/host-profile.ts";
import type { LlmHost } from "../../ports/llm-host.ts";
import type { ToolCall } from "../../ports/transcript.ts";
import { deadlineOf, spendingOf } from "../journal/budget.ts";
import { answeringModel, lessonFor } from "../journal/lessons.ts";
import type { ReadJournal } from "../journal/reader.ts";
import type { Lesson } from "../journal/failure-records.ts";
import { babbledReplies } from "../policies/babble.ts";
import { backoffMs } from "../policies/backoff.ts";
import type { Cut } from "../policies/policy.ts";
import { isBabble } from "../reading/babble.ts";
import { audienceOf, timeoutSeconds } from "../settings/limits.ts";
import type { Settings } from "../settings/schema.ts";
import type { Happening } from "./happenings.ts";

const CHARS_BETWEEN_LOOKS = 2000;
/** Setting and cancelling a timer costs more than the rest of a quick turn, so a stream or a call gets one only after this long. */
const UNWATCHED_MS = 100;
/** How long a tool gets to obey an abort. */
const GRACE_MS = 10_000;

export interface WatchPorts {
  host: LlmHost;
  clock: Clock;
  settings: () => Settings;
  profile: HostProfile;
  journal: ReadJournal;
  /** False when the user has switched the watchdog off. */
  isOn(): boolean;
  learn(lesson: Lesson): void;
}

/** The part of a run that no entry shows: its heartbeat. Aborts the run when that stops, or when time is up. */
export interface Watch {
  observe(happening: Happening): void;
  /** Starts the timer of the time budget, if there is one and it is not running. */
  keepDeadline(): void;
  /** Why we have aborted the run, if we have. */
  cut(): Cut | undefined;
  /** The run has stopped: ends every timer, and forgets the cut. */
  reset(): void;
}

type Timer = "soon" | "stream" | "tools" | "deadline";

export function createWatch(ports: WatchPorts): Watch {
  const { host, clock, settings, profile, journal } = ports;
  const timers = new Map<Timer, AbortController>();
  const tools = new Map<string, ToolCall & { isUntimed: boolean }>();
  const pulse = { isStreaming: false, heardAt: 0, dialogs: 0, text: "", lookedAt: 0, silenceMs: 0, earlierCuts: 0 };
  let cut: Cut | undefined;

  function cancel(timer: Timer): void {
    // Giving a reason spares building an error, with its stack, on every turn.
    timers.get(timer)?.abort("over");
    timers.delete(timer);
  }

  /** Sleeps until `due`, which may move on meanwhile, and then aborts the run. */
  async function abortAt(timer: Timer, due: () => number, why: () => Cut): Promise<void> {
    if (!host.abort || timers.has(timer)) return;
    const own = new AbortController();
    timers.set(timer, own);
    while (!own.signal.aborted && clock.now() < due()) await clock.sleepUntil(due(), own.signal);
    if (own.signal.aborted) return;
    abort(why());

    if (tools.size > 0) await clock.sleepUntil(clock.now() + GRACE_MS, own.signal);
    const [stuck] = tools.values();
    if (stuck && !own.signal.aborted) abandon(stuck);
  }

  function abort(why: Cut): void {
    if (cut) return;
    cut = why;
    why.unqueued = host.abort?.() === "unqueued";
  }

  function abandon({ tool }: ToolCall): void {
    host.notify({
      level: "error",
      text: `The tool ${tool} does not end when told to. Only a restart can free the run.`,
    });
    host.abandon?.();
  }

  /** The user's time in a dialog is nobody's silence. */
  const quietUntil = (ms: number): number => (pulse.dialogs > 0 ? clock.now() : pulse.heardAt) + ms;

  function watchStream(): void {
    cancel("stream");
    const read = journal();
    const retries = read.trouble.decisions.filter(({ rule }) => rule === "silent-stream").length;
    const learnt = lessonFor(read, host.model(), clock.now())?.silenceMs ?? 0;
    const silenceMs = backoffMs(Math.max(settings().watchdog.streamSilenceSeconds * 1000, learnt), retries);
    const earlierCuts = babbledReplies(read);
    Object.assign(pulse, { isStreaming: true, heardAt: clock.now(), text: "", lookedAt: 0, silenceMs, earlierCuts });
    void timeSoon();
  }

  /** Times whichever stream or calls are open by then. */
  async function timeSoon(): Promise<void> {
    if (!host.abort || timers.has("soon")) return;
    const own = new AbortController();
    timers.set("soon", own);
    await clock.sleepUntil(clock.now() + UNWATCHED_MS, own.signal);
    if (own.signal.aborted) return;
    timers.delete("soon");
    const { isStreaming, silenceMs } = pulse;
    const toolMs = toolTimeoutMs();
    if (isStreaming)
      void abortAt(
        "stream",
        () => quietUntil(silenceMs),
        () => ({ kind: "silent-stream", afterMs: silenceMs }),
      );
    if (toolMs !== undefined && !cut)
      void abortAt(
        "tools",
        () => quietUntil(toolMs),
        () => ({ kind: "silent-tool", afterMs: toolMs, tool: [...tools.values()].at(-1)?.tool ?? "" }),
      );
  }

  function heard(text = ""): void {
    const now = clock.now();
    if (pulse.isStreaming && host.abort && !cut) {
      if (now - pulse.heardAt > settings().watchdog.streamSilenceSeconds * 1000)
        ports.learn({ model: answeringModel(journal(), host.model()), silenceMs: pulse.silenceMs });
      pulse.text += text;
      if (pulse.text.length >= pulse.lookedAt + CHARS_BETWEEN_LOOKS) {
        pulse.lookedAt = pulse.text.length;
        if (settings().watchdog.loops && isBabble(pulse.text, pulse.earlierCuts)) abort({ kind: "babble" });
      }
    }
    pulse.heardAt = now;
  }

  /** An abort ends every running call, so no timer runs while one of them may rightly take longer. */
  function toolTimeoutMs(): number | undefined {
    if (tools.size === 0 || !ports.isOn() || [...tools.values()].some(({ isUntimed }) => isUntimed)) return undefined;
    const seconds = timeoutSeconds(settings().watchdog.toolTimeoutSeconds, audienceOf(host));
    return seconds === undefined ? undefined : seconds * 1000;
  }

  function watchTools(): void {
    pulse.heardAt = clock.now();
    if (cut) return;
    if (toolTimeoutMs() === undefined) cancel("tools");
    else void timeSoon();
  }

  return {
    cut: () => cut,

    keepDeadline() {
      if (settings().budget.maxHours === null) return;
      const due = (): number => deadlineOf(spendingOf(journal(), audienceOf(host)), settings().budget);
      void abortAt("deadline", due, () => ({ kind: "deadline" }));
    },

    reset() {
      for (const timer of timers.keys()) cancel(timer);
      tools.clear();
      pulse.isStreaming = false;
      cut = undefined;
    },

    observe(happening) {
      switch (happening.type) {
        case "request-sent":
          return ports.isOn() ? watchStream() : undefined;
        case "content":
          return heard(happening.text);
        case "reply-ended":
          pulse.isStreaming = false;
          return cancel("stream");
        case "tool-started": {
          const { call, hasOwnTimeout = false } = happening;
          // A question is an open dialog, also on a host that reports none.
          tools.set(call.id, { ...call, isUntimed: hasOwnTimeout || profile.useOf(call).kind === "question" });
          return watchTools();
        }
        case "tool-ended":
          tools.delete(happening.callId);
          return watchTools();
        case "dialog-opened":
        case "dialog-closed":
          pulse.dialogs = Math.max(0, pulse.dialogs + (happening.type === "dialog-opened" ? 1 : -1));
          return void (pulse.heardAt = clock.now());
        case "tool-progressed":
          return void (pulse.heardAt = clock.now());
        default:
          return;
      }
    },
  };
}
