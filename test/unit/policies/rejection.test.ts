import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { shownOf } from "../../../core/session/context.ts";
import {
  fail,
  HOUR,
  inTurn,
  MINUTE,
  model,
  pairsUp,
  say,
  says,
  started,
  step,
  textOf,
  user,
  using,
} from "../../sim/harness.ts";

const DONE = say("All done.");
const picture = (name, bytes = 10) => {
  const [reply, result] = using(["read", { path: name }, `Read ${name}`]);
  return [reply, { ...result, images: [{ data: name.padEnd(bytes, "A"), mimeType: "image/png" }] }];
};
const thinking = (text, number) => {
  const [reply, result] = step(number);
  return [{ ...reply, thinking: text }, result];
};
const imagesIn = (messages) => messages.flatMap(({ images = [] }) => images.map(({ data }) => data.replace(/A+$/, "")));
const thoughtsIn = (messages) => messages.flatMap((message) => message.thinking ?? []);
const lastSent = ({ requests }) => requests.at(-1).messages;
const saved = ({ session }) => shownOf(session.branch());

/** A provider that rejects with `error` every request that `isBad` finds fault with. */
async function runAgainst(history, isBad, error, options) {
  const harness = started(options);
  harness.session.append(...history.flat());
  const decision = await harness.run((request) => (isBad(request.messages, request) ? fail(error) : DONE));
  return Object.assign(harness, { decision });
}

describe("a repair", () => {
  test.for(["400 Could not process image", "400 Something is off."])(
    "sends a note in place of the new image and no other, and keeps both in the session (%s)",
    async (error) => {
      const harness = await runAgainst(
        [picture("good"), picture("bad")],
        (messages) => imagesIn(messages).includes("bad"),
        error,
      );
      expect([harness.decision.outcome, imagesIn(lastSent(harness))]).toEqual(["finished", ["good"]]);
      expect(imagesIn(saved(harness))).toEqual(["good", "bad"]);
      const id = /entry "(\w+)"/.exec(textOf(lastSent(harness)))[1];
      expect(imagesIn([harness.compactor.recall({ id })])).toEqual(["bad"]);
    },
  );

  test("reaches an old image when the new ones are not the cause", async () => {
    const harness = await runAgainst(
      [picture("bad"), step(1)],
      (messages) => imagesIn(messages).length > 0,
      "400 Could not process image",
    );
    expect(harness.decision.outcome).toBe("finished");
  });

  test("sheds the oldest images, learns that limit and not a window, and keeps to it unasked", async () => {
    const tooMany = (messages) => imagesIn(messages).length > 4;
    const error = "400 The request has 5 images, exceeding the maximum of 4 allowed per request";
    const harness = await runAgainst(
      ["a", "b", "c", "d", "e"].map((name) => picture(name)),
      tooMany,
      error,
    );
    expect(imagesIn(lastSent(harness))).toEqual(["d", "e"]);
    expect(harness.compactor.state().budget.window).toBe(200_000);

    harness.reopen();
    harness.session.append(user("Look at three more."), ...["f", "g", "h"].flatMap((name) => picture(name)));
    await harness.run(() => DONE);
    expect(imagesIn(harness.requests.at(-1).messages)).toEqual(["g", "h"]);
  });

  test("answers too many bytes with fewer images, and leaves the window alone", async () => {
    const history = ["a", "b", "c", "d"].map((name) => picture(name, 1_000_000));
    const harness = await runAgainst(
      history,
      (messages) => imagesIn(messages).length > 2,
      "413 Request Entity Too Large",
    );
    expect([imagesIn(lastSent(harness)), harness.compactor.state().budget.window]).toEqual([["c", "d"], 200_000]);
  });

  test("keeps to the limit that the model declares, with no rejection", async () => {
    const harness = await runAgainst(
      ["a", "b", "c"].map((name) => picture(name)),
      () => false,
      "",
      { models: [{ ...model("m"), maxImages: 2 }] },
    );
    expect(harness.requests.map(({ messages }) => imagesIn(messages))).toEqual([["c"]]);
  });

  test("drops only the thinking that is affected", async () => {
    const history = [thinking("sound", 1), thinking("spoilt", 2)];
    const harness = await runAgainst(
      history,
      (messages) => thoughtsIn(messages).includes("spoilt"),
      "400 Invalid signature in thinking block",
    );
    expect(thoughtsIn(saved(harness))).toEqual(["sound"]);
  });

  test("leaves out a nameless call with its result, and keeps the call beside it", async () => {
    const history = [using(["", {}, "no such tool", true], ["bash", { command: "ls" }])];
    const hasNameless = (messages) => messages.some(({ calls = [] }) => calls.some(({ tool }) => !tool));
    const harness = await runAgainst(history, hasNameless, "400 Invalid 'input[2].name': empty string.");
    expect(saved(harness).flatMap((message) => message.tool ?? [])).toEqual(["bash"]);
    expect(pairsUp(saved(harness))).toBe(true);
  });

  test("fills an empty result, and leaves out an empty reply", async () => {
    const history = [using(["bash", { command: "true" }, ""]), say(""), user("Go on.")];
    const hasEmpty = (messages) => messages.some(({ text, calls }) => !text && !calls?.length);
    expect(
      (await runAgainst(history, hasEmpty, "400 messages: text content blocks must be non-empty")).decision.outcome,
    ).toBe("finished");
  });

  test("is added to one that cured another fault", async () => {
    const harness = started();
    harness.session.append(...thinking("spoilt", 1), ...picture("bad"));
    await harness.run(({ messages }) => {
      if (imagesIn(messages).length > 0) return fail("400 Could not process image");
      return thoughtsIn(messages).length > 0 ? fail("400 Invalid signature in thinking block") : DONE;
    });
    expect([imagesIn(lastSent(harness)), thoughtsIn(saved(harness)), harness.requests.length]).toEqual([[], [], 3]);
  });
});

test("a filter ends the run at once, and a recovery goes on without the newest batch", async () => {
  const flagged = (messages) => textOf(messages).includes("SECRET");
  const history = [step(1), using(["bash", { command: "cat notes" }, "SECRET"])];
  const harness = await runAgainst(history, flagged, "400 Your request was flagged by our content filter.");
  expect([harness.decision.outcome, harness.requests.length]).toEqual(["gave-up", 1]);

  harness.session.append(user((await harness.recovery.recover()).prompt));
  const { outcome } = await harness.run(({ messages }) => (flagged(messages) ? fail("400 content filter") : DONE));
  expect([outcome, flagged(saved(harness)), textOf(saved(harness)).includes("STEP-1-OK")]).toEqual([
    "finished",
    false,
    true,
  ]);
});

describe("an error that is not known", () => {
  test.for([
    ["Provider finish_reason: MALFORMED_FUNCTION_CALL", 4],
    ["401 token expired", 4],
    ["400 Something is off.", 5],
    ["401 Invalid API key", 1],
    ["402 Insufficient Balance", 1],
    ["400 Unsupported parameter: 'temperature'", 1],
  ])("%s is given up after %i requests", async ([error, requests]) => {
    const harness = await runAgainst([step(1)], () => true, error);
    expect([harness.decision.outcome, harness.requests.length]).toEqual(["gave-up", requests]);
  });

  test("a lasting 500 is given up within minutes when a probe passes", async () => {
    const harness = await runAgainst([], () => true, "500 Internal server error", { probe: says("OK") });
    expect(harness.decision.reason).toContain("answers a small request");
    expect(harness.clock.now() - harness.requests[0].at).toBeLessThan(10 * MINUTE);
  });

  test("a lasting 500 is waited out when the probe fails too", async () => {
    const harness = started();
    const backAt = harness.clock.now() + 2 * HOUR;
    expect((await harness.run(({ at }) => (at < backAt ? fail("500 Internal server error") : DONE))).outcome).toBe(
      "finished",
    );
  });

  test.for(["529 Overloaded", "429 Too many requests"])("%s is never probed", async (error) => {
    expect((await runAgainst([], () => true, error)).sideRequests("probe")).toEqual([]);
  });

  const long = [1, 2, 3, 4, 5, 6].flatMap((number) => step(number, 40_000));

  test("a 500 that is really about size is cured by a smaller request, which is saved when it helps again", async () => {
    const harness = started({ probe: says("OK") });
    harness.session.append(...long);
    const answer = inTurn(() => step(7), DONE);
    const { outcome } = await harness.run(({ tokens }) =>
      tokens > 45_000 ? fail("500 Internal server error") : answer(),
    );
    expect([outcome, saved(harness)[0].kind]).toEqual(["finished", "summary"]);
    expect(harness.compactor.state().budget.window).toBeLessThan(60_000);
  });

  test("an error that clears just as a smaller request goes out costs no history, and teaches no window", async () => {
    const harness = started();
    harness.session.append(...long);
    await harness.run(inTurn(...Array(5).fill(fail("400 Something went wrong")), step(7), DONE));
    expect(harness.requests[5].tokens).toBeLessThan(harness.requests[0].tokens / 2);
    expect([saved(harness)[0].kind, harness.compactor.state().budget.window]).toEqual(["user", 200_000]);
  });

  test("quick tries before an outage do not count as probes that passed", async () => {
    const harness = started({ probe: says("OK") });
    const errors = [...Array(3).fill("Provider finish_reason: MALFORMED_FUNCTION_CALL"), "500 Internal server error"];
    expect((await harness.run(inTurn(...errors.map(fail), DONE))).outcome).toBe("finished");
  });

  test("a reply that is nothing but an error is that error, however often it comes", async () => {
    const harness = started({ audience: "script" });
    const reply = say('Error: API request failed (429): {"error":{"code":429,"message":"Too many requests"}}');
    expect((await harness.run(() => reply)).outcome).toBe("gave-up");
    expect(harness.requests.slice(1, 4).map(({ at }) => Math.round((at - harness.requests[0].at) / 1000))).toEqual([
      30, 90, 210,
    ]);
  });

  test("a reset is read from an error inside the stream", async () => {
    const harness = started();
    const body = JSON.stringify({ type: "error", error: { type: "usage_limit_reached", resets_in_seconds: 900 } });
    harness.keeper.observe({ type: "response", status: 200, body });
    expect((await harness.stop(fail("The usage limit has been reached"))).waitUntil).toBe(
      harness.clock.now() + 930_000,
    );
  });
});

test("a learnt window holds across a restart, belongs to the model behind a router, and lapses", async () => {
  const harness = started({ models: [{ ...model("router"), isRouter: true }] });
  const window = () => harness.compactor.state().budget.window;
  await harness.stop({ ...fail("400 This model's maximum context length is 32000 tokens."), model: model("small") });
  harness.reopen();
  expect(window()).toBe(32_000);
  harness.session.append(say("Fine.", { model: model("large") }));
  expect(window()).toBe(200_000);
  harness.session.append(say("Fine.", { model: model("small") }));
  expect(window()).toBe(32_000);
  await harness.clock.advance(3 * HOUR);
  expect(window()).toBe(200_000);
});

test("a model that thinks for long in silence loses only its first try", async () => {
  const harness = started();
  const answer = inTurn(
    () => step(1),
    () => step(2),
    DONE,
  );
  await harness.run(async (_request, signal) => {
    const sentAt = harness.clock.now();
    await harness.clock.sleepUntil(sentAt + 10 * MINUTE + 1);
    if (signal.aborted) return "hang";
    await harness.clock.sleepUntil(sentAt + 15 * MINUTE);
    harness.keeper.observe({ type: "content" });
    return answer();
  });
  expect(harness.decided().map(({ action }) => action)).toEqual(["retry", "done"]);
});

test("a run that gives up on a rejection leaves the context as it found it", async () => {
  const errors = [
    "400 Could not process image",
    "400 Too many images in request",
    "413 Payload too large",
    "400 Invalid signature in thinking block",
    "400 Invalid 'input[2].name': empty string.",
    "400 text content blocks must be non-empty",
    "400 context_length_exceeded",
    "400 Something is off.",
    "400 Unsupported parameter: 'temperature'",
    "500 Internal server error",
  ];
  const kinds = [
    (n) => step(n, 30_000),
    (n) => picture(`p${n}`, 50_000),
    (n) => thinking(`t${n}`, n),
    () => using(["", {}, "", true]),
  ];
  const property = fc.asyncProperty(
    fc.array(fc.constantFrom(...kinds), { maxLength: 12 }),
    fc.array(fc.constantFrom(...errors), { minLength: 1, maxLength: 6 }),
    async (history, given) => {
      const harness = started({ probe: says("OK") });
      harness.session.append(...history.flatMap((make, index) => make(index + 1)));
      const before = harness.context();
      const { outcome } = await harness.run(() => fail(given[harness.requests.length % given.length]));
      expect([outcome, harness.context()]).toEqual(["gave-up", before]);
      expect(harness.requests.every(({ messages }) => pairsUp(messages))).toBe(true);
    },
  );
  await fc.assert(property, { seed: 12, numRuns: 100 });
});
