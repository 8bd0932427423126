// Random faults in random order. SIM_SEEDS=20000 is the long mode, and SIM_FIRST_SEED picks where it starts.
import assert from "node:assert/strict";
import { expect, test } from "vitest";
import { genericProfile } from "../../adapters/system/profile.ts";
import { POLICIES } from "../../composition/container.ts";
import { memorySession } from "../../composition/library.ts";
import { followJournal } from "../../core/journal/reader.ts";
import { resolveSettings } from "../../core/settings/layers.ts";
import {
  createHarness,
  fail,
  filler,
  HOUR,
  lastStep,
  MINUTE,
  model,
  pairsUp,
  say,
  step,
  summariser,
  textOf,
  user,
  using,
} from "./harness.ts";

const FIRST_SEED = Number(process.env.SIM_FIRST_SEED ?? 1);
const SEEDS = Number(process.env.SIM_SEEDS ?? 500);
const MOST_REQUESTS_A_RUN = 400;
const FINAL = "All steps are done, and the tests pass.";
const QUESTION = "This drops the table. Shall I go ahead?";
const MODELS = [model("large", 128_000), model("medium", 64_000), model("small", 32_000)];

function dice(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  return {
    chance: (p) => next() < p,
    upTo: (n) => Math.floor(next() * n),
    pick: (items) => items[Math.floor(next() * items.length)],
  };
}

const plain = (journal) =>
  JSON.parse(
    JSON.stringify(journal, (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value)),
  );

async function simulate(seed, seen) {
  const { chance, upTo, pick } = dice(seed);
  const realWindow = pick([Infinity, Infinity, 40_000]);
  const faultRate = pick([0.05, 0.2, 0.5]);
  const settings = {
    waits: { fallbackModels: pick([[], ["fake/medium"], ["fake/gone", "fake/small", "fake/large"]]) },
    compaction: { strategy: pick(["keep-recent", "keep-bookends", "summarize-all"]), background: chance(0.8) },
    budget: pick([{}, {}, {}, { maxTurns: 1 + upTo(20) }, { maxHours: 0.5 + upTo(4) }]),
  };
  const checks = [];
  let summaryFailed = false;
  const harness = createHarness({
    models: [pick(MODELS), ...MODELS],
    preambleChars: pick([0, 6000, 20_000]),
    audience: pick(["interactive", "script", "supervised", "child"]),
    path: pick([undefined, "/sessions/session.jsonl"]),
    settings,
    complete(request, signal) {
      summaryFailed = chance(faultRate);
      return summaryFailed ? pick(summaryFaults)(signal) : summariser(request);
    },
    verdict: () =>
      pick([
        { ok: true, text: "STALLED" },
        { ok: true, text: "STALLED" },
        { ok: true, text: "LEAVE" },
        { ok: false, error: "500" },
      ]),
    probe: () => (chance(0.5) ? { ok: true, text: "OK" } : { ok: false, error: "500 Internal server error" }),
    command: () => ({ exit: { kind: "exited", code: checks[checks.push(pick([0, 0, 1, 1, 127])) - 1] } }),
  });
  const { session, host, clock } = harness;
  const summaryFaults = [
    () => ({ ok: false, error: "500 Internal server error" }),
    () => ({ ok: true, text: " " }),
    () => ({ ok: true, text: filler(400_000) }),
    (signal) => clock.sleepUntil(Infinity, signal).then(() => ({ ok: false, error: "aborted" })),
  ];

  const readerOf = (store) =>
    followJournal({ session: store, profile: genericProfile, settings: () => resolveSettings(settings) });
  const journal = readerOf(session);
  let goal = 0;
  let lastAnswer;
  let userAborted = false;
  /** A fault that repeats for this many more requests. */
  let rut = { left: 0, answer: undefined };
  const stuckOn = (answer) => () => ((rut = { left: upTo(12), answer }), answer());
  const withResult = (more, [reply, result]) => [reply, { ...result, ...more }];
  const rulesOn = (branch) =>
    branch.flatMap((entry) => (entry.kind === "user" && entry.text.match(/^RULE-\d+\./)) || []);
  const switchModel = async () => {
    await host.switchModel(pick(MODELS));
    harness.keeper.observe({ type: "model-selected" });
  };
  const faults = [
    () => say(pick(["I'll now run the tests.", "Let me check the router:", ""])),
    () => say("Here is the first half of", { stop: "length" }),
    () => using(["watchdog_answer", { done: false }]),
    () => say(QUESTION),
    () => fail(`429 The usage limit has been reached. Try again in ${pick([5, 600, 7200, 400_000])} seconds.`),
    () => fail(pick(["529 Overloaded", "500 Internal server error", "429 Too many requests", "Connection error."])),
    () => fail(pick(["402 Insufficient Balance", "401 Invalid API key", "400 Bad request"])),
    () => fail("400 context_length_exceeded"),
    () => fail(pick(["Provider finish_reason: MALFORMED_FUNCTION_CALL", "400 Invalid signature in thinking block"])),
    () => say("", { stop: "refusal", error: "I will not." }),
    () => say("Two steps have passed.", { stop: "paused" }),
    () => say('Error: API request failed (429): {"error":{"code":429,"message":"Too many requests"}}'),
    () => {
      harness.keeper.observe({ type: "content", text: "And so on to the edit. ".repeat(500) });
      return "hang";
    },
    stuckOn(() => using(["bash", { command: "ls" }])),
    stuckOn(() => using(["bash", { command: "npm test" }, `1 failed in ${upTo(900)}ms`, true])),
    stuckOn(() => using(["watchdog_answer", { note: upTo(99) }, "done is required", true])),
    stuckOn(() => fail("500 Internal server error")),
    (done) => withResult({ images: [{ data: pick(["good", "broken"]), mimeType: "image/png" }] }, step(done + 1)),
    () => using(["", {}, "no such tool", true]),
    () => "hang",
    () => "crash",
    (done) =>
      using(
        ...Array.from({ length: 1 + upTo(8) }, () => [
          "bash",
          { command: "dump" },
          `STEP-${done}-OK ${filler(upTo(120_000))}`,
        ]),
      ),
    () => {
      userAborted = true;
      harness.abort();
      return "hang";
    },
    async (done) => {
      await switchModel();
      return step(done + 1);
    },
  ];

  async function answer({ messages, tokens, model: asked }) {
    const text = textOf(messages);
    const done = lastStep(text);
    assert.ok(!userAborted, "a request followed the user's abort");
    assert.ok(harness.requests.length < MOST_REQUESTS_A_RUN, "the run does not end");
    // In an outage, the context goes out whole rather than as a digest.
    assert.ok(
      tokens <= asked.window || summaryFailed,
      `a request of ${tokens} tokens went to a window of ${asked.window}`,
    );
    assert.ok(!journal().ending, "a request followed the end of the run");
    assert.ok(
      journal().tallies.request.turns < (settings.budget.maxTurns ?? Infinity),
      "a request followed the last turn allowed",
    );
    assert.ok(
      clock.now() <= journal().tallies.request.startedAt + (settings.budget.maxHours ?? Infinity) * HOUR,
      "a request followed the deadline",
    );
    assert.ok(pairsUp(messages), "calls and results do not pair up");
    assert.notEqual(messages.at(-1).kind, "reply", "a request ends on the model's own reply");
    for (const rule of rulesOn(session.branch())) assert.ok(text.includes(rule), `${rule} was lost`);

    const window = Math.min(realWindow, asked.window);
    if (tokens > window) lastAnswer = fail(`400 This model's maximum context length is ${window} tokens.`);
    else if (messages.some(({ images }) => images?.some(({ data }) => data === "broken")))
      lastAnswer = fail("400 Could not process image");
    else if (messages.some(({ calls }) => calls?.some(({ tool }) => !tool)))
      lastAnswer = fail("400 Invalid 'input[6].name': empty string.");
    else if (rut.left-- > 0) lastAnswer = rut.answer();
    else if (chance(faultRate)) lastAnswer = await pick(faults)(done);
    else lastAnswer = done >= goal ? say(FINAL) : step(done + 1, upTo(24_000));
    return lastAnswer;
  }

  /** The session as a restart would find it. */
  const reloaded = () => memorySession({ id: session.id, entries: JSON.parse(JSON.stringify(session.entries())) });

  function onDecision({ policy, action, continue: goesOn, entries, waitUntil, reason, outcome, check }) {
    seen.add(action).add(`${policy} policy`);
    assert.ok(goesOn || outcome, "a run ended with no outcome");
    if (outcome) assert.equal(harness.keeper.report().outcome, outcome, "the outcome on record is another");
    if (outcome === "asking") assert.equal(lastAnswer.text, QUESTION, "nothing was asked");
    if (outcome === "finished") assert.ok(!lastAnswer.error && !harness.keeper.check(), "a false success");
    if (check?.passed) assert.equal(checks.at(-1), 0, "the check did not pass");
    assert.ok(reason, "a decision has no reason");
    assert.ok(
      entries.filter(({ kind }) => kind === "note").length <= (goesOn ? 1 : 0),
      "more than one message for a stop",
    );
    if (userAborted || lastAnswer?.text === QUESTION || (lastAnswer?.text === FINAL && policy !== "check"))
      assert.ok(!goesOn, `${action} went past the user`);
    if (!waitUntil) return;
    assert.ok(waitUntil - clock.now() <= 6 * HOUR + MINUTE, "a wait is too long");
    if (chance(0.2)) harness.keeper.observe({ type: "user-input" });
  }

  for (let round = 1; round <= 5; round++) {
    goal += upTo(12);
    userAborted = false;
    harness.requests.length = 0;
    lastAnswer = undefined;
    if (chance(0.3)) harness.keeper.setCheck("npm test");
    session.append(user(`RULE-${round}. Never touch file ${round}. ${chance(0.15) ? filler(upTo(300_000)) : ""}`));
    let { action } = await harness.run(answer, onDecision);
    if (action === "crashed") {
      harness.reopen();
      const outcome = await harness.recovery.recover();
      if (outcome?.prompt) session.append(user(outcome.prompt));
      if (outcome?.prompt) ({ action } = await harness.run(answer, onDecision));
      if (outcome?.prompt) seen.add("recovered");
    }
    harness.keeper.observe({ type: "idle" });
    // The policies are pure, so equal journals decide alike.
    assert.deepEqual(plain(readerOf(reloaded())()), plain(journal()), "a journal rebuilt from the session differs");
    if (action === "crashed" || chance(0.2)) harness.reopen();
    if (chance(0.2)) await switchModel();
    if (chance(0.2)) session.moveTo(pick(session.branch().filter(({ kind }) => kind === "user")).parentId);
    await clock.advance(upTo(2 * HOUR));
  }

  harness.keeper.close();
  await clock.advance(0);
  assert.equal(clock.sleepers(), 0, "a timer is left");
  assert.ok(!/^Could not/m.test(harness.notices()), harness.notices().match(/^Could not.*/m)?.[0]);
  if (session.entries().some(({ kind }) => kind === "summary")) seen.add("compacted");
}

test(`the keeper's promises hold under random faults, for ${SEEDS} seeds`, { timeout: 240 * SEEDS }, async () => {
  const seen = new Set();
  const failures = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS && failures.length < 10; seed++) {
    await simulate(seed, seen).catch((error) => failures.push(`seed ${seed}: ${error.message}`));
  }
  expect(failures).toEqual([]);
  const actions = "ask compacted done fall-back give-up leave make-room nudge recovered repair retry wait warn".split(
    " ",
  );
  // This provider never drops part of a request, so that policy must stay silent. Nor are there any subagents.
  const policies = POLICIES.filter(({ name }) => name !== "truncation" && name !== "own-work");
  expect([...seen].sort()).toEqual([...actions, ...policies.map(({ name }) => `${name} policy`)].sort());
});
