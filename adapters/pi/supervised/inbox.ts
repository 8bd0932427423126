import { AsyncLocalStorage } from "node:async_hooks";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { messagesAmong, STOP_FILE, STOPPED_BY_COMMAND } from "../../../core/index.ts";
import { type Attached, type Guard } from "../attached.ts";
import { contentOf } from "../session/entries.ts";
import { type Supervision, tellSupervisor } from "./state.ts";

/**
 * The next message waits this long for one that another extension's input handler holds. Pi does not say whether that
 * handler is slow or has dealt with the message, so the file stays, and the supervisor sends it if it never arrives.
 */
const ARRIVES_WITHIN_MS = 10_000;

/** A message that Pi has been given. */
interface HandedMessage {
  file: string;
  /** By the monotonic clock. */
  at: number;
  /** Set when our input handler sees it: what the extensions before us have made of it. */
  text?: string;
}

/** What `pi-stamina say` and `stop` have left in the run's channel. */
export interface Inbox {
  /** Call it regularly: passes a message to a run that is at work, and stops one that is only waiting. */
  look(attached: Attached): Promise<void>;
  /** Hands Pi the next message, which starts a turn if Pi is idle. False when there is none, and none is on its way. */
  deliver(attached: Attached): boolean;
  isStopAsked(): boolean;
}

/** A message stays in the channel until the session holds it, so a Pi that is killed loses none. */
export function openInbox(pi: ExtensionAPI, state: Supervision, guard: Guard): Inbox {
  const { channel, check, lastPrompt } = state.orders;
  const names = (): string[] => (channel && existsSync(channel) ? readdirSync(channel) : []);
  const pathOf = (name: string): string => join(channel ?? "", name);
  const isStopAsked = (): boolean => channel !== undefined && existsSync(pathOf(STOP_FILE));
  const handed = new Map<string, HandedMessage>();
  const sending = new AsyncLocalStorage<HandedMessage>();
  let arriving: HandedMessage | undefined;
  let hasHeardStop = false;

  function acknowledge(file: string, { keeper }: Attached): void {
    tellSupervisor(state, { heard: { file, during: keeper.report().now?.doing ?? "the step in hand" } });
  }

  function clear({ file }: HandedMessage): void {
    rmSync(pathOf(file), { force: true });
    handed.delete(file);
  }

  function deliver(attached: Attached): boolean {
    if (arriving && performance.now() - arriving.at < ARRIVES_WITHIN_MS) return true;
    arriving = undefined;
    const file = messagesAmong(names()).find((name) => !handed.has(name));
    if (!file) return false;
    const text = readFileSync(pathOf(file), "utf8");
    handed.set(file, (arriving = { file, at: performance.now() }));
    sending.run(arriving, () => pi.sendUserMessage(text, { deliverAs: "steer" }));
    // A check that has passed is cleared, and this message reopens the task.
    if (check && state.prompt === lastPrompt && !attached.keeper.check())
      attached.keeper.setCheck(check, { hasBegun: true });
    attached.keeper.observe({ type: "user-input" });
    acknowledge(file, attached);
    return true;
  }

  async function stop({ keeper, host }: Attached): Promise<void> {
    const recorded = keeper.stopped({ halt: { outcome: "stopped", reason: STOPPED_BY_COMMAND, rule: "interrupted" } });
    host.abort?.();
    await recorded;
  }

  // Pi names an extension as the source of all that we send. A message is known by the call that it comes from. One that
  // Pi has put off, as it does while a run settles, has lost that call, and is the next such input.
  pi.on("input", ({ source, text }) => {
    const message = [sending.getStore(), arriving].find((each) => each && each.text === undefined);
    state.isUsersInput = source === "extension" && message !== undefined;
    if (!state.isUsersInput || !message) return;
    message.text = text;
    if (message === arriving) arriving = undefined;
  });
  pi.on(
    "message_end",
    guard(({ message }, _attached, ctx) => {
      if (message.role !== "user" || handed.size === 0) return;
      const stored = contentOf(message.content).text;
      const queued = [...handed.values()].filter(({ text }) => text !== undefined);
      // An extension after us may have reworded a message. Once Pi's queue is empty, it is in the session all the same.
      const found = queued.filter(({ text = "" }) => stored.includes(text)).slice(0, 1);
      (ctx.hasPendingMessages() ? found : queued).forEach(clear);
    }),
  );
  // Every call of the last step has its result here, and no request has gone out.
  pi.on(
    "turn_start",
    guard(async (_event, attached) => {
      if (!isStopAsked()) return;
      if (handed.size === 0) return stop(attached);
      // Pi is about to save a queued message, which would reopen a run that was already on record as stopped.
      const stopListening = pi.on(
        "context",
        guard(async () => {
          stopListening();
          if (!attached.journal().ending) await stop(attached);
        }),
      );
    }),
  );

  return {
    deliver,
    isStopAsked,
    async look(attached) {
      if (!isStopAsked()) return void (state.isIdle?.() === false && deliver(attached));
      if (!hasHeardStop) acknowledge(STOP_FILE, attached);
      hasHeardStop = true;
      if (attached.keeper.report().outcome === "waiting") await stop(attached);
    },
  };
}
