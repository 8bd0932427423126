import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import {
  call,
  extension,
  NO_RETRIES,
  NUDGE,
  nudges,
  resultsOf,
  say,
  shown,
  transcriptLines,
} from "../fixtures/extensions/index.ts";
import {
  at,
  bash,
  firstOf,
  openLab,
  PI,
  ROOT,
  runLab,
  selfCheck,
  SERVER_ERROR,
  STALL,
  stepCall,
  task,
  usageLimit,
  view,
} from "../lab/index.ts";

describe.concurrent("the keeper", () => {
  test.for(["rpc", "print", "json"] as const)(
    "passes a stall, a limit and an outage in %s mode, with one line for each",
    async (mode, t) => {
      const agent = firstOf(at(1, STALL), at(2, usageLimit(0)), at(3, SERVER_ERROR));
      const lab = await runLab(t, { mode, agent, piSettings: NO_RETRIES });

      await lab.expectFinished();
      const lines = transcriptLines(lab);
      expect(lines).toEqual(
        [/nudged/, /usage limit.*\d:\d\d/i, /outage.*\d:\d\d/i].map((line) => expect.stringMatching(line)),
      );
      const told = lines.map((line) => `pi-stamina: ${line}`);
      expect([shown(lab), lab.stderr.split("\n").filter(Boolean)]).toEqual(mode === "rpc" ? [told, []] : [[], told]);

      const requests = lab.requests();
      const added = requests.at(-1)!.messages.filter(({ role }) => role === "user");
      expect(added.map(({ text }) => text)).toEqual([
        task(4),
        expect.stringMatching(/not_user_request[^]*approves nothing/),
      ]);
      for (const [index, { reply, messages }] of requests.entries())
        if (reply.status) expect(requests[index + 1].messages).toEqual(messages);
    },
  );

  test.for(["print", "json"] as const)(
    "gives up after three nudges in %s mode, exits 1 and says why",
    async (mode, t) => {
      const lab = await runLab(t, { mode, agent: (seen) => seen.step === 1 && (selfCheck(seen, false) || STALL) });

      await lab.expectClean();
      expect([lab.exit, nudges(lab).length]).toEqual([1, 3]);
      const checkpoint = /Gave up: .*nudges.* (\/\S+)$/.exec(lab.notices().at(-1)!)?.[1];
      expect(fs.statSync(checkpoint!).mode & 0o777).toBe(0o600);
    },
  );

  test("a later success clears the exit code", async (t) => {
    const agent = at(1, { status: 401, error: "Incorrect API key provided" });
    const lab = await runLab(t, { prompt: null, args: [task(4), "I have logged in again."], agent });

    await lab.expectFinished();
    expect(lab.notices()).toEqual([expect.stringMatching(/Gave up: credentials/)]);
  });
});

describe.concurrent("the watchdog", () => {
  test("tracks what it sees in the session, the log and its state tool, and logs none of the model's words", async (t) => {
    const answer = call("watchdog_answer", { done: false, confidence: "high", note: "my own words" });
    const lab = await runLab(t, {
      files: { "project/.pi/compaction-continue.json": { enabled: true } },
      agent: firstOf(at(1, STALL), at(1, answer), at(2, call("compaction_continue_state"))),
    });

    await lab.expectFinished();
    const kinds = ["watchdog_candidate", "watchdog_nudge", "watchdog_answer"];
    const tracked = lab.entries("custom").filter(({ customType }) => customType.startsWith("compaction-continue:"));
    expect(tracked.map(({ data }) => data.kind)).toEqual(kinds);
    const sessionId = lab.entries("session")[0].id;
    expect(tracked[1]).toMatchObject({
      customType: NUDGE,
      data: { version: 1, sessionId, repoRoot: lab.path("project"), source: "assistant-stall" },
    });

    const logName = `home/.cache/pi-compaction-continue/${sessionId}.jsonl`;
    const logged = lab
      .read(logName)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(logged).toMatchObject([{ kind: kinds[0] }, { kind: kinds[1] }, { done: false, noteLength: 12 }]);
    expect(lab.read(logName)).not.toContain("my own words");
    expect(JSON.parse(resultsOf(lab, "compaction_continue_state")[0])).toMatchObject({
      enabled: true,
      assistantIdleRecoveryStreak: 0,
      tracking: {
        enabled: true,
        logPath: lab.path(logName),
        loadedPaths: [lab.path("project/.pi/compaction-continue.json")],
      },
      recentEvents: kinds.map((kind) => ({ kind })),
    });
  });

  test("nudges a Ralph loop that an automatic compaction left idle, and not one that the user compacted", async (t) => {
    const iteration = (n: number, steps: number) =>
      `RALPH LOOP: tidy | Iteration ${n}/5\n${task(steps)} Then call ralph_done.`;
    const lab = await openLab(t, {
      mode: "rpc",
      model: "small",
      bytes: 12_000,
      prompt: iteration(1, 2),
      piSettings: { compaction: { keepRecentTokens: 1000 } },
    });
    await (await lab.start()).settle();
    expect(await lab.rpc({ type: "compact" })).toMatchObject({ success: true });
    await lab.settle();
    await say(lab, "continue");
    expect(nudges(lab)).toEqual([]);

    await say(lab, iteration(2, 8));
    await lab.expectClean();
    expect(nudges(lab)).toMatchObject([
      {
        content: [{ text: expect.stringContaining("<promise>COMPLETE</promise>") }],
        details: { recoveryKind: "ralph", loop: "tidy", iteration: 2 },
      },
    ]);
  });

  test("tries a silent stream three more times, then gives up", async (t) => {
    const lab = await runLab(t, {
      settings: { watchdog: { streamSilenceSeconds: 0.1 } },
      agent: () => ({ hang: "pings" }),
    });

    await lab.expectClean();
    expect(lab.exit).toBe(1);
    expect(lab.notices()).toEqual([/1 of 3/, /2 of 3/, /3 of 3/, /Gave up/].map((line) => expect.stringMatching(line)));
  });

  test("takes neither an open dialog nor a running tool for silence, and times out only commands that set no timeout", async (t) => {
    const slowStep = { name: "bash", args: { ...(stepCall(1, 10, "sleep 1.5; ").args as object), timeout: 60 } };
    const lab = await openLab(t, {
      mode: "rpc",
      steps: 1,
      extensions: [extension("dialog")],
      settings: { watchdog: { streamSilenceSeconds: 1, bashTimeoutSeconds: 0.2 } },
      agent: firstOf(at(0, { hang: "silent" }), at(0, { calls: [bash("sleep 600"), slowStep] })),
    });
    await lab.start();
    const dialog = await lab.dialog();
    await lab.until(() => lab.requests().length > 0);
    await sleep(1500);
    expect(shown(lab)).toEqual([]);

    lab.pi.answer(dialog, { confirmed: true });
    await lab.expectClean();
    expect(resultsOf(lab, "bash")).toEqual([
      expect.stringContaining("timed out"),
      expect.stringContaining("STEP-1-OK"),
    ]);
  });

  // Only the TUI takes queued messages back when a run is aborted, and it needs a terminal.
  test.skipIf(spawnSync("tmux", ["-V"]).error)(
    "never retries a silent stream past a queued message in the TUI",
    async (t) => {
      const lab = await openLab(t, {
        settings: { watchdog: { streamSilenceSeconds: 1 } },
        agent: at(0, { hang: "pings" }),
      });
      const pi = [process.execPath, PI, "-e", ROOT, "-e", extension("interjection"), "--model", "mock/big"];
      const tmux = (...args: string[]) =>
        spawnSync("tmux", ["-S", lab.path("tmux"), ...args], { cwd: lab.path("project"), env: lab.env });
      tmux("new-session", "-d", ...pi, "--session-dir", lab.path("sessions"), task(4));

      await lab.until(() => lab.requests()[1] ?? transcriptLines(lab).some((line) => !line.includes("trying again")));
      const later = lab.requests().slice(1).map(view);
      tmux("kill-server");
      expect(later.filter(({ all }) => !all.includes("STOP")).map(({ last }) => last)).toEqual([]);
    },
  );
});
