import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { automaticNote } from "../../../core/session/authorship.ts";
import { restrictionsIn, shownOf } from "../../../core/session/context.ts";
import { imagesOf, restrict } from "../../../core/session/restrict.ts";
import { fail, inTurn, lastStep, MINUTE, model, say, says, started, step, textOf, user } from "../../sim/harness.ts";

const DONE = say("All done.");
const image = (data) => ({ data, mimeType: "image/png" });
const imagesIn = (messages) => messages.flatMap(imagesOf).map(({ data }) => data);
const saved = ({ session }) => shownOf(session.branch());
const rules = (harness) => harness.decided().flatMap(({ rule }) => rule ?? []);
const warning = (text) => automaticNote("stamina:warning", text);
const steps = (last) => (request) => {
  const done = lastStep(textOf(request.messages));
  return done >= last ? DONE : step(done + 1);
};

test.for([
  ["had cleared by itself", 4, 1],
  ["was about the image", Infinity, 0],
])("a final answer without the user's image is asked for again, where the error %s", async ([, failures, images]) => {
  const harness = started();
  harness.session.append({ ...user("What does this show?"), images: [image("design")] });
  const { outcome } = await harness.run(({ messages }) =>
    imagesIn(messages).length > 0 && harness.requests.length <= failures ? fail("400 No.") : DONE,
  );
  expect([outcome, imagesIn(harness.requests.at(-1).messages).length]).toEqual(["finished", images]);
  expect(rules(harness).filter((rule) => rule === "whole-again")).toHaveLength(1);
});

test("a question that was written without the user's image is not withdrawn", async () => {
  const harness = started();
  harness.session.append({ ...user("Make the schema match this."), images: [image("design")] });
  const { outcome } = await harness.run(({ messages }) =>
    imagesIn(messages).length > 0 ? fail("400 No.") : say("This drops the table. Shall I go ahead?"),
  );
  expect(outcome).toBe("asking");
  expect(rules(harness)).not.toContain("whole-again");
});

describe("an image that one model does not take", () => {
  test.for(["400 This model does not support image input.", "400 Could not process image", "400 No."])(
    "is sent again to the next model (%s)",
    async (error) => {
      const harness = started({ models: [model("blind"), model("seeing")], probe: says("OK") });
      harness.session.append({ ...user("Here is the design."), images: [image("design")] });
      const answer = (request) =>
        request.model.id === "blind" && imagesIn(request.messages).length > 0 ? fail(error) : steps(4)(request);
      expect((await harness.run(answer)).outcome).toBe("finished");
      // The last steps met no rejection.
      expect(harness.requests.slice(-3).flatMap(({ messages }) => imagesIn(messages))).toEqual([]);

      await harness.host.switchModel(model("seeing"));
      harness.reopen();
      harness.session.append(user("Compare it with the design."));
      await harness.run(answer);
      expect(imagesIn(harness.requests.at(-1).messages)).toEqual(["design"]);
    },
  );

  test("is not an image that it has taken before and then rejects once", async () => {
    const harness = started();
    harness.session.append({ ...user("Here is the design."), images: [image("design")] });
    await harness.run(inTurn(step(1), fail("400 Could not process image"), step(2), step(3), DONE));
    expect(harness.requests.map(({ messages }) => imagesIn(messages).length)).toEqual([1, 1, 0, 1, 1]);
  });

  test("limits hold for any images, and the newest one that fits is always sent", async () => {
    const sizes = fc.array(fc.array(fc.integer({ min: 1, max: 50 }), { maxLength: 4 }), { maxLength: 20 });
    const property = fc.property(sizes, fc.nat(8), fc.integer({ min: 50, max: 300 }), (held, maxImages, bytes) => {
      const context = held.map((each, id) => ({ ...user("Look."), id, images: each.map((n) => image("A".repeat(n))) }));
      const sent = restrict(context, { maxImages, maxImageBytes: bytes }).flatMap(imagesOf);
      expect(sent.length).toBeLessThanOrEqual(maxImages);
      expect(sent.map(({ data }) => data).join("").length).toBeLessThanOrEqual(bytes);
      expect(sent.at(-1)).toBe(maxImages > 0 ? context.flatMap(imagesOf).at(-1) : undefined);
    });
    await fc.assert(property, { seed: 3 });
  });
});

describe("a repair that the error did not name", () => {
  const thinker = () => {
    const [reply, result] = step(1);
    return [{ ...reply, thinking: "spoilt" }, result];
  };
  const thinks = (messages) => messages.some(({ thinking }) => thinking === "spoilt");

  test("is not saved when the error has only cleared by itself", async () => {
    const harness = started({ probe: says("OK") });
    harness.session.append(...thinker());
    const error = fail("400 Oops");
    await harness.run(inTurn(error, error, error, error, step(2), error, step(3), DONE));
    expect(thinks(harness.requests[4].messages)).toBe(false);
    expect(thinks(saved(harness))).toBe(true);
  });

  test("is saved when it has helped twice", async () => {
    const harness = started({ probe: says("OK") });
    harness.session.append(...thinker());
    await harness.run((request) => (thinks(request.messages) ? fail("400 Oops") : steps(5)(request)));
    expect(rules(harness).filter((rule) => rule === "new-thinking")).toHaveLength(2);
    expect(thinks(saved(harness))).toBe(false);
  });
});

describe("a rejection just after a message of ours", () => {
  const followsResult = (messages) =>
    messages.some(({ kind }, at) => kind === "note" && messages[at - 1].kind === "result");

  test("is first tried without it, and later ones reach the model inside the result", async () => {
    const harness = started({ settings: { budget: { maxTurns: 10 } } });
    harness.session.append(...step(1), warning("First."));
    const { outcome } = await harness.run((request) =>
      followsResult(request.messages) ? fail("400 Roles must alternate") : steps(9)(request),
    );
    expect([outcome, harness.requests.length]).toEqual(["finished", 10]);
    expect(textOf(harness.requests[1].messages)).not.toContain("First.");
    const { messages } = harness.requests.at(-1);
    expect(messages.at(-1)).toMatchObject({ kind: "result", text: expect.stringContaining("nearly spent") });
    expect(textOf(messages)).toContain("First.");
  });

  test("ends them for that model when its words are the trouble", async () => {
    const harness = started();
    harness.session.append(...step(1), warning("Odd words."));
    const flagged = fail("400 Your request was flagged by our content filter.");
    const { outcome } = await harness.run((request) =>
      textOf(request.messages).includes("Odd words.") ? flagged : steps(6)(request),
    );
    expect([outcome, rules(harness).filter((rule) => rule === "own-notes").length]).toEqual(["finished", 2]);
  });

  test("goes on to other remedies with the message back in place", async () => {
    const harness = started();
    harness.session.append(...step(1), warning("Careful."));
    await harness.run(inTurn(fail("400 Oops"), fail("400 Oops"), DONE));
    expect(harness.requests[2].messages).toEqual(harness.requests[0].messages);
  });
});

test.for([
  ["400 tools: at most 64 items", "noOwnTools"],
  ["400 The reasoning_content of each call must be passed back", "thinkingOnEveryCall"],
])("%s is answered once, by a lesson", async ([error, restriction]) => {
  const harness = started();
  harness.session.append(...step(1));
  const { outcome } = await harness.run((request) =>
    restrictionsIn(harness.session.branch())[restriction] ? steps(4)(request) : fail(error),
  );
  expect([outcome, harness.requests.length]).toEqual(["finished", 5]);
});

test("thinking that is wanted back is found by experiment when the error gives no reason", async () => {
  const harness = started({ probe: says("OK") });
  const [reply, result] = step(1);
  harness.session.append({ ...reply, thinking: "First this." }, result, ...step(2));
  const { outcome } = await harness.run((request) =>
    restrictionsIn(harness.session.branch()).thinkingOnEveryCall ? steps(6)(request) : fail("400 Oops"),
  );
  expect([outcome, rules(harness).filter((rule) => rule === "empty-thinking").length]).toEqual(["finished", 2]);
});

describe.for(["404 Not Found", "403 Forbidden", "403 status code (no body)"])("a 4xx with no reason (%s)", (error) => {
  const incident = async (minutes, options, before = [step(1)]) => {
    const harness = started(options);
    const start = harness.clock.now();
    const answer = () => before.shift() ?? (harness.clock.now() < start + minutes * MINUTE ? fail(error) : DONE);
    const decision = await harness.run(answer);
    return { ...decision, minutes: Math.round((harness.clock.now() - start) / MINUTE) };
  };

  test("is waited out when the model has answered and a probe fails too", async () => {
    expect((await incident(10)).outcome).toBe("finished");
  });

  test("for 15 minutes, and within the longest wait", async () => {
    expect(await incident(60)).toMatchObject({ outcome: "gave-up", giveUpCause: "provider", minutes: 15 });
    expect(await incident(60, { audience: "script" })).toMatchObject({ outcome: "gave-up", minutes: 10 });
  });

  test("is not waited out when a probe passes, or the model has never answered", async () => {
    expect(await incident(10, { probe: says("OK") })).toMatchObject({ outcome: "gave-up", minutes: 0 });
    expect(await incident(10, {}, [])).toMatchObject({ outcome: "gave-up", minutes: 0 });
  });
});

test("a 403 that gives a reason ends the run at once, also after good replies", async () => {
  const harness = started();
  const { reason } = await harness.run(inTurn(step(1), fail("403 This key may not use that model"), DONE));
  expect([reason, harness.requests.length]).toEqual([expect.stringContaining("credentials refused"), 2]);
});

describe("a request that is too large", () => {
  const run = async (tooLarge) => {
    const harness = started({ probe: says("OK") });
    const { outcome } = await harness.run(({ tokens, messages }) => {
      const done = lastStep(textOf(messages));
      return tokens > 32_000 ? tooLarge : done >= 12 ? DONE : step(done + 1, 20_000);
    });
    return [outcome, saved(harness)[0].kind];
  };

  test.for([
    say(""),
    say("", { stop: "length" }),
    say("", { usage: { input: 0, output: 1, cacheRead: 0, cacheWrite: 0, cost: 0 } }),
  ])("is made smaller when it gets blank replies (%#)", async (blank) => {
    expect(await run(blank)).toEqual(["finished", "summary"]);
  });

  test("is made smaller when its stream ends with nothing", async () => {
    expect(await run(fail("Stream ended without finish_reason"))).toEqual(["finished", "summary"]);
  });

  test("is not what blank replies are put down to for ever, and nothing is lost", async () => {
    const harness = started();
    harness.session.append(...step(1, 40_000), ...step(2, 40_000));
    expect((await harness.run(() => say(""))).outcome).toBe("gave-up");
    expect([harness.requests.length, saved(harness)[0].kind]).toEqual([6, "user"]);
  });
});
