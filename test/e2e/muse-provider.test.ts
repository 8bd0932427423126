import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { describe, test } from "vitest";
import { openMuseLab } from "../fixtures/muse/lab.ts";
import { PI, ROOT } from "../lab/index.ts";

const PRINT = { mode: "print", prompt: "Build it" } as const;

describe.concurrent("the muse-code provider", { timeout: 120_000 }, () => {
  test("streams text once, shows progress, and counts usage without taking it for the context", async (t) => {
    const { lab, muse, say, replies } = await openMuseLab(t, { args: ["--thinking", "max"] });
    muse.writeCatalog([
      { model_id: "muse-spark-1.2", reasoning_effort_variants: [{ tier: "low" }, { tier: "xhigh" }] },
      { model_id: "muse-spark-1.2-contributor", is_default: true },
      { model_id: "muse-hidden", visibility: "hidden" },
    ]);
    muse.willDo({ reply: "Fertig: 世界 🌍.", toolRuns: 2, inputTokens: 4_400_000 });
    await lab.start();
    await say("Build it");

    const updates = lab.events("message_update").map((event) => event.assistantMessageEvent);
    const deltas = (type: string) => updates.flatMap((update) => (update.type === type ? update.delta : [])).join("");
    t.expect(deltas("text_delta")).toBe("Fertig: 世界 🌍.");
    t.expect(deltas("thinking_delta")).toContain("make step-2");
    t.expect(replies()).toMatchObject([{ content: [{ type: "text", text: "Fertig: 世界 🌍." }], ownToolRuns: 2 }]);
    t.expect(muse.runs()).toMatchObject([
      { flags: { model: "muse-spark-1.2", "reasoning-effort": "xhigh", workspace: lab.path("project") } },
    ]);
    const stats = (await lab.rpc({ type: "get_session_stats" })).data;
    t.expect(stats.tokens).toMatchObject({ input: 4_390_000, cacheRead: 10_000, output: 50 });
    t.expect(stats.contextUsage.tokens).toBeLessThan(20_000);
    t.expect(lab.entries("compaction")).toEqual([]);

    const { models } = (await lab.rpc({ type: "get_available_models" })).data;
    t.expect(models.filter((one: any) => one.provider === "muse-code").map((one: any) => [one.id, one.label])).toEqual([
      ["muse-spark", undefined],
      ["muse-spark-1.2", undefined],
      ["muse-spark-1.2-contributor", "shares content for training"],
    ]);
    await lab.expectClean();
  });

  test("neither a private id that the catalog hides nor --muse-yolo=false gives the opposite of what it says", async (t) => {
    const { lab, muse } = await openMuseLab(t, { model: "muse-code/muse-wonder-1.0", args: ["--muse-yolo=false"] });
    muse.writeCatalog([
      { model_id: "muse-wonder-1.0-contributor" },
      { model_id: "muse-wonder-1.0", visibility: "hidden" },
    ]);
    await (await lab.start({ prompt: "Build it" })).settle();
    t.expect(muse.runs()).toMatchObject([
      { flags: { model: "muse-wonder-1.0", "contributor-mode": "off", "disable-approval": true } },
    ]);
    const { models } = (await lab.rpc({ type: "get_available_models" })).data;
    t.expect(models.map((one: any) => one.id)).not.toContain("muse-wonder-1.0");
  });

  test("with no Muse it is not offered or chosen, and explains itself when asked for", async (t) => {
    const env = { PI_MUSE_BINARY: "/nowhere/muse" };
    const { lab } = await openMuseLab(t, { ...PRINT, env });
    await lab.run();
    t.expect([lab.exit, lab.stderr]).toEqual([1, t.expect.stringMatching(/not installed.*PI_MUSE_BINARY/)]);

    fs.rmSync(lab.path("agent/models.json"));
    const options = { cwd: lab.path("project"), env: { ...lab.env, ...env } };
    const alone = promisify(execFile)(process.execPath, [PI, "-e", ROOT, "-p", "Hello"], options);
    alone.child.stdin!.end();
    const { stdout, stderr } = await alone.catch((failure) => failure);
    t.expect(stdout + stderr).toMatch(/No (?:models|API key)/);
    t.expect(stdout + stderr).not.toMatch(/muse/i);
  });

  test.for<[string, object, object]>([
    ["the user's settings", { settings: { muse: { sandbox: false } } }, { yolo: true }],
    [
      "PI_MUSE_SANDBOXED over --muse-yolo",
      { args: ["--muse-yolo"], env: { PI_MUSE_SANDBOXED: "1" }, settings: { muse: { trustWorkspace: true } } },
      { "disable-approval": true, "trust-workspace": true },
    ],
    [
      "the defaults over a project's file",
      { files: { "project/.pi/stamina.json": { muse: { sandbox: false, trustWorkspace: true } } } },
      { "disable-approval": true },
    ],
  ])("the sandbox follows %s", async ([, scenario, wanted], t) => {
    const { lab, muse } = await openMuseLab(t, { ...PRINT, ...scenario });
    await lab.run();
    const flags = Object.entries(muse.runs()[0]!.flags).filter(([name]) => /yolo|approval|trust/.test(name));
    t.expect([Object.fromEntries(flags), lab.stdout]).toEqual([wanted, "Answer 1 is complete.\n"]);
  });

  test("a logged-out Muse is tried once, and a broken sandbox is one warning", async (t) => {
    const { lab, muse, say, replies } = await openMuseLab(t);
    muse.willDo({ stderr: "missing meta credentials: run `muse login` or set META_API_KEY" });
    muse.willDo({ toolRuns: 2, toolError: "tool failed: environment failure: sandbox enforcement unavailable: bwrap" });
    await lab.start();
    await say("Build it");
    t.expect(replies()).toMatchObject([{ stopReason: "error", errorMessage: t.expect.stringContaining("muse login") }]);
    t.expect(await say("Now I am logged in")).toMatch(/Build it.*Now I am logged in/s);
    t.expect(lab.ui("notify").filter(({ message }) => message.includes("--muse-yolo"))).toHaveLength(1);
  });

  test("a spent quota is waited out, and the request is not sent twice", async (t) => {
    const { lab, muse, say, replies } = await openMuseLab(t);
    await lab.start();
    const resetAt = Math.ceil(Date.now() / 1000 + 4) * 1000;
    const resets = `Your usage window resets at ${new Date(resetAt).toISOString()}. (rate_limit_error)`;
    muse.willDo({ fail: `API error 429 [request_id=1]: Subscription quota exhausted. ${resets}` });
    const second = await say("Build it");
    t.expect(muse.sessions()).toBe("AA");
    t.expect([second.includes("cut off"), second.includes("Build it")]).toEqual([true, false]);
    t.expect(replies().at(-1).timestamp).toBeGreaterThanOrEqual(resetAt);
    t.expect(lab.events("auto_retry_start")).toEqual([]);
  });

  test("a stalled Muse is nudged, with no word of tools that it cannot call", async (t) => {
    const { lab, muse } = await openMuseLab(t, PRINT);
    muse.willDo({ reply: "Let me run the tests now." });
    await lab.run();
    t.expect([muse.sessions(), lab.stdout]).toEqual(["AA", "Answer 2 is complete.\n"]);
    t.expect(muse.runs()[1]!.prompt).toMatch(/^<automatic_message>/);
    t.expect(muse.runs()[1]!.prompt).not.toContain("watchdog_answer");
  });

  test("a long tool and a pending retry are not silence, and a hang is", async (t) => {
    const { lab, muse, say, replies } = await openMuseLab(t, { settings: { watchdog: { streamSilenceSeconds: 4 } } });
    muse.willDo({ toolRuns: 1, toolMs: 5000, retryMs: 5000, hang: "working" });
    await lab.start();
    await say("Build it");
    t.expect(muse.sessions()).toBe("AA");
    t.expect(replies().at(-1).timestamp - replies()[0].timestamp).toBeGreaterThan(10_000);
    t.expect([replies().at(-1).stopReason, muse.survivors()]).toEqual(["stop", []]);
  });

  test("a prompt that Pi takes for the value of --muse-yolo is an error, and is not dropped", async (t) => {
    const { lab, muse } = await openMuseLab(t, { mode: "print", args: ["--muse-yolo", "Build it"] });
    await lab.run();
    t.expect([lab.exit, muse.runs()]).toEqual([1, []]);
    t.expect(lab.stderr).toMatch(/"Build it".*before --muse-yolo/);
  });

  test("under pi-stamina run, a killed Pi's Muse and its files are gone when the run ends", async (t) => {
    const { lab, muse } = await openMuseLab(t, { mode: "run", prompt: "Build it", args: ["--muse-yolo"] });
    muse.willDo({ hang: "working", child: true });
    await lab.start();
    await lab.until(() => lab.entries("stamina:handoff").some(({ data }) => data.state === "accepted"));
    const [{ flags, parent }] = muse.runs();
    process.kill(parent, "SIGKILL");
    await lab.finish();
    t.expect([lab.exit, muse.sessions(), muse.survivors(), flags.yolo]).toEqual([0, "AA", [], true]);
    t.expect(fs.existsSync(path.dirname(flags["prompt-file"]))).toBe(false);
  });

  test("its usage counts once against a budget", async (t) => {
    const { lab, muse } = await openMuseLab(t, { ...PRINT, settings: { budget: { maxCost: 2.5 } } });
    muse.writeCatalog([{ model_id: "muse-spark-1.3", cost: { input: "1", output: "0", cached: "0" } }]);
    muse.willDo(...Array.from({ length: 5 }, () => ({ reply: "Let me go on.", toolRuns: 1, inputTokens: 1_010_000 })));
    await lab.run();
    t.expect(lab.entries("usage").map(({ usage }) => usage.cost.total)).toEqual([1, 1, 1]);
    t.expect([lab.exit, muse.sessions()]).toEqual([4, "AAA"]);
  });

  test("an abort and a shutdown each end Muse and its commands, and remove the prompt", async (t) => {
    const { lab, muse, replies } = await openMuseLab(t);
    muse.willDo({ hang: "working", child: true }, { hang: "working", child: true, ignoreSigterm: true });
    const accepted = () => lab.entries("stamina:handoff").filter(({ data }) => data.state === "accepted").length;
    await lab.start({ prompt: "One" });
    await lab.until(() => lab.events("message_update").length > 0);
    await lab.rpc({ type: "abort" });
    t.expect(replies()).toMatchObject([{ stopReason: "aborted" }]);
    await lab.prompt("Two");
    await lab.until(() => accepted() === 2);
    await lab.pi.stop();
    await t.expect.poll(muse.survivors).toEqual([]);
    t.expect(muse.runs().filter(({ flags }) => fs.existsSync(flags["prompt-file"]))).toEqual([]);
    t.expect(muse.sessions()).toBe("AA");
  });
});
