import { SessionManager } from "@earendil-works/pi-coding-agent";
import { describe, test } from "vitest";
import { piSession } from "../../adapters/pi/session.ts";
import { memorySession, sessionStoreContract } from "../../composition/testing.ts";

function inPi() {
  const manager = SessionManager.inMemory();
  return {
    session: piSession(manager, (type, data) => manager.appendCustomEntry(type, data)),
    say: (content) => manager.appendMessage({ role: "user", content, timestamp: 0 }),
    moveTo: (id) => manager.branch(id),
  };
}

function inMemory() {
  const session = memorySession();
  return { session, say: (text) => session.append({ kind: "user", text }), moveTo: session.moveTo };
}

describe.for([
  ["Pi's session", inPi],
  ["the memory session", inMemory],
])("%s", ([, make]) => {
  for (const { name, run } of sessionStoreContract(make)) test(name, run);
});
