import fs from "node:fs";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { piHistory } from "../../../adapters/pi/session/history.ts";
import { piSession } from "../../../adapters/pi/session/store.ts";
import { FIXTURES, openRecovery, piCall, piResult, profileWith, saved } from "./builders.ts";

const reply = (text: string, stopReason = "stop") => ({
  role: "assistant",
  content: [{ type: "text", text }],
  stopReason,
});
const both = (first: any, second: any) => ({ ...second, content: [...first.content, ...second.content] });
const started = (n: number) => piResult(`a${n}`, "Agent", "", { status: "background", agentId: `agent-${n}` });
const asks = (n: number) => ({ role: "user", content: `Request ${n}` });

/** What can come next in a session. `n` makes ids and texts differ. */
const MOVES: ((n: number) => object[])[] = [
  (n) => [asks(n)],
  (n) => [reply(`Answer ${n}`)],
  (n) => [reply(`Lost ${n}`, "error")],
  (n) => [piCall(`r${n}`, "read"), piResult(`r${n}`, "read", "ok")],
  (n) => [both(reply(`Step ${n}`), piCall(`r${n}`, "read")), piResult(`r${n}`, "read", "ok")],
  (n) => [piCall(`b${n}`, "bash", { command: `run ${n}` }), piResult(`b${n}`, "bash", "Command aborted", {}, true)],
  (n) => [both(piCall(`r${n}`, "read"), piCall(`a${n}`, "Agent")), piResult(`r${n}`, "read", "ok"), started(n)],
  (n) => [
    piCall(`a${n}`, "Agent"),
    piResult(`a${n}`, "Agent", `Found ${n}`, { status: "completed", agentId: `f${n}` }),
  ],
  (n) => [both(piCall(`r${n}`, "read"), piCall(`a${n}`, "Agent")), piResult(`r${n}`, "read", "ok"), asks(n)],
];

async function reportOn(manager: SessionManager, overrides = {}) {
  const { recovery, reports } = openRecovery([], { session: piSession(manager, () => {}), ...overrides });
  const { summary } = (await recovery.recover({ dry: true }))!;
  return [summary.replace(/Report: .*/, ""), ...reports()];
}

async function expectSameReport(manager: SessionManager) {
  expect(await reportOn(manager, profileWith({ history: () => piHistory(manager) }))).toEqual(await reportOn(manager));
}

test("Pi's outline gives the report that every entry gives, on any branch", async () => {
  const move = fc.record({
    kind: fc.nat(MOVES.length - 1),
    backTo: fc.option(fc.nat(), { freq: 2 }),
    goesBack: fc.nat(7),
  });
  const property = fc.asyncProperty(fc.array(move, { maxLength: 25, size: "max" }), async (moves) => {
    const manager = SessionManager.inMemory("/project");
    manager.appendMessage(asks(-1) as never);
    for (const [n, { kind, backTo, goesBack }] of moves.entries()) {
      for (const message of MOVES[kind](n)) manager.appendMessage(message as never);
      if (goesBack > 0 || backTo === null) continue;
      manager.branch(manager.getEntries()[backTo % manager.getEntries().length].id);
      if (n < moves.length - 1) manager.appendMessage(asks(n) as never);
    }
    await expectSameReport(manager);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test("and so it does on the recorded crashes", async () => {
  for (const file of fs.globSync(`${FIXTURES}/*.jsonl`))
    await expectSameReport(SessionManager.open(saved(fs.readFileSync(file))));
});

test("the outline of a long tool loop is its ends", () => {
  const manager = SessionManager.inMemory("/project");
  const steps = Array.from({ length: 100 }, (_, n) => MOVES[n === 50 ? 4 : 3](n));
  for (const message of [asks(0), ...steps.flat()]) manager.appendMessage(message as never);
  expect(piHistory(manager).outline(0, new Set(["Agent"]))).toEqual([0, 101, 199, 200]);
});
