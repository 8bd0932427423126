import { describe, expect, test } from "vitest";
import { nestedResultsRecord } from "../../../core/journal/results.ts";
import { isBabble } from "../../../core/reading/babble.ts";
import { inTurn, OUTAGE, say, says, started, step, textOf, user, using } from "../../sim/harness.ts";

const DONE = say("All done.");
const shell = (command, output = "ok", isError = false) => using(["bash", { command }, output, isError]);
const write = (content) => using(["write", { path: "flag.txt", content }]);
const script = (turn, ...nested) => {
  const [reply, result] = using(["codemode", { code: `// try ${turn}` }]);
  return [
    reply,
    { ...result, nested: nested.map(([tool, args, isError = false]) => ({ id: "n", tool, args, isError })) },
  ];
};

/** Runs `turns` turns of `answer(turn)` and then a final answer. Gives the turns at which each thing was decided. */
async function timeline(answer, { turns = 150, ...options } = {}) {
  const harness = started({ opinions: { loop: says("STUCK") }, ...options });
  const told = [];
  await harness.run(
    () => (harness.requests.length > turns ? DONE : answer(harness.requests.length, harness)),
    ({ action }) => told.push(`${action}@${harness.requests.length}`),
  );
  return told.join(" ");
}

describe("repeated calls", () => {
  test.for([
    ["the same call", () => shell("ls"), "warn@4 give-up@21"],
    ["the same failure", () => shell("npm test", "1 failed", true), "warn@3 give-up@20"],
    [
      "a failure that differs only in its times",
      (n) => shell("make", `09:15:${10 + n} failed in ${n}.5s (${n} ms)`, true),
      "warn@3 give-up@20",
    ],
    [
      "arguments in another order",
      (n) => using(["read", n % 2 ? { path: "a", limit: 5 } : { limit: 5, path: "a" }]),
      "warn@4 give-up@21",
    ],
    [
      "a failure with watching switched off",
      () => shell("npm test --watch=false", "1 failed", true),
      "warn@3 give-up@20",
    ],
    ["a polling tool that does not exist", () => using(["git_status", {}, "not found", true]), "warn@3 give-up@20"],
    ["two edits that undo each other", (n) => write(n % 2 ? "on" : "off"), "warn@8 give-up@22"],
    ["a cycle of nine calls", (n) => shell(`cat ${n % 9}`), "warn@29 give-up@30"],
    [
      "a write that is cut off at a new place each time",
      (n) => {
        const [reply, result] = using(["write", { path: "page.html", content: "x".repeat(n) }, "cut off", true]);
        return [{ ...reply, stop: "length" }, result];
      },
      "warn@3 give-up@20",
    ],
    [
      "our own tools in alternation",
      (n) =>
        using(n % 2 ? ["watchdog_answer", { note: n }, "bad", true] : ["compaction_continue_state", {}, `state ${n}`]),
      "warn@3 give-up@21",
    ],
    [
      "new scripts that make the same failing call",
      (n) => script(n, ["bash", { command: "make" }, true]),
      "warn@3 give-up@20",
    ],
    ["a tool whose name says that it polls", () => using(["git_status", {}, "clean"]), "warn@4 give-up@21"],
    [
      "a result that holds the time in seconds",
      (n, { clock }) => shell("date +%s", `${Math.floor(clock.now() / 1000) + n}`),
      "warn@4 give-up@21",
    ],
    ["recalling for ever", (n) => using(["stamina_recall", { query: `word ${n}` }]), "warn@104 give-up@121"],
  ])("%s: the model is told once, and then the run is given up", async ([, answer, expected]) => {
    expect(await timeline(answer)).toBe(expected);
  });

  test.for([
    ["polling with a sleep", () => shell("sleep 30; gh pr checks", "pending")],
    ["polling inside another shell", () => shell("bash -c 'sleep 5; cat state'")],
    ["a command that waits and fails", () => shell("kubectl wait --for=condition=ready pod/db", "timed out", true)],
    ["a download that grows", (n) => shell("stat -c %s model.bin", `${1_100_000_000 + n * 1000}`)],
    [
      "a script that makes one call fifty times",
      (n) => script(n, ...Array.from({ length: 50 }, () => ["bash", { command: `poll ${n}` }])),
    ],
    ["results that differ in a date", (n) => shell("./backfill", `Migrated 2024-03-${10 + n}`)],
    [
      "new screenshots with the same text",
      (n) => {
        const [reply, result] = using(["screenshot", {}]);
        return [reply, { ...result, images: [{ data: `picture${n}`, mimeType: "image/png" }] }];
      },
    ],
    ["a tool that polls", () => using(["job_wait", { id: "1" }, "running"])],
    ["the same call with new results", (n) => shell("tail log", `line ${n}`)],
    ["a failure that moves", (n) => (n % 2 ? write(`version ${n}`) : shell("tsc", `parser.ts:${n}:12 error`, true))],
    ["the same check between edits", (n) => (n % 2 ? write(`version ${n}`) : shell("git status"))],
    [
      "the same call many times in one reply",
      (n) => (n % 2 ? step(n) : using(...Array(2).fill(["bash", { command: "true" }]))),
    ],
  ])("%s is no loop", async ([, answer]) => {
    expect(await timeline(answer, { turns: 40 })).toBe("done@41");
  });

  const press = () => shell("press Down");
  const guess = (n) => using(["edit", { path: "a.js", old: `guess ${n}` }, "not found", true]);
  const ALLOWED = "warn@4 allow@21 allow@51 allow@101 allow@151";

  test.for([
    ["calls on purpose", press, says("WORKING"), 120, "warn@4 allow@21 allow@51 allow@101 done@121"],
    ["a model that insists for ever", press, says("WORKING"), 300, `${ALLOWED} give-up@201`],
    ["calls that succeed, with no opinion", press, OUTAGE, 300, `${ALLOWED} give-up@201`],
    ["a call that fails, with no opinion", () => shell("make", "no", true), OUTAGE, 300, "warn@3 give-up@20"],
    ["guesses that all fail", guess, says("STUCK"), 300, "give-up@20"],
    ["probes that are meant to fail", guess, says("WORKING"), 30, "allow@20 done@31"],
    [
      "one batch of failures",
      () => using(...Array.from({ length: 30 }, (_, n) => ["read", { path: `${n}` }, "no", true])),
      OUTAGE,
      1,
      "done@2",
    ],
    ["failures with a success among them", (n) => (n % 15 ? guess(n) : step(n)), says("STUCK"), 60, "done@61"],
  ])("the model is asked before giving up: %s", async ([, answer, loop, turns, expected]) => {
    expect(await timeline(answer, { turns, opinions: { loop } })).toBe(expected);
  });

  test("a call inside a script is told by its own result, where a digest of that is on record", async () => {
    const paging =
      (digestOf) =>
      (n, { session }) => {
        const [reply, result] = script(n, ["bash", { command: "next-page" }]);
        session.append(reply, nestedResultsRecord({ n: digestOf(n) }));
        return { ...result, text: `output ${digestOf(1) === digestOf(2) ? n : ""}` };
      };
    for (const [digestOf, warnings] of [
      [(n) => `page${n}`, 0],
      [() => "same", 1],
    ]) {
      const harness = started();
      for (let n = 1; n <= 8; n++) {
        harness.session.append(paging(digestOf)(n, harness));
        await harness.keeper.stepEnded();
      }
      expect(harness.decided()).toHaveLength(warnings);
    }
  });

  test("an extension's new prompt starts the count afresh", async () => {
    const harness = started();
    for (let round = 0; round < 25; round++) {
      harness.session.append({ kind: "record", type: "stamina:automatic-input", data: { version: 1 } });
      harness.session.append(user("Next ticket."), ...shell("./next-ticket"));
      expect([await harness.keeper.stepEnded(), await harness.keeper.beforeRequest()]).toEqual([undefined, undefined]);
    }
  });

  test("a host may skip the end of a step only when no policy could act there", async () => {
    const harness = started();
    harness.session.append(...shell("ls"));
    expect([shell("pwd"), shell("ls")].map(([reply]) => harness.keeper.mayWarnAfter(reply))).toEqual([false, true]);
  });

  test("a call that succeeds slowly is a wait", async () => {
    const harness = started();
    for (let turn = 0; turn < 8; turn++) {
      const [reply, result] = shell("./await-build.sh");
      harness.session.append(reply);
      await harness.clock.advance(30_000);
      harness.session.append(result);
      expect(await harness.keeper.stepEnded()).toBeUndefined();
    }
  });

  test("ten identical failures despite progress only warn", async () => {
    const answer = (n) => (n % 2 ? write(`version ${n}`) : shell("npm test", "1 failed", true));
    expect(await timeline(answer, { turns: 60 })).toBe("warn@20 done@61");
  });

  test("progress after a warning lifts it", async () => {
    expect(await timeline((n) => (n === 6 ? step(1) : shell("ls")), { turns: 12 })).toBe("warn@4 warn@10 done@13");
  });

  test("reading again what each compaction dropped is noticed sooner than a cycle would be", async () => {
    const answer = (n, { session }) => {
      if (n % 10 === 0)
        session.append({ kind: "summary", text: "Fix the parser.", firstKeptId: null, byExtension: false });
      return using(["read", { path: `file ${n % 10}` }]);
    };
    expect(await timeline(answer)).toBe("warn@30 give-up@31");
  });

  test("the warning names the call, comes last, and leaves the earlier request as it was", async () => {
    const harness = started({ opinions: { loop: says("STUCK") } });
    const { reason } = await harness.run(() => shell("ls -R"));
    const [before, after] = harness.requests.slice(3, 5).map(({ messages }) => messages);
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after.at(-1).text).toMatch(/automatic.*repeated bash.*ls -R.*on purpose, that is fine.*blocked stays so/);
    expect(reason).toContain("ls -R");
  });

  test("a message from the user starts the count afresh", async () => {
    const harness = started({ opinions: { loop: says("STUCK") } });
    await harness.run(() => shell("ls"));
    harness.session.append(user("continue"));
    await harness.run(() => shell("ls"));
    expect(harness.requests).toHaveLength(42);
  });

  test("with the setting off, only calls of our own tools are capped", async () => {
    const settings = { watchdog: { loops: false } };
    expect(await timeline(() => shell("ls"), { turns: 40, settings })).toBe("done@41");
    expect(await timeline(() => using(["compaction_continue_state", {}]), { settings })).toBe("warn@4 give-up@21");
  });
});

test("a model that fails one test and promises to try again gets three nudges in all", async () => {
  const answer = (n) => (n % 2 ? say("Let me try that again.") : shell(`npm test -- ${n}`, "1 failed", true));
  expect(await timeline(answer)).toBe("nudge@1 nudge@3 nudge@5 give-up@7");
});

describe("repeated text", () => {
  const rows = (count, row) => Array.from({ length: count }, (_, index) => row(index)).join("\n");

  test.for([
    ["one sentence", "Right, on to the edit. ".repeat(400), true],
    ["one word", "the ".repeat(3000), true],
    [
      "a few sentences in changing order",
      rows(900, (n) => ["Wait.", "Actually, no.", "Let me think again."][((n * n) % 7) % 3]),
      true,
    ],
    ["a short repetition", "Again. ".repeat(300), false],
    ["a long table", rows(900, (n) => `| ${n} | pending | not yet reviewed by anyone |`), false],
    ["a table of equal rows", rows(900, () => "| 0 | none | none |"), false],
    ["rows of values", rows(700, (n) => `north,open,${n % 2},yes`), false],
    ["a generated file", `\`\`\`c\n${"0x00, ".repeat(5000)}`, false],
    ["a code block without end", `\`\`\`c\n${"0x00, ".repeat(12_000)}`, true],
    ["a numbered list", rows(900, (n) => `${n}. Check the next file.`), false],
  ])("%s is babble: %s", ([, text, expected]) => {
    expect(isBabble(text)).toBe(expected);
  });

  const babbling = (harness) => () => {
    for (let piece = 0; piece < 6000; piece++)
      harness.keeper.observe({ type: "content", text: "On to the edit, then. " });
    return DONE;
  };

  test("is cut, and tried again within the nudge cap", async () => {
    const harness = started();
    const { outcome } = await harness.run(babbling(harness));
    expect([outcome, harness.requests.length]).toEqual(["gave-up", 4]);
  });

  test("that ran to the output limit is kept out of the context", async () => {
    const harness = started();
    await harness.run(inTurn(say("On to the edit. ".repeat(900), { stop: "length" }), DONE));
    expect(textOf(harness.requests[1].messages)).not.toContain("On to the edit");
  });

  test("is let run with the setting off", async () => {
    const harness = started({ settings: { watchdog: { loops: false } } });
    expect((await harness.run(babbling(harness))).outcome).toBe("finished");
  });
});
