import fs from "node:fs";
import os from "node:os";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { afterAll, describe, test } from "vitest";
import { piSession } from "../../adapters/pi/session/store.ts";
import { fileSession } from "../../composition/library.ts";
import { memorySession, sessionStoreContract } from "../../composition/testing.ts";

function inPi() {
  const manager = SessionManager.inMemory();
  return {
    session: piSession(manager, (type, data) => manager.appendCustomEntry(type, data)),
    say: (content) => manager.appendMessage({ role: "user", content, timestamp: 0 }),
    moveTo: (id) => manager.branch(id),
  };
}

const folder = fs.mkdtempSync(`${os.tmpdir()}/stamina-contract-`);
afterAll(() => fs.rmSync(folder, { recursive: true }));

function subjectOf(session) {
  return { session, say: (text) => session.append({ kind: "user", text }), moveTo: session.moveTo };
}

describe.for([
  ["Pi's session", inPi],
  ["the memory session", () => subjectOf(memorySession())],
  ["the file session", async () => subjectOf(await fileSession(`${folder}/${crypto.randomUUID()}.jsonl`))],
])("%s", ([, make]) => {
  for (const { name, run } of sessionStoreContract(make)) test(name, run);
});
