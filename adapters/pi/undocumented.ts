// Every use of something that Pi does not document, and for which it offers nothing else. Each item says what it rests
// on and what happens once that changes. test/e2e/undocumented.test.ts then fails, and names the item.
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
