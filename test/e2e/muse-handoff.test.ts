import { describe, test } from "vitest";
import { only, openMuseLab } from "../fixtures/muse/lab.ts";
import { task } from "../lab/index.ts";

const MUSE = "muse-code/muse-spark";
const image = {
  type: "image",
  mimeType: "image/png",
  data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
};

describe.concurrent("Muse across switches", { timeout: 120_000 }, () => {
  test("it is sent each part of the history once, and other models get only its words", async (t) => {
    const files = { "project/AGENTS.md": "Indent with tabs." };
    const { lab, muse, say, use } = await openMuseLab(t, { model: "big", files });
    await lab.start();
    await say("Plan the parser");
    await use(MUSE);
    muse.willDo({ reply: "Geschrieben 🌍", toolRuns: 2 });
    const first = await say("Write it");
    t.expect(first).toMatch(/Indent with tabs.*Plan the parser.*other model has finished.*Write it/s);
    t.expect(first).not.toContain("Pi documentation");
    t.expect(await say("Test it")).toBe(only("Test it"));

    await use("mock/big");
    await say("Review it");
    const seenByOther = JSON.stringify(lab.requests("agent").at(-1)!.messages);
    t.expect(seenByOther).toContain("Geschrieben 🌍");
    t.expect(seenByOther).not.toMatch(/make step-1|Running bash/);

    await use(MUSE);
    await lab.rpc({ type: "bash", command: "echo shared-$((1+1))" });
    await lab.rpc({ type: "bash", command: "echo private-words", excludeFromContext: true });
    await lab.rpc({ type: "prompt", message: "Fix it", images: [image] });
    await lab.settle();
    const { prompt, images } = muse.runs().at(-1)!;
    t.expect(prompt).toMatch(/Review it.*other model has finished.*shared-2.*Fix it/s);
    t.expect(prompt).not.toMatch(/Indent|Plan the|Write it|Geschrieben|Test it|private-words/);
    t.expect(images).toHaveLength(1);

    muse.willDo({ toolRuns: 1, toolMs: 1000 });
    await lab.prompt("Ship it");
    await lab.until(() => muse.runs().length === 4);
    await lab.rpc({ type: "follow_up", message: "And tag it" });
    await lab.expectClean();
    t.expect(muse.runs().at(-1)!.prompt).toBe(only("And tag it"));
    t.expect(muse.sessions()).toBe("AAAAA");
  });

  test("its session resumes after a reload, a compaction and a restart", async (t) => {
    const { lab, muse, say } = await openMuseLab(t, { piSettings: { compaction: { keepRecentTokens: 1 } } });
    await lab.start();
    await say(`One ${"word ".repeat(2000)}`);
    await say("/again");
    t.expect(await say("Two")).toBe(only("Two"));
    t.expect(await lab.rpc({ type: "compact" })).toMatchObject({ success: true });
    t.expect(await say("Three")).toBe(only("Three"));
    await lab.expectClean();
    await lab.start({ args: ["--continue"] });
    t.expect(await say("Four")).toBe(only("Four"));
    t.expect(muse.sessions()).toMatch(/^AA-+AA$/);
    const { flags } = muse.runs()[2]!;
    t.expect(flags).toMatchObject({ "disable-write": true, "disable-shell": true, "no-session-log": true });
    t.expect(flags.workspace).not.toBe(lab.path("project"));
  });

  test("a new session starts after /tree, /fork and /new, with only that branch", async (t) => {
    const { lab, muse, say, idOf } = await openMuseLab(t);
    await lab.start();
    await say("Trunk");
    await say("Left");
    await say(`/go ${idOf("Left")}`);
    const right = await say("Right");
    t.expect([right.includes("Trunk"), right.includes("Left")]).toEqual([true, false]);

    muse.willDo({ reply: "They went that way." });
    await say(`/go-summarised ${idOf("Right")}`);
    t.expect(await say("Middle")).toMatch(/Trunk.*They went that way.*Middle/s);

    await lab.rpc({ type: "fork", entryId: idOf("Middle") });
    const forked = await say("Forked");
    t.expect([forked.includes("Trunk"), forked.includes("Middle")]).toEqual([true, false]);
    await lab.rpc({ type: "new_session" });
    t.expect(await say("Fresh")).not.toContain("Trunk");
    t.expect(muse.sessions()).toBe("AAB-CDE");
    await lab.expectClean();
  });

  test("a new session starts after a lost log, a refusal and a change of sandbox", async (t) => {
    const { lab, muse, say, replies } = await openMuseLab(t);
    await lab.start();
    await say("One");
    muse.loseSessions();
    t.expect(await say("Two")).toMatch(/One.*Two/s);
    muse.willDo({ refuse: true });
    t.expect(await say("Three")).toMatch(/One.*Two.*Three/s);
    await lab.expectClean();
    await lab.start({ args: ["--continue", "--muse-yolo"] });
    t.expect(await say("Four")).toMatch(/One.*Four/s);
    t.expect(muse.sessions()).toBe("ABBCD");
    t.expect(muse.runs().map(({ flags }) => flags.yolo ?? false)).toEqual([false, false, false, false, true]);
    t.expect(replies().map((reply) => reply.stopReason)).toEqual(["stop", "stop", "stop", "stop"]);
  });

  test("what an extension redacts, drops or adds for one request is honoured", async (t) => {
    const extension = `export default (pi) => pi.on("context", ({ messages }) => ({ messages: [
      ...JSON.parse(JSON.stringify(messages).replaceAll("hunter2", "[redacted]"))
        .filter((message) => !JSON.stringify(message).includes("Off the record")),
      { role: "user", content: "It is Tuesday.", timestamp: 1 },
    ] }));`;
    const { lab, say, use } = await openMuseLab(t, { model: "big" }, extension);
    await lab.start();
    await say("The password is hunter2");
    await say("Off the record");
    await use(MUSE);
    const prompt = await say("Use hunter2");
    t.expect(prompt).toMatch(/password is \[redacted\].*Use \[redacted\].*It is Tuesday/s);
    t.expect(prompt).not.toMatch(/hunter2|Off the record/);
  });

  test("what an extension redacts stays out of the turns that were compacted while Muse was away", async (t) => {
    const extension = `export default (pi) => pi.on("context", ({ messages }) =>
      ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("hunter2", "[redacted]")) }));`;
    const scenario = { steps: 6, bytes: 24_000, agent: undefined };
    const { lab, muse, say, use } = await openMuseLab(t, scenario, extension);
    await lab.start();
    await say("One");
    await use("mock/small");
    await lab.rpc({ type: "bash", command: "echo hunter2" });
    await say(`${task(6)} The password is hunter2`);
    await lab.expectClean();
    t.expect(lab.entries("compaction")).not.toEqual([]);

    await lab.start({ args: ["--continue"] });
    const prompt = await say("Two");
    t.expect(prompt).toMatch(/<earlier_message.*echo \[redacted\].*password is \[redacted\]/s);
    t.expect([prompt.includes("hunter2"), muse.sessions()]).toEqual([false, "AA"]);
  });

  test("its summary is asked for with the earlier turns' words, and without what a handler took out of a prompt", async (t) => {
    const extension = `export default (pi) => pi.on("before_provider_request", ({ payload }) =>
      ({ ...payload, prompt: payload.prompt.replaceAll("hunter2", "[redacted]") }));`;
    const settings = { compaction: { thresholdTokens: 12_000, background: false } };
    const { lab, muse, say } = await openMuseLab(t, { settings }, extension);
    await lab.start();
    await say("Port the tokenizer, and log in with hunter2");
    for (const turn of ["Second", "Third", "Fourth"]) await say(`${turn} ${"word ".repeat(4000)}`);
    await lab.expectClean();

    const asked = muse.runs().find(({ prompt }) => prompt.includes('purpose="summary"'));
    t.expect(asked?.prompt.slice(0, 3000)).toContain("Port the tokenizer, and log in with [removed]");
  });

  test("a subagent that does not load pi-stamina is told so, and gets no answer made without its files", async (t) => {
    const extension = `import { createAgentSession, DefaultResourceLoader, getAgentDir, SessionManager }
      from "@earendil-works/pi-coding-agent";
    export default (pi) => pi.registerCommand("child", { async handler(_, ctx) {
      const resourceLoader = new DefaultResourceLoader({ cwd: ctx.cwd, agentDir: getAgentDir(), noExtensions: true });
      await resourceLoader.reload();
      const { session } = await createAgentSession({ cwd: ctx.cwd, model: ctx.model, resourceLoader,
        modelRuntime: ctx.modelRegistry.runtime, sessionManager: SessionManager.inMemory(ctx.cwd) });
      await session.prompt("Fix the parser");
      ctx.ui.notify(session.messages.at(-1).errorMessage ?? "It answered");
      session.dispose();
    } });`;
    const { lab, muse, say } = await openMuseLab(t, {}, extension);
    await lab.start();
    await say("/child");
    t.expect([lab.ui("notify").at(-1)!.message, muse.runs()]).toEqual([t.expect.stringMatching(/does not load/), []]);
  });

  test("a subagent in the same process gets a session of its own, and the parent keeps its own", async (t) => {
    const extension = `import { createAgentSession, DefaultResourceLoader, getAgentDir, SessionManager }
      from "@earendil-works/pi-coding-agent";
    export default (pi) => pi.registerCommand("child", { async handler(_, ctx) {
      const resourceLoader = new DefaultResourceLoader({ cwd: ctx.cwd, agentDir: getAgentDir(),
        additionalExtensionPaths: [process.argv[process.argv.indexOf("-e") + 1]], systemPrompt: "You only review." });
      await resourceLoader.reload();
      const { session } = await createAgentSession({ cwd: ctx.cwd, model: ctx.model, resourceLoader,
        modelRuntime: ctx.modelRegistry.runtime, sessionManager: SessionManager.inMemory(ctx.cwd) });
      await session.bindExtensions({});
      await session.prompt("The child's task");
      await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
      session.dispose();
    } });`;
    const scenario = { settings: { muse: { sandbox: false } }, args: ["--muse-sandboxed"] };
    const { lab, muse, say } = await openMuseLab(t, scenario, extension);
    await lab.start();
    await say("One");
    t.expect(await say("/child")).toMatch(/You only review.*The child's task/s);
    t.expect(await say("Two")).toBe(only("Two"));
    t.expect(muse.sessions()).toBe("ABA");
    t.expect(muse.runs().filter(({ flags }) => flags.yolo)).toEqual([]);
    await lab.expectClean();
  });
});
