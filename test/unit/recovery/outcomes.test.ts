import { describe, expect, test } from "vitest";
import { fakeProfile } from "../../../adapters/fake/host-profile.ts";
import { examineSaved } from "../../../core/recovery/saved/inspect.ts";
import type { Draft } from "../../../ports/transcript.ts";
import * as make from "./builders.ts";

const { agentCall, bash, calls, fails, inspectDrafts, note, openRecovery, placed, record, result, says, step, user } =
  make;

const decided = (more: object) =>
  record("stamina:decision", { policy: "p", action: "a", reason: "the reason", ...more });
const ended = (outcome: string, more = {}) => decided({ outcome, ...more });
const reply = (stop: string) => ({ kind: "reply", text: "", calls: [], stop }) as Draft;
const LAUNCHED = record("stamina:launch", { runStartedAt: 1, isRestart: false });
const EARLIER_RUN = [says(), ended("finished"), user("Now this.")];
const WAITS = decided({ waitUntil: 8e15 });

describe("the outcome of the last run", () => {
  test.for([
    ["a stall that was given up", "gave-up", true, [says("Next I will test."), ended("gave-up")]],
    ["a spent budget", "over-budget", true, [...step(bash("ls"), "ok"), ended("over-budget")]],
    ["a budget that aborted the stream", "over-budget", true, [ended("over-budget"), reply("aborted")]],
    ["Esc in a wait", "stopped", false, [fails(), WAITS, ended("stopped")]],
    ["a question put by a tool", "asking", false, [calls(bash("ask")), ended("asking")]],
    ["a signal in a stream", "stopped", true, [...EARLIER_RUN, reply("aborted")]],
    ["a signal in a supervised first run", "stopped", true, [LAUNCHED, reply("aborted")]],
    ["a signal that was recorded", "stopped", true, [fails(), WAITS, ended("stopped", { rule: "interrupted" })]],
    ["a failed check with no reply", "crashed", true, [says(), note("stamina:check", "")]],
    ["quitting in a wait", "crashed", true, [fails(), WAITS]],
    ["a kill before the check had passed", "crashed", true, [LAUNCHED, says()]],
    ["a kill while its agents were at work", "crashed", false, [says(), ended("waiting")]],
    ["a message after the outcome", "crashed", true, EARLIER_RUN],
    ["a good reply after the outcome", "finished", false, [fails(), ended("gave-up"), says()]],
    ["a note that starts no turn", "stopped", false, [fails(), ended("stopped"), note("stamina:reload", "")]],
    ["an outcome of the wrong shape", "finished", false, [says(), ended("exploded")]],
    ["no records and an answer", "finished", false, [says()]],
    ["no records and a question", "asking", false, [says("Which database should I target?")]],
    ["no records and an abort", "stopped", false, [reply("aborted")]],
    ["no records and an error", "gave-up", true, [fails()]],
    ["no records and a refusal", "gave-up", true, [reply("refusal")]],
    ["no records and a pause", "crashed", true, [reply("paused")]],
  ] as const)("after %s it is %s, and recovery is needed: %s", async ([, outcome, needsRecovery, drafts]) => {
    expect(await inspectDrafts(user(), [...drafts])).toMatchObject({ outcome, needsRecovery });
  });

  test.for([
    ["running", [calls(bash("ls"))]],
    ["running", [fails()]],
    ["waiting", [fails(), WAITS, note("stamina:retry", "")]],
    ["waiting", [says(), ended("waiting")]],
    ["finished", [says(), ended("finished")]],
  ] as const)("while another process holds the session it is %s", async ([outcome, drafts]) => {
    const profile = fakeProfile();
    const { ports, session, processes } = openRecovery([user(), ...drafts], { profile });
    profile.heldElsewhere.set(session.id, { pid: 7, boundary: 0, since: 0 });
    processes.alive.add(7);
    const found = await examineSaved({ ...session, path: session.path! }, ports);
    expect(found).toMatchObject({ outcome, turnCutOff: false, openIn: 7 });
  });

  test("a subagent is running while the process that started it lives", async () => {
    const profile = fakeProfile();
    const { ports, session, processes, archive } = openRecovery([user()], { profile });
    const child = { path: "/child", id: "child", cwd: "/", spawnedBy: session.path, entries: placed(user()) };
    archive.save(child);
    processes.alive.add(7);
    const outcomeIfOpenedAt = async (since: number) => {
      profile.heldElsewhere.set(session.id, { pid: 7, boundary: 0, since });
      return (await examineSaved(child, ports)).outcome;
    };
    expect([await outcomeIfOpenedAt(999), await outcomeIfOpenedAt(1001)]).toEqual(["running", "crashed"]);
  });
});

describe("the hint and the prompt", () => {
  test.for([
    ["gave-up", "a run that gave up", 'gave up: "the reason"'],
    ["over-budget", "used up its budget", 'used up its budget: "the reason"'],
  ])("both say that the run ended as %s", async ([outcome, hinted, prompted]) => {
    const { recovery, host } = openRecovery([user(), says(), ended(outcome)]);
    await recovery.hint("startup");
    expect(host.notices[0].text).toContain(hinted);
    expect((await recovery.recover())!.prompt).toContain(prompted);
  });

  test("Esc during an agent gets no hint, but an agent lost with the process does", async () => {
    const escaped = [calls(agentCall("a")), result(agentCall("a"), "Operation aborted", undefined, true)];
    const opened = [escaped, make.spawn("a")].map((work) =>
      openRecovery([user(), work, reply("aborted"), ended("stopped")]),
    );
    for (const { recovery } of opened) await recovery.hint("startup");
    expect(opened.map(({ host }) => host.notices.length)).toEqual([0, 1]);
  });

  test("a question is repeated, and nothing is sent", async () => {
    const { recovery } = openRecovery([user(), says(), ended("asking", { question: "Which one?" })]);
    expect(await recovery.recover()).toEqual({ summary: expect.stringMatching(/nothing to recover.*Which one\?$/) });
  });

  test.for([
    ["a filter", [fails("Blocked: SECRET"), ended("gave-up", { rule: "content", reason: "Blocked: SECRET" })]],
    ["a refusal", [reply("refusal")]],
  ] as const)("after %s, nothing of the newest calls is quoted", async ([, ending]) => {
    const [done, lost] = ["a", "b"].map((id) => agentCall(id, { description: "SECRET", prompt: "SECRET" }));
    const batch = [
      calls(done, lost, bash("echo SECRET")),
      result(done, "SECRET", { agentId: "a", status: "completed" }),
    ];
    const { prompt } = (await openRecovery([user(), batch, [...ending]]).recovery.recover())!;
    expect(prompt).toMatch(/refused the last request[^]*<interrupted-calls>\nbash\n[^]*<results>\nagent a\n/);
    expect(prompt).not.toContain("SECRET");
    const later = openRecovery([user(), batch, [...ending], user(), calls(bash("echo PLAIN"))]);
    expect((await later.recovery.recover())!.prompt).toContain("echo PLAIN");
  });
});

test("a finished run gets a hint only for work that it left loose", async () => {
  const opened = [[], make.spawn("a")].map((work) => openRecovery([user(), work, says(), ended("finished")]));
  for (const { recovery } of opened) await recovery.hint("startup");
  expect(opened.map(({ host }) => host.notices.length)).toEqual([0, 1]);
});
