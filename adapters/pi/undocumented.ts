// Every use of something that Pi or Node does not document, and for which there is nothing else. Each item says what it
// rests on and what happens once that changes. test/e2e/undocumented.test.ts then fails, and names the item.
import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { registerSessionResourceCleanup } from "@earendil-works/pi-ai";
import { AgentSession } from "@earendil-works/pi-coding-agent";

/** The method of Pi's session that calls a command's handler. */
const DISPATCHER = "_tryExecuteExtensionCommand";
/** An extension's message comes through the first of these, or through the second if it was sent as a run settled. */
const RELAYS = ["sendUserMessage", "_emitAgentSettled"];
const STACK_DEPTH = 20;

/** "unknown" means that this Pi is built in a way that we cannot read. Treat it like "extension". */
export type CommandSender = "user" | "extension" | "unknown";

/**
 * Who sent the slash command whose handler is running. Call it before the handler's first `await`.
 *
 * Pi does not tell a command's handler who sent it, and fires no `input` event, which has a source, for a registered
 * command. An unregistered one would be missing from Pi's list of commands and from completion, so the call stack is
 * the evidence. It is believed only while Pi still has the methods that we look for.
 */
export function commandSender(): CommandSender {
  const stack = callStack();
  const passesThrough = (method: string): boolean => new RegExp(`\\b${method}\\b`).test(stack);
  if (RELAYS.some(passesThrough)) return "extension";
  return passesThrough(DISPATCHER) && RELAYS.every((method) => method in AgentSession.prototype) ? "user" : "unknown";
}

/** Any code in the process may have lowered the limit, and a short stack would hide the sender. */
function callStack(): string {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = STACK_DEPTH;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return String(stack);
}

/**
 * Calls `letGo` when a program that embeds Pi disposes of this session. Returns a way to stop listening.
 *
 * `session.dispose()` sends extensions no event, but it runs the clean-ups that Pi's providers register for their
 * connections. Once that changes, a disposed session's waits and timers run on until they are due.
 */
export function onDisposed(sessionId: string, letGo: () => void): () => void {
  return registerSessionResourceCleanup((disposed) => (disposed === sessionId ? letGo() : undefined));
}

/** What Node hands to a child process as it starts it. */
export interface SpawnOptions {
  args?: string[];
  envPairs?: string[];
  detached?: boolean;
}

/**
 * Calls `listener` just before any child of this process starts, with options that it may still change.
 *
 * This rests on Node: it announces a child before starting it, and then calls the child's `spawn` method with the
 * options. Once that changes, commands get no mark, and one may outlive a killed Pi. The documented ways cost the user
 * something: `spawnHook` needs a bash tool of ours, which would replace their sandbox's or remote shell's, and a mark in
 * the command's text would be seen by their permission gates.
 */
export function beforeEverySpawn(listener: (child: ChildProcess, options: SpawnOptions) => void): void {
  subscribe("child_process", (message) => {
    const { process: child } = message as { process: ChildProcess & { spawn(options: SpawnOptions): unknown } };
    const start = child.spawn.bind(child);
    child.spawn = (options) => {
      listener(child, options);
      return start(options);
    };
  });
}
