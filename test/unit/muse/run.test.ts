import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import { describe, expect, test, type TestContext } from "vitest";
import { systemClock } from "../../../adapters/system/clock.ts";
import { classifyProviderError } from "../../../core/reading/errors/index.ts";
import type { AgentEvent, AgentTurn } from "../../../ports/agent-cli.ts";
import type { Clock } from "../../../ports/clock.ts";
import { type Act, museOnStandIn } from "../../fixtures/muse/index.ts";

const RESET = "2031-11-09T00:00:00Z";
const QUOTA = "API error 429 [request_id=a-500-b]: Subscription quota exhausted.";

const hasty: Clock = { ...systemClock, sleepUntil: (_, signal) => systemClock.sleepUntil(Date.now() + 200, signal) };

function open(t: TestContext, env = {}, clock?: Clock) {
  const muse = museOnStandIn(t.onTestFinished, env, clock);
  const conversation = {
    id: muse.agent.newConversationId(),
    cwd: muse.places.home,
    sandbox: true,
    trustWorkspace: false,
  };
  const stop = new AbortController();
  async function run(act: Act = {}, changes: Partial<AgentTurn> = {}, watch?: (event: AgentEvent) => unknown) {
    muse.willDo(act);
    const events: AgentEvent[] = [];
    const turn = { prompt: "Hi", images: [], model: "muse-spark", effort: "high", pulseMs: 1000 } as const;
    const outcome = await muse.agent.run({ ...turn, conversation, signal: stop.signal, ...changes }, (event) => {
      events.push(event);
      watch?.(event);
    });
    const error = "error" in outcome.ending ? outcome.ending.error : "";
    return { ...outcome, ...muse.runs().at(-1)!, events, error };
  }
  return { ...muse, conversation, stop, run };
}

describe("the Muse adapter", { timeout: 30_000 }, () => {
  test("runs sandboxed and opted out, with a private prompt file that it removes", async (t) => {
    const { run, places, conversation } = open(t);
    const { flags, promptMode, images } = await run({}, { images: [{ data: "AAEC", mimeType: "image/../../x" }] });
    expect(flags).toEqual({
      json: true,
      "prompt-file": expect.stringContaining(places.tmpDir),
      image: [expect.stringMatching(/image-1\.png$/)],
      workspace: conversation.cwd,
      "session-id": conversation.id,
      model: "muse-spark-1.3",
      "reasoning-effort": "high",
      "contributor-mode": "off",
      "disable-approval": true,
      "disable-reminders": true,
      "disable-request-user-input": true,
    });
    expect([promptMode, images, fs.readdirSync(places.tmpDir)]).toEqual([0o600, ["AAEC"], []]);
  });

  test("removes the folder that a dead process has left, and not that of a live one", async (t) => {
    const { run, places } = open(t);
    const [dead, live] = [spawnSync("true").pid, process.ppid].map((pid) => `pi-stamina-muse-${pid}-abc123`);
    for (const name of [dead, live]) fs.mkdirSync(`${places.tmpDir}/${name}/images`, { recursive: true });
    await run();
    expect(fs.readdirSync(places.tmpDir)).toEqual([live]);
  });

  test("does not opt out of a contributor model that was chosen", async (t) => {
    const { flags } = await open(t).run({}, { model: "muse-spark-1.3-contributor" });
    expect([flags.model, flags["contributor-mode"]]).toEqual(["muse-spark-1.3-contributor", undefined]);
  });

  test("gives an old release no flag that it lacks, and reads each turn's usage from its log", async (t) => {
    const { run, beOldRelease } = open(t);
    beOldRelease();
    await run();
    const { ending, usage, flags } = await run({ inputTokens: 11_000 });
    expect([ending.kind, flags["user-input-auto-resolve"]]).toEqual(["completed", true]);
    expect(usage).toEqual([{ model: "muse-spark-1.3", input: 1000, cached: 10_000, output: 50 }]);
  });

  test("is refused a conversation from another workspace", async (t) => {
    const { run, conversation, places } = open(t);
    await run();
    expect((await run({}, { conversation: { ...conversation, cwd: places.tmpDir } })).ending.kind).toBe("refused");
  });

  test.for<[string, Act, RegExp, string, { waits?: boolean; retries?: boolean }]>([
    [
      "logged out",
      { stderr: "missing meta credentials: run `muse login` or set META_API_KEY" },
      /muse login/,
      "auth",
      {},
    ],
    [
      "a bad key",
      { stderr: "authentication failed: your API key from META_API_KEY was rejected" },
      /unset/,
      "auth",
      {},
    ],
    ["an expired login", { fail: "your saved login is no longer valid. (timeout 500)" }, /muse login/, "auth", {}],
    ["a bad model", { fail: "model `x` does not exist or you lack access [request_id=503]" }, /\/model/, "other", {}],
    ["the step cap", { fail: "model did not reach a terminal state within 500 step(s)" }, /steps/, "other", {}],
    ["no sandbox", { stderr: "error: sandbox enforcement unavailable: timed out" }, /--muse-yolo/, "other", {}],
    ["a bad setting", { stderr: "error: bad settings file\n\nUsage: muse" }, /: bad settings file$/, "other", {}],
    ["a spent quota", { fail: `${QUOTA} (rate_limit_error)` }, /quota exhausted/, "usage-limit", { waits: true }],
    ["an outage", { fail: "API error 503: overloaded" }, /503/, "overloaded", { waits: true, retries: true }],
    ["a crash", { crash: { code: 0, stderr: "" } }, /without finishing/, "other", { waits: true, retries: true }],
  ])("reports %s so that the user, the keeper and Pi each do right", async ([, act, words, kind, wanted], t) => {
    const { error } = await open(t).run(act);
    const message: any = { stopReason: "error", errorMessage: error };
    expect(error).toMatch(words);
    expect(error).not.toMatch(/workspace root|request_id|\n/);
    expect(classifyProviderError({ message: error, now: 0 })).toMatchObject({ kind, curable: wanted.waits ?? false });
    expect([isRetryableAssistantError(message), isContextOverflow(message)]).toEqual([wanted.retries ?? false, false]);
  });

  test.for<Act>([
    { fail: `${QUOTA} Your usage window resets at ${RESET}. (rate_limit_error)` },
    { fail: QUOTA, allowance: { weekly: { used_percent: 100, resets_at_ms: Date.parse(RESET) }, window: null } },
  ])("passes on when a spent quota resets (%#)", async (act, t) => {
    const { error } = await open(t).run(act);
    expect(classifyProviderError({ message: error, now: Date.parse(RESET) - 9e6 }).resetAt).toBe(Date.parse(RESET));
  });

  test("names the cause when it cannot start", async (t) => {
    const { run, conversation, places } = open(t);
    expect((await open(t, { PI_MUSE_BINARY: "/nowhere/muse" }).run()).error).toMatch(/not installed.*PI_MUSE_BINARY/);
    expect((await run({}, { model: "--yolo" })).error).toMatch(/not a Muse model/);
    expect((await run({}, { conversation: { ...conversation, cwd: "/nowhere" } })).error).toMatch(/no longer exists/);
    fs.rmdirSync(places.tmpDir);
    expect((await run()).error).toMatch(/could not be given the prompt.*ENOENT/);
  });

  test.for([false, true])("an abort ends Muse and its commands (it ignores SIGTERM: %s)", async (ignoreSigterm, t) => {
    const { run, stop, survivors, places } = open(t);
    const act: Act = { hang: "working", child: true, ignoreSigterm };
    const { ending } = await run(act, {}, (event) => event.kind === "accepted" && stop.abort());
    expect([ending.kind, fs.readdirSync(places.tmpDir)]).toEqual(["aborted", []]);
    await expect.poll(survivors).toEqual([]);
  });

  test("an abort while Muse starts leaves the conversation untouched", async (t) => {
    const { run, stop, runs } = open(t);
    const running = run({ hang: "starting" });
    await expect.poll(runs, { timeout: 20_000 }).toHaveLength(1);
    stop.abort();
    expect(await running).toMatchObject({ ending: { kind: "aborted" }, untouched: true });
  });

  test("a Muse that stays after its terminal record is ended, and its reply stands", async (t) => {
    const { run, survivors } = open(t, {}, hasty);
    expect((await run({ hang: "leaving", reply: "Done" })).ending).toEqual({ kind: "completed", text: "Done" });
    await expect.poll(survivors).toEqual([]);
  });

  test("the prompt leaves the disk once Muse holds it, so a killed host leaves none behind", async (t) => {
    const { run, stop, runs } = open(t);
    const running = run({ hang: "working" });
    await expect
      .poll(() => runs().map(({ flags }) => fs.existsSync(flags["prompt-file"])), { timeout: 20_000 })
      .toEqual([false]);
    stop.abort();
    expect((await running).ending.kind).toBe("aborted");
  });
});
