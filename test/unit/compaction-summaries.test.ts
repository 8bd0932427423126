// When a summary is asked for, from what, and what happens when it cannot be had.
import { describe, expect, test } from "vitest";
import {
  work,
  createHarness,
  fail,
  filler,
  HOUR,
  MINUTE,
  model,
  notes,
  says,
  step,
  summariser,
  user,
} from "../sim/harness.ts";

const OVERLOADED = { ok: false, error: "529 Overloaded" };
const summaries = ({ session }) => session.branch().filter(({ kind }) => kind === "summary");
const madeWith = (harness) => summaries(harness).map(({ details }) => details.madeWith);
const largest = ({ requests }) => Math.max(...requests.map(({ tokens }) => tokens));

function started({ window = 64_000, ...options } = {}) {
  const harness = createHarness({ models: [model("model", window)], ...options });
  harness.session.append(user("Port the parser."));
  return harness;
}
const addSteps = (harness, count) =>
  harness.session.append(...Array.from({ length: count }, (_, index) => step(index + 1, 8000)).flat());

describe("a host that holds the agent's last request", () => {
  const follows = (harness) => harness.sideRequests("summary").map((request) => request.followsLastRequest === true);

  test("is asked to send that, with instructions and none of the history", async () => {
    const harness = started({ holdsLastRequest: () => true });
    await harness.run(work(30, 8000));
    expect(follows(harness)).toEqual([true]);
    expect(harness.host.sideRequests[0].prompt).toMatch(/^<side_request purpose="summary">[^]{100,1500}$/);
  });

  test("gets the history as text when the model goes on with the task instead", async () => {
    const complete = (request) =>
      request.followsLastRequest ? { ok: true, text: "Next, step 9." } : summariser(request);
    const harness = started({ holdsLastRequest: () => true, complete });
    await harness.run(work(30, 8000));
    expect([follows(harness), madeWith(harness)]).toEqual([[true, true, false], ["model"]]);
  });

  test("is not asked for it once another extension has edited what it held", async () => {
    const harness = started({ holdsLastRequest: () => true });
    const [, result] = addSteps(harness, 30);
    harness.session.append({ kind: "edit", targetId: result.id, text: "redacted" });
    await harness.fit();
    expect(follows(harness)).toEqual([false]);
  });
});

describe("earlier notes", () => {
  const findings = Array.from({ length: 600 }, (_, index) => `module${index} is ported.`);
  async function after(answer) {
    const harness = started({ complete: says(answer) });
    addSteps(harness, 1);
    harness.session.append({
      kind: "summary",
      text: notes(findings.join("\n")),
      firstKeptId: null,
      byExtension: false,
    });
    addSteps(harness, 40);
    await harness.fit();
    return findings.filter((finding) => summaries(harness).at(-1).text.includes(finding));
  }

  test.for([
    ["chat with bold lines", "**Status**: on it.\n**Next**: the parser."],
    ["a refusal with headings", "## Goal\nNothing that I may help with.\n## Next\nAsk me something else."],
    [
      "a call after bold lines",
      '**So far**: fine.\n**Now**: this.\n<tool_call>{"name":"bash","arguments":{}}</tool_call>',
    ],
    ["a long refusal", "That would be against the guidelines under which this assistant operates. ".repeat(20)],
    ["an error page", `<html><body>${"<p>The upstream server is unreachable.</p>".repeat(40)}</body></html>`],
  ])("outlast %s whole", async ([, answer]) => {
    expect(await after(answer)).toEqual(findings);
  });

  test.for([
    ["under headings", notes(findings.slice(0, 60).join("\n"))],
    ["in plain prose", findings.slice(0, 60).join(" ")],
  ])("give way to notes that carry on from them %s", async ([, answer]) => {
    expect(await after(answer)).toHaveLength(60);
  });
});

test("a summary is given up for its silence, not for its length", async () => {
  const harness = started({
    async complete(request, signal) {
      for (let piece = 0; piece < 10; piece++) {
        await harness.clock.sleepUntil(harness.clock.now() + 9 * MINUTE, signal);
        request.onContent();
      }
      return summariser(request);
    },
  });
  addSteps(harness, 30);
  await harness.fit();
  expect([madeWith(harness), harness.host.sideRequests.length]).toEqual([["model"], 1]);
});

describe("in an outage", () => {
  function down(ms, options = {}) {
    const answer = (request) => (harness.clock.now() < backAt ? OVERLOADED : summariser(request));
    const harness = started({ complete: answer, probe: answer, ...options });
    const backAt = harness.clock.now() + ms;
    return harness;
  }

  test("a request that fits goes out without a summary", async () => {
    const harness = down(HOUR, { ownCompaction: { enabled: true, threshold: 30_000 } });
    addSteps(harness, 20);
    const before = harness.clock.now();
    expect(await harness.fit()).toEqual([]);
    expect(harness.clock.now() - before).toBeLessThan(MINUTE);
  });

  test("one that does not fit waits for the model's summary", async () => {
    const harness = down(HOUR);
    addSteps(harness, 40);
    await harness.fit();
    expect([madeWith(harness), harness.host.statuses.get("stamina")]).toEqual([["model"], undefined]);
  });

  test("the wait shows in the footer, and Esc ends it with the context whole", async () => {
    const harness = down(HOUR);
    addSteps(harness, 40);
    const esc = new AbortController();
    const fitting = harness.keeper.fitContext({ signal: esc.signal });
    await expect
      .poll(async () => (await harness.clock.advance(1000), harness.host.statuses.get("stamina")))
      .toMatch(/left.*outage/);
    esc.abort();
    expect([await fitting, harness.clock.sleepers()]).toEqual([[], 0]);
  });

  test.for([
    ["the longest wait", { audience: "script" }],
    ["the time budget", { settings: { budget: { maxHours: 1 / 6 } } }],
  ])("the wait ends with %s, and nothing is lost", async ([, options]) => {
    const harness = down(Infinity, options);
    addSteps(harness, 40);
    const before = harness.clock.now();
    expect(await harness.fit()).toEqual([]);
    expect(Math.round((harness.clock.now() - before) / MINUTE)).toBe(10);
  });

  describe("a limit that the summary meets", () => {
    const LIMIT = { ok: false, error: "429 The usage limit has been reached. Try again in 3600 seconds." };
    function limited() {
      const harness = started({ complete: (request) => (harness.clock.now() < liftsAt ? LIMIT : summariser(request)) });
      const liftsAt = harness.clock.now() + HOUR;
      addSteps(harness, 40);
      return harness;
    }

    test("is waited out on record, as any limit is", async () => {
      const harness = limited();
      await harness.fit();
      expect(harness.decided()).toMatchObject([
        { policy: "limit", action: "wait", reason: expect.stringMatching(/summary/) },
      ]);
      expect([madeWith(harness), harness.sideRequests("probe")]).toEqual([["model"], []]);
    });

    test("shows as waiting, and a message from the user ends the wait with the context whole", async () => {
      const harness = limited();
      const fitting = harness.keeper.fitContext({});
      await expect.poll(async () => (await harness.clock.advance(1000), harness.decided())).toHaveLength(1);
      expect(harness.keeper.report().outcome).toBe("waiting");
      harness.keeper.observe({ type: "user-input" });
      const before = harness.clock.now();
      expect(await harness.clock.runUntil(fitting)).toEqual([]);
      expect(harness.clock.now() - before).toBeLessThan(MINUTE);
    });
  });

  test("a digest stands in only once a probe shows that the model works", async () => {
    const harness = down(Infinity, { probe: says("OK") });
    addSteps(harness, 40);
    await harness.fit();
    expect(madeWith(harness)).toEqual(["digest"]);
  });
});

describe("economy, on a window of a million tokens,", () => {
  const long = async (options = {}, first = []) => {
    const harness = started({ window: 1_000_000, holdsLastRequest: () => true, ...options });
    harness.session.append(...first);
    await harness.run(work(45, 40_000));
    return harness;
  };

  test("compacts at about 180,000, keeps the user's words whole, and says why once", async () => {
    const spec = filler(140_000);
    const harness = await long({}, [user(spec)]);
    expect(largest(harness)).toSatisfy((tokens) => tokens > 165_000 && tokens < 195_000);
    expect(summaries(harness).map(({ text }) => text.includes(spec))).toEqual([true, true, true]);
    expect(harness.notices().match(/compaction\.economy/g)).toHaveLength(1);
  });

  test.for([
    ["it is off", { settings: { compaction: { economy: false } } }],
    ["the user has set a threshold", { settings: { compaction: { thresholdTokens: 600_000 } } }],
    ["the user has set the usual threshold", { settings: { compaction: { thresholdPercent: 90 } } }],
    ["no summary could be read from the cache", { holdsLastRequest: undefined }],
    ["the user has set the host's", { ownCompaction: { enabled: true, threshold: 600_000 } }],
    ["the user's words are too many to keep whole", {}, [user(filler(170_000))]],
    ["only a digest can be had", { complete: () => ({ ok: false, error: "no summariser" }) }],
  ])("leaves the context alone when %s", async ([, options, first]) => {
    expect(summaries(await long(options, first))).toEqual([]);
  });

  test.for([
    ["a refusal", says("I'm sorry, I can't.")],
    ["chat", says("Going on with the next step.")],
    ["an outage", () => OVERLOADED],
  ])("meets %s with two cached tries for each doubling, and says so once", async ([, complete]) => {
    const harness = await long({ complete });
    expect(harness.sideRequests("summary").map((each) => each.followsLastRequest)).toEqual([true, true, true, true]);
    expect(harness.notices().match(/stood down/g)).toHaveLength(1);
  });

  test("never waits for its summary", async () => {
    const harness = await long({ complete: () => new Promise(() => {}) });
    expect(harness.requests.at(-1).at).toBe(harness.requests[0].at);
  });
});

test.for([
  [100_000, 90_000],
  [128_000, 115_200],
  [32_000, 180_000],
  [190_000, 180_000],
])("with a step in price at %i tokens, a window of 200,000 is compacted at about %i", async ([step, expected]) => {
  const models = [{ ...model("model", 200_000), priceSteps: [step] }];
  const harness = started({ models, holdsLastRequest: () => true });
  await harness.run(work(100, 8000));
  expect(largest(harness)).toSatisfy((tokens) => tokens > expected * 0.95 && tokens < expected * 1.03);
});

test.for([
  ["timed out", fail("Request timed out.")],
  ["stayed silent", "hang"],
])("once a request has %s behind a background summary, none goes out beside one on that model", async ([, queued]) => {
  let isBusy = false;
  const harness = started({
    async complete(request, signal) {
      isBusy = true;
      for (let piece = 0; piece < 15; piece++) {
        await harness.clock.sleepUntil(harness.clock.now() + MINUTE, signal);
        request.onContent();
      }
      isBusy = false;
      return summariser(request);
    },
  });
  const working = work(90, 8000);
  const decision = await harness.run((request) => (isBusy ? queued : working(request)));
  const timeouts = harness.session.branch().filter(({ stop }) => stop === "error" || stop === "aborted");
  expect([decision.action, timeouts.length, summaries(harness).length > 2]).toEqual(["done", 1, true]);
  expect(harness.notices().match(/waits for each summary/g)).toHaveLength(1);
});

describe("a full context", () => {
  function full(ownCompaction, steps = 28) {
    const harness = started({ ownCompaction: { enabled: true, leastHistory: 20_000, ...ownCompaction } });
    addSteps(harness, steps);
    return harness;
  }

  test("is left to a host whose threshold is close to ours, and the host gets our summary", async () => {
    const harness = full({ threshold: 56_000 });
    expect(await harness.fit({ hostIsNext: true })).toEqual([]);
    expect(await harness.keeper.hostCompacting("threshold")).toMatchObject({ details: { madeWith: "model" } });
  });

  test.for([
    ["the host's threshold is far above ours", { threshold: 63_000 }, true],
    ["the history is too short for the host", { threshold: 56_000, leastHistory: 70_000 }, true],
    ["the host has let its turn pass", { threshold: 50_000 }, false],
  ])("is ours to compact when %s", async ([, own, hostIsNext]) => {
    expect(await full(own, 29).fit({ hostIsNext })).toMatchObject([{ kind: "summary" }]);
  });
});

test("a model that cannot hold the system prompt is given up on, with the context whole", async () => {
  const harness = started({ window: 32_000, preambleChars: 130_000 });
  addSteps(harness, 5);
  const before = harness.context();
  const decision = await harness.run(() => fail("400 This model's maximum context length is 32000 tokens."));
  expect([decision.action, harness.context(), harness.host.sideRequests]).toEqual(["give-up", before, []]);
});

test("earlier notes are read whole, however small the window has become", async () => {
  const harness = started({ window: 8000 });
  const lines = Array.from({ length: 1500 }, (_, index) => `Finding ${index} stands.`);
  harness.session.append({ kind: "summary", text: notes(lines.join("\n")), firstKeptId: null, byExtension: false });
  addSteps(harness, 2);
  await harness.fit();
  const read = harness.host.sideRequests.map(({ prompt }) => prompt).join();
  expect(lines.filter((line) => !read.includes(line)).length).toBeLessThan(harness.host.sideRequests.length);
});
