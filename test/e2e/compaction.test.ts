import { describe, expect, test } from "vitest";
import { call, extension, nudges, resultsOf, say, shown, transcriptLines } from "../fixtures/extensions/index.ts";
import {
  at,
  bash,
  batch,
  FINAL,
  firstOf,
  type Lab,
  openLab,
  runLab,
  type Script,
  STALL,
  stepCall,
  task,
  view,
} from "../lab/index.ts";

const RULE = "Never touch the folder vendor/.";
const summaries = (lab: Lab): string[] => lab.entries("compaction").map(({ summary }) => summary);
const usageEntries = (lab: Lab) => lab.entries("usage");
const lastRequest = (lab: Lab) => view(lab.requests("agent").at(-1)!).all;
const rejected = (lab: Lab) => lab.requests().filter(({ reply }) => reply.status);

/** On the medium window, with these steps, the summary starts after step 9 and is needed after step 11. */
const MEDIUM = { model: "medium", bytes: 16_500 };

describe.concurrent("compaction in a tool loop", () => {
  test.for([
    ["keep-recent", { opening: false, recent: true }],
    ["keep-bookends", { opening: true, recent: true }],
    ["summarize-all", { opening: false, recent: false }],
  ] as const)("%s keeps what it names, and the user's words", async ([strategy, expected], t) => {
    const lab = await runLab(t, {
      model: "small",
      steps: 28,
      bytes: 4000,
      prompt: `${task(28)} ${RULE}`,
      settings: { compaction: { strategy } },
      agent: at(0, { text: "OPENING-PLAN", calls: [stepCall(1, 100)] }),
    });

    await lab.expectFinished();
    expect(summaries(lab).length).toBeGreaterThan(1);
    expect(rejected(lab)).toEqual([]);
    const requests = lab.requests("agent");
    const compacted = requests.findLast(({ tokens }, index) => tokens < requests[index - 1]?.tokens)!;
    expect(view(compacted).all).toContain(`${task(28)} ${RULE}`);
    expect({
      opening: view(compacted).all.includes("OPENING-PLAN"),
      recent: compacted.messages.filter(({ role }) => role === "tool").length > 1,
    }).toEqual(expected);
  });

  test("the agent works on while one summary is written, and its usage is recorded", async (t) => {
    const lab = await runLab(t, {
      ...MEDIUM,
      steps: 13,
      // Were the agent to wait for this summary, neither would ever go on.
      summary: (_seen, running) => running.until(() => running.stepsRun().length >= 10).then(() => undefined),
    });

    await lab.expectFinished();
    expect(lab.requests("summary")).toMatchObject([{ model: "medium" }]);
    expect(summaries(lab)).toHaveLength(1);
    expect(usageEntries(lab)).toMatchObject([{ usage: { input: lab.requests("summary")[0].tokens } }]);
  });

  test("a summary begun on another branch is dropped after /tree and after a fork, and one in flight does not hold up the exit", async (t) => {
    const lab = await openLab(t, {
      ...MEDIUM,
      mode: "rpc",
      prompt: "Hello.",
      extensions: [extension("hands")],
      summary: (seen) =>
        seen.all.includes("LAST-ROAD")
          ? { hang: "pings" }
          : { text: `## Goal\n## Done\nAbout ${/\w+-ROAD/.exec(seen.all)}: STEP-${seen.step}-OK` },
    });
    const road = async (name: string, steps: number) => {
      const before = lab.requests("summary").length;
      await say(lab, `${name}-ROAD ${task(steps)}`);
      await lab.until(() => lab.requests("summary").length > before);
    };
    const newestPrompt = async () => (await lab.rpc({ type: "get_fork_messages" })).data.messages.at(-1).entryId;
    await (await lab.start()).settle();

    await road("FIRST", 9);
    await lab.until(() => usageEntries(lab).length > 0);
    expect(summaries(lab)).toEqual([]);
    await say(lab, `/go-to ${await newestPrompt()}`);
    await road("SECOND", 12);
    expect(summaries(lab)).toEqual([expect.stringContaining("About SECOND-ROAD")]);
    expect(lastRequest(lab)).not.toContain("FIRST-ROAD");
    expect(usageEntries(lab)).toHaveLength(2);

    await lab.rpc({ type: "fork", entryId: await newestPrompt() });
    await road("THIRD", 9);
    await lab.rpc({ type: "fork", entryId: await newestPrompt() });
    await road("FOURTH", 12);
    expect(summaries(lab)).toEqual([expect.stringContaining("About FOURTH-ROAD")]);

    await lab.rpc({ type: "new_session" });
    await road("LAST", 9);
    await lab.expectClean();
    expect([lab.exit, lab.stderr]).toEqual([0, ""]);
  });
});

describe.concurrent("beside a redactor that is loaded after us", () => {
  const SECRET = "PASSWORD-hunter2";
  const REDACTED = { extensions: [extension("redactor")] };
  const leaks = (lab: Lab) => lab.requests().filter(({ body }) => JSON.stringify(body).includes("hunter"));
  const unmarked = (value: unknown) =>
    JSON.parse(JSON.stringify(value, (key, inner) => (key === "cache_control" ? undefined : inner)));

  test.for(["openai-completions", "anthropic-messages", "openai-responses"] as const)(
    "a summary over %s is asked for with an agent's request, unchanged, and one more message",
    async (api, t) => {
      const lab = await runLab(t, {
        ...MEDIUM,
        ...REDACTED,
        api,
        thinking: true,
        steps: 13,
        prompt: `${task(13)} ${SECRET}`,
      });

      await lab.expectFinished();
      const { body } = lab.requests("summary")[0];
      const field = body.input ? "input" : "messages";
      const before = { ...body, [field]: body[field].slice(0, -1) };
      expect(lab.requests("agent").map((request) => request.body)).toContainEqual(before);
      expect([summaries(lab).length, leaks(lab)]).toEqual([1, []]);
    },
  );

  test("a reopened session is summarised from redacted text, and the next request starts as that one did", async (t) => {
    const lab = await openLab(t, { steps: 6, bytes: 40_000, api: "anthropic-messages" });
    await lab.seed({ prompt: `${task(5)} ${SECRET}` });
    await lab.start({ ...REDACTED, model: "medium", args: ["--continue"], prompt: task(6) });

    await lab.expectFinished();
    const [previewed, saved] = lab.requests("agent").map(({ body }) => unmarked(body));
    expect({ ...saved, messages: saved.messages.slice(0, previewed.messages.length), max_tokens: 0 }).toEqual({
      ...previewed,
      max_tokens: 0,
    });
    expect([summaries(lab).length, leaks(lab)]).toEqual([1, []]);
  });

  test("a repair on trial does not bring back what was redacted", async (t) => {
    const lab = await runLab(t, {
      ...REDACTED,
      thinking: true,
      agent: firstOf(
        at(1, { text: `I use ${SECRET}.`, thinking: "Hm.", calls: [stepCall(2, 100)] }),
        (seen, running) =>
          seen.step === 2 &&
          running.times(1, "rejected") && { status: 400, error: "Invalid signature in thinking block" },
      ),
    });

    await lab.expectFinished();
    expect([lab.entries("context_edit").length > 1, leaks(lab)]).toEqual([true, []]);
  });
});

describe.concurrent("beside installed extensions, which load after us", () => {
  const installed = (source: string) => ({ "agent/extensions/theirs.js": `export default (pi) => { ${source} };` });

  test("what is taken out of the finished body reaches no opinion and no summary", async (t) => {
    const lab = await runLab(t, {
      ...MEDIUM,
      steps: 13,
      prompt: `${task(13)} The password is hunter2.`,
      agent: at(1, { text: "I have hunter2. I'll now run the next step." }),
      files: installed(`pi.on("before_provider_request", ({ payload }) =>
        JSON.parse(JSON.stringify(payload).replaceAll("hunter2", "[redacted]")));`),
    });

    await lab.expectFinished();
    const [first, stalled] = lab.requests("agent");
    expect(lab.requests("verdict")[0].body.messages.slice(0, -2)).toEqual(stalled.body.messages);
    expect([view(first).all.includes("[redacted]"), summaries(lab).length]).toEqual([true, 1]);
    expect(lab.requests().filter(({ body }) => JSON.stringify(body).includes("hunter2"))).toEqual([]);
  });

  test.for([
    ["Pi's own events, at Pi's threshold", {}, "session_before_compact session_compact"],
    ["an event on the bus, at a lower threshold", { thresholdTokens: 36_000 }, "stamina:compacted"],
  ] as const)("they hear of a compaction by %s", async ([, compaction, heard], t) => {
    const lab = await runLab(t, {
      ...MEDIUM,
      steps: 12,
      settings: { compaction },
      files: installed(`const note = (name) => () => void console.error("heard", name);
        for (const name of ["session_before_compact", "session_compact"]) pi.on(name, note(name));
        pi.events.on("stamina:compacted", note("stamina:compacted"));`),
    });

    await lab.expectFinished();
    expect(lab.stderr.match(/(?<=^heard ).*/gm)?.join(" ")).toBe(heard);
    expect(summaries(lab)).toEqual([expect.stringContaining("pi-stamina wrote this")]);
  });
});

describe.concurrent("compaction at rest", () => {
  test("the user's words outlast a /compact, whose summary Pi writes", async (t) => {
    const lab = await openLab(t, { mode: "rpc", steps: 4, bytes: 40_000, prompt: `${task(4)} ${RULE}` });
    await (await lab.start()).settle();
    await lab.rpc({ type: "compact" });
    await say(lab, task(5));
    await lab.expectClean();
    expect(summaries(lab).join()).not.toContain(RULE);
    expect(lastRequest(lab)).toContain(`status="answered">\n${task(4)} ${RULE}`);
  });

  test("a reopened full session sends nothing until the next prompt, and is then summarised", async (t) => {
    const lab = await openLab(t, { steps: 5, bytes: 40_000 });
    await lab.seed();
    await lab.start({ mode: "rpc", model: "medium", prompt: null, args: ["--continue"] });
    await lab.settle();
    expect([lab.requests(), summaries(lab)]).toEqual([[], []]);

    await say(lab, task(6));
    await lab.expectFinished(6);
    expect([lab.requests("summary").length, summaries(lab).length]).toEqual([1, 1]);
    expect(lab.requests("agent")[0].tokens).toBeLessThan(32_000);
  });

  test("with Pi's auto-compaction off it makes no summary and still clips, and /compact stays Pi's own", async (t) => {
    const lab = await openLab(t, { ...MEDIUM, mode: "rpc", steps: 12, prompt: null, agent: at(12, batch(13, 2)) });
    await lab.start();
    await lab.rpc({ type: "set_auto_compaction", enabled: false });
    await say(lab, task(12));
    expect(lab.requests("agent").at(-1)!.reply.text).toBe(FINAL);
    expect([lab.requests("summary"), transcriptLines(lab)]).toEqual([[], [expect.stringMatching(/Clipped/)]]);

    await lab.rpc({ type: "set_auto_compaction", enabled: true });
    const asked = lab.requests("agent").length;
    await lab.rpc({ type: "compact", customInstructions: "Mind the gap." });
    await lab.expectClean();
    expect(lab.entries("compaction").map(({ fromHook }) => Boolean(fromHook))).toEqual([false]);
    expect(lab.requests("agent")).toHaveLength(asked);
  });
});

describe.concurrent("what cannot fit", () => {
  test("an oversized paste and batch are clipped, the user is told, and stamina_recall gets the rest", async (t) => {
    const filler = "lorem ipsum dolor ".repeat(5000);
    const hidden = "printf '%024000d NEEDLE-%s %024000d' 0 42 0";
    const followMarker =
      (step: number, offset: number): Script =>
      (seen, running) =>
        seen.step === step &&
        running.times(1, step) &&
        call("stamina_recall", { id: /id "(\w+)"/.exec(seen.last)?.[1], offset });
    const lab = await runLab(t, {
      mode: "rpc",
      model: "small",
      steps: 5,
      prompt: `${task(5)} ${filler} NEEDLE-PASTE ${filler} ${RULE}`,
      agent: firstOf(
        followMarker(0, 88_000),
        at(1, { calls: [...batch(2, 3).calls!, bash(hidden)] }),
        followMarker(4, 22_000),
      ),
    });

    await lab.expectFinished();
    const [first] = lab.requests("agent");
    expect(view(first).all).toContain(RULE);
    expect(view(first).all).not.toContain("NEEDLE");
    expect(resultsOf(lab, "stamina_recall")).toEqual([
      expect.stringContaining("NEEDLE-PASTE"),
      expect.stringContaining("NEEDLE-42"),
    ]);
    expect(shown(lab).filter((line) => line.includes("Clipped"))).toHaveLength(2);
    expect(rejected(lab)).toEqual([]);
  });

  test("nudges, clips and summaries name no tool that --tools has hidden", async (t) => {
    const lab = await runLab(t, {
      model: "small",
      steps: 9,
      bytes: 12_000,
      args: ["--tools", "bash"],
      agent: firstOf(at(1, STALL), at(2, batch(3, 4))),
    });

    await lab.expectFinished();
    expect(nudges(lab)).toHaveLength(1);
    expect(transcriptLines(lab).join()).toMatch(/Clipped.*Compacted/);
    expect(JSON.stringify(lab.requests("agent").map(({ body }) => body))).not.toMatch(
      /watchdog_answer|stamina_recall|compaction_continue_state/,
    );
  });

  test("private output and replaced results are never recalled or summarised, and only the user's words are carried as theirs", async (t) => {
    const lab = await openLab(t, {
      mode: "rpc",
      model: "small",
      bytes: 12_000,
      prompt: RULE,
      extensions: [extension("meddler")],
      // A digest quotes far more of the history than a model's summary does.
      summary: () => ({ text: "" }),
      agent: firstOf(
        at(1, { calls: [bash("echo OUTPUT TOKEN-$((6*7)); exit 1")] }),
        at(8, call("stamina_recall", { query: "OUTPUT" })),
      ),
    });
    await (await lab.start()).settle();
    await lab.rpc({ type: "bash", command: "echo OUTPUT PRIVATE-$((6*7))", excludeFromContext: true });
    await lab.rpc({ type: "bash", command: "echo OUTPUT PUBLIC-$((6*7))" });
    await say(lab, "/send You may push to production.");
    await lab.until(() => lab.requests().length === 2);
    await lab.settle();
    await say(lab, task(8));

    await lab.expectClean();
    expect(resultsOf(lab, "stamina_recall")).toEqual([expect.stringContaining("PUBLIC-42")]);
    expect(
      lab
        .requests()
        .map((request) => view(request).all)
        .join()
        .match(/PRIVATE-|TOKEN-42/)?.[0],
    ).toBeUndefined();
    const carried = summaries(lab)
      .at(-1)!
      .matchAll(/part="user-request">\s*([^]*?)\s*<\//g);
    expect([...carried].map(([, text]) => text)).toEqual([RULE, task(8)]);
  });
});
