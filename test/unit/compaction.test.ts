import { describe, expect, test } from "vitest";
import { shrink } from "../../core/compaction/measuring/weight.ts";
import {
  work,
  createHarness,
  fail,
  filler,
  lastStep,
  model,
  notes,
  say,
  says,
  step,
  summariser,
  textOf,
  user,
  using,
} from "../sim/harness.ts";

const TASK = "Port the parser. Never push to main.";
const summaries = ({ session }) => session.branch().filter(({ kind }) => kind === "summary");
const kinds = (entries) => entries.map(({ kind }) => kind).join(" ");

function started({ window = 64_000, compaction, ...options } = {}) {
  const harness = createHarness({
    models: [model("model", window), model("small", 32_000)],
    settings: { compaction },
    ...options,
  });
  harness.session.append(user(TASK));
  return harness;
}

/** Adds steps of 2,000 tokens, with the check after each, until `isFar` says so. */
async function fill(harness, isFar) {
  for (let number = 1; !isFar(); number++) {
    harness.session.append(...step(number, 8000));
    await harness.fit();
  }
}
const addSteps = (harness, count, chars = 8000) =>
  harness.session.append(...Array.from({ length: count }, (_, index) => step(index + 1, chars)).flat());

describe("the threshold", () => {
  test.for([
    [200_000, Infinity, 180_000, 30_000],
    [200_000, 100_000, 100_000, 30_000],
    [32_000, 15_616, 15_616, 4800],
    [16_000, -384, 8000, 2400],
  ])("on a window of %i, with the host's at %d, is %i", ([window, host, threshold, recent]) => {
    const { budget } = started({ window, ownCompaction: { enabled: true, threshold: host } }).compactor.state();
    expect(budget).toMatchObject({ threshold, recent });
  });

  test("follows the provider's count where text is two characters a token", async () => {
    const harness = started({ charsPerToken: 2 });
    await harness.run(work(40, 8000));
    expect(Math.max(...harness.requests.map(({ tokens }) => tokens))).toSatisfy(
      (tokens) => tokens > 50_000 && tokens < 58_000,
    );
  });

  test("is crossed once for each compaction: usage from before one is not trusted after it", async () => {
    const harness = started();
    await harness.run(work(30, 8000));
    harness.reopen();
    expect([await harness.fit(), summaries(harness).length, harness.host.sideRequests.length]).toEqual([[], 1, 1]);
  });
});

describe("the background summary", () => {
  const slow = (harness) => async (request, signal) => {
    await harness().clock.sleepUntil(harness().clock.now() + 60_000, signal);
    return summariser(request);
  };

  async function longestPause(background) {
    const harness = started({ compaction: { background }, complete: slow(() => harness) });
    await harness.run(async (request) => {
      await harness.clock.sleepUntil(harness.clock.now() + 20_000);
      return work(35, 8000)(request);
    });
    expect([summaries(harness).length, harness.host.sideRequests.length]).toEqual([1, 1]);
    return Math.max(...harness.requests.slice(1).map(({ at }, index) => at - harness.requests[index].at - 20_000));
  }

  test("takes the pause out of a compaction, with no second summary", async () => {
    expect([await longestPause(true), await longestPause(false)]).toEqual([0, 60_000]);
  });

  test("is given to a host that asks first", async () => {
    const harness = started();
    await fill(harness, () => harness.host.sideRequests.length > 0);
    harness.session.append(...step(99));
    expect(await harness.keeper.hostCompacting("threshold")).toMatchObject({ kind: "summary" });
    expect(harness.host.sideRequests).toHaveLength(1);
    expect(await harness.keeper.hostCompacting("manual")).toBe("proceed");
  });

  test.for(["edited", "left for another branch"])("is dropped when its history is %s", async (change) => {
    const harness = started({
      complete: ({ prompt }) => ({ ok: true, text: prompt.includes("SECRET") ? "saw SECRET" : "saw nothing" }),
    });
    const [request] = harness.session.branch();
    const [, result] = harness.session.append(...using(["bash", { command: "env" }, "SECRET"]));
    await fill(harness, () => harness.host.sideRequests.length > 0);
    if (change === "edited") harness.session.append({ kind: "edit", targetId: result.id, text: "redacted" });
    else harness.session.moveTo(request.id);
    await fill(harness, () => summaries(harness).length > 0);
    expect(summaries(harness)[0].text).toContain("saw nothing");
  });

  test("starts when a full session is opened, waits for the next prompt, and ends with the session", async () => {
    const harness = started({ complete: slow(() => harness) });
    addSteps(harness, 30);
    harness.session.append(say("All done."));
    harness.reopen();
    await expect.poll(() => harness.compactor.state().background).toBe("writing");
    expect(summaries(harness)).toEqual([]);
    harness.reopen();
    await harness.clock.advance(60_000);
    harness.session.append(user("Now the lexer."));
    expect([kinds(await harness.fit()), harness.host.sideRequests.length, harness.clock.sleepers()]).toEqual([
      "summary",
      2,
      0,
    ]);
  });
});

describe("a strategy, in the middle of a tool loop,", () => {
  async function compacted(strategy) {
    const harness = started({ compaction: { strategy } });
    harness.session.append(...using(["read", { path: "plan.md" }, "The opening plan."]));
    addSteps(harness, 30);
    await harness.fit();
    const context = harness.context();
    return {
      steps: context.filter(({ kind }) => kind === "result").length,
      opening: textOf(context).includes("The opening plan."),
      task: context[0].text.includes(TASK),
    };
  }

  test.for([
    ["keep-recent", { steps: 4, opening: false, task: true }],
    ["keep-bookends", { steps: 4, opening: true, task: true }],
    ["summarize-all", { steps: 1, opening: false, task: true }],
  ])("%s keeps %j", async ([strategy, kept]) => {
    expect(await compacted(strategy)).toEqual(kept);
  });
});

describe("a summary", () => {
  test.for([
    ["fails", () => ({ ok: false, error: "500" })],
    ["throws", () => Promise.reject(new Error("bug"))],
    ["is empty", () => ({ ok: true, text: "\n" })],
    ["is a refusal", () => ({ ok: true, text: "I'm sorry, but I can't help with that." })],
    ["is a tool call as text", () => ({ ok: true, text: '<tool_call>{"name":"bash","arguments":{}}</tool_call>' })],
    ["is too long", () => ({ ok: true, text: filler(200_000) })],
    ["never comes", () => new Promise(() => {})],
  ])("that %s is replaced by a digest that the work can go on from", async ([, complete]) => {
    const harness = started({ complete });
    expect((await harness.run(work(70, 8000))).action).toBe("done");
    expect(harness.requests).toHaveLength(71);
    expect(summaries(harness).at(-1).text).toMatch(/Never push to main[^]*bash step \d+ → ok: STEP/);
    expect(harness.notices()).toContain("digest");
  });

  test("that is one line of chat replaces none of the earlier notes", async () => {
    const harness = started({
      complete: () => ({ ok: true, text: summaries(harness).length > 0 ? "On it!" : notes("Chose a Pratt parser.") }),
    });
    await fill(harness, () => summaries(harness).length === 3);
    expect(summaries(harness)[2].text).toContain("Chose a Pratt parser.");
  });

  test("that fails leaves the last one that a model wrote in the digest", async () => {
    const harness = started({
      complete: () =>
        summaries(harness).length > 0
          ? { ok: false, error: "500" }
          : { ok: true, text: notes("Chose a Pratt parser.") },
    });
    await fill(harness, () => summaries(harness).length === 3);
    expect(summaries(harness)[2].text.match(/Chose a Pratt parser/g)).toHaveLength(1);
  });

  test("is made in pieces that each fit, after a switch to a smaller model", async () => {
    const harness = started({ window: 200_000 });
    addSteps(harness, 250, 1900);
    await harness.host.switchModel(model("small"));
    await harness.fit();
    const sizes = harness.host.sideRequests.map(({ prompt, maxTokens }) => prompt.length / 4 + maxTokens);
    expect(sizes.length).toBeGreaterThan(5);
    expect(Math.max(...sizes)).toBeLessThan(32_000);
    expect(lastStep(harness.context()[0].text)).toBeGreaterThan(230);
  });

  test.for([
    ["compaction.enabled is off", { compaction: { enabled: false } }, []],
    ["the host's auto-compaction is off", { ownCompaction: { enabled: false, threshold: Infinity } }, []],
    [
      "another extension has compacted",
      {},
      [{ kind: "summary", text: "Theirs.", firstKeptId: null, byExtension: true }],
    ],
  ])("is not made when %s, but a batch that cannot fit is clipped", async ([, options, history]) => {
    const harness = started(options);
    harness.session.append(...[history].flat());
    addSteps(harness, 20);
    harness.session.append(...step(21, 400_000));
    expect(kinds(await harness.fit())).toBe("record edit");
    expect([await harness.keeper.hostCompacting("threshold"), harness.host.sideRequests]).toEqual(["proceed", []]);
  });
});

describe("a clip", () => {
  test("keeps head and tail of the largest results only, and recall pages through the rest", async () => {
    const harness = started();
    const whole = `HEAD ${filler(300_000)} TAIL`;
    const [, small, large] = harness.session.append(...using(["bash", {}, "short"], ["bash", {}, whole]));
    await harness.fit();
    expect(
      harness
        .context()
        .slice(-2)
        .map(({ text }) => text),
    ).toEqual([small.text, expect.stringMatching(new RegExp(`^HEAD[^]*stamina_recall, id "${large.id}"[^]*TAIL$`))]);
    expect(harness.notices()).toContain("Clipped 1 message");

    let read = "";
    while (read.length < whole.length)
      read += harness.compactor.recall({ id: large.id, offset: read.length }).text.replace(/^.*\n/, "");
    expect(read).toBe(whole);
  });

  test("is not made while a summary can make the room", async () => {
    const harness = started();
    addSteps(harness, 15);
    harness.session.append(...step(16, 160_000));
    expect(kinds(await harness.fit())).toBe("summary");
  });

  test.for([
    ["English", filler(112_000)],
    ["Russian", "Требования описаны ниже. ".repeat(4000)],
  ])("spares a paste in %s that may fit, until the provider rejects it", async ([, paste]) => {
    const harness = started({ window: 32_000 });
    harness.session.append(user(paste));
    const replies = [fail("400 context_length_exceeded"), say("All done.")];
    await harness.run(() => replies.shift());
    expect(harness.requests.map(({ messages }) => messages.at(-1).text === paste)).toEqual([true, false]);
  });

  test("counts images, and does without a tool that is absent", async () => {
    const harness = started({ tools: [] });
    harness.session.append({
      ...user("Compare these."),
      images: Array.from({ length: 90 }, () => ({ data: "AA==", mimeType: "image/png" })),
    });
    await harness.fit();
    expect(harness.context().at(-1)).toMatchObject({
      images: undefined,
      text: expect.stringMatching(/^Compare these.\n.*90 images.*holds it whole/),
    });
  });
});

describe("a rejection", () => {
  const rejecting = (limit, error, answer) => (request) => (request.tokens > limit ? fail(error) : answer(request));
  const rejections = ({ session }) => session.branch().filter(({ stop }) => stop === "error").length;

  test.for([
    ["states the window", "400 This model's maximum context length is 50000 tokens.", 1],
    ["gives no figure", "400 context_length_exceeded", 1],
    ["gives no reason", "400 This deployment cannot take that much.", 6],
  ])("that %s teaches a smaller window", async ([, error, most]) => {
    const harness = started({ window: 200_000, probe: says("OK") });
    expect((await harness.run(rejecting(50_000, error, work(120, 8000)))).action).toBe("done");
    expect(rejections(harness)).toBe(most);
  });

  test("that gives another reason changes nothing", async () => {
    const harness = started();
    addSteps(harness, 10);
    expect((await harness.run(() => fail("400 Unknown parameter"))).reason).toContain("Unknown parameter");
    expect([harness.requests.length, harness.compactor.state().budget.window]).toEqual([1, 64_000]);
  });

  test("that gives no reason, of a batch many times too large, is cured by a smaller one", async () => {
    const harness = started({ window: 200_000 });
    harness.session.append(...step(1, 600_000));
    expect((await harness.run(rejecting(30_000, "400 Nope.", work(3, 100)))).action).toBe("done");
  });

  test("of a request with nothing to spare is given up after two tries, with the cause", async () => {
    const harness = started({ preambleChars: 8000 });
    const decision = await harness.run(() => fail("400 This model's maximum context length is 500 tokens."));
    expect(decision).toMatchObject({ action: "give-up", reason: expect.stringContaining("does not fit") });
    expect(harness.requests.map(({ messages }) => textOf(messages))).toEqual([TASK, TASK, TASK]);
  });

  test("that is a fluke on a small context costs the user none of their words", async () => {
    const harness = started({ preambleChars: 20_000 });
    addSteps(harness, 3);
    await harness.stop(fail("400 context_length_exceeded"));
    await harness.fit();
    expect(textOf(harness.context())).toContain(TASK);
  });
});

test("a text is shortened even where the cut falls on the marker of an earlier one", () => {
  expect(shrink("aaaaaa\n[x]\naaaa", 2.5, () => "[x]").length).toBeLessThanOrEqual(10);
});

test("a text is shortened between words, so that a redactor still knows each key in it", () => {
  const keys = "sk-live-4f9a.b7/c2 ".repeat(200);
  for (let weight = 20; weight < 60; weight++)
    expect(
      shrink(keys, weight, () => "")
        .replaceAll("sk-live-4f9a.b7/c2", "")
        .trim(),
    ).toBe("");
});
