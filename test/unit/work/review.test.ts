import { expect, test } from "vitest";
import { reviewerOptions } from "../../../adapters/pi/work/reviewer.ts";
import { say, user } from "../../sim/harness.ts";
import { CLAIM, edit, FIX, overseen } from "./overseen.ts";

const OBJECTION = "**OBJECT**: an empty queue still throws.";
const costing = (cost) => ({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0, cost });

/** Each answer is a reviewer's text, or a function that plays the reviewer. The last is repeated. */
async function reviewed(answers, options) {
  const reviews = [];
  const run = await overseen({
    ...options,
    async reviewer(request) {
      reviews.push({ ...request, diff: run.record.contents.get(/\/\S+\.diff/.exec(request.prompt)[0]) });
      const answer = answers[reviews.length - 1] ?? answers.at(-1);
      return typeof answer === "string" ? { answers: [answer] } : answer(request, run);
    },
  });
  return { ...run, reviews };
}

test("a review has the user's words and the diff as a file, and none of the agent's words", async () => {
  const { harness, play, reviews } = await reviewed(["ACCEPT"]);
  expect((await play(FIX)).outcome).toBe("finished");
  expect(reviews).toMatchObject([
    { prompt: expect.stringContaining("Mend the queue."), diff: expect.stringContaining("+mended") },
  ]);
  expect(reviews[0].prompt).not.toMatch(/mended|All done/);
  expect(harness.keeper.report().review).toEqual({ rounds: 1, accepted: true });
});

test("an objection goes back as data, and the next review sees the new diff and the agent's answer", async () => {
  const { harness, play, reviews } = await reviewed([OBJECTION, "ACCEPT"]);
  const { outcome } = await play(FIX, CLAIM, { "queue.js": "guarded\n" }, say("Done. It no longer throws."));
  expect(harness.requests[2].messages.at(-1).text).toContain("<objection>\nan empty queue still throws.\n</objection>");
  expect(reviews[1].prompt).toMatch(/still throws[^]*It no longer throws/);
  expect([outcome, reviews[1].diff]).toEqual(["finished", expect.stringContaining("+guarded")]);
  expect(harness.keeper.report().review).toEqual({ rounds: 2, accepted: true });
});

test("an objection that stands after two rounds is put to the user, whose answer the next review sees", async () => {
  const { harness, play, reviews } = await reviewed([OBJECTION, OBJECTION, OBJECTION, "ACCEPT"]);
  expect(await play(FIX)).toMatchObject({ outcome: "asking", reason: "the reviewer still objects" });
  expect(harness.keeper.report().review).toEqual({
    rounds: 3,
    accepted: false,
    objection: "an empty queue still throws.",
  });
  harness.session.append(user("It is meant to throw."));
  expect([(await play()).outcome, reviews[3].prompt]).toEqual(["finished", expect.stringContaining("meant to throw")]);
});

test.for([
  ["I have read the diff.\n\n**ACCEPT**", "finished"],
  ["I have read the diff.\nVerdict: OBJECT. An empty queue throws.", "asking"],
  ["I have read the diff.\n\n**ACCEPT** - it does what was asked.", "finished"],
  ["Object keys keep their order.\nFinal verdict: ACCEPT", "finished"],
  ["Both formats are handled. ACCEPT", "finished"],
  ["An empty queue throws, so I cannot ACCEPT.", "gave-up"],
  ["Accept-Language is still ignored.\nOBJECT: de-DE throws.", "asking"],
  ["I have read the diff.\nACCEPT would be wrong here.", "gave-up"],
])("a verdict after a summary is read where it is plain: %j", async ([answer, outcome]) => {
  expect((await (await reviewed([answer])).play(FIX)).outcome).toBe(outcome);
});

const acceptsAfter = (act) => (_request, run) => (act(run.tree), { answers: ["ACCEPT"] });

test("a log that grows during the review changes nothing", async () => {
  const { play } = await reviewed([acceptsAfter((tree) => edit(tree, { "server.log": "GET /\n" }))]);
  expect((await play(FIX)).outcome).toBe("finished");
});

test.for([
  ["cannot be read", "I would not object, but", "gave-up", /neither ACCEPT nor OBJECT/],
  ["does not end", () => ({ answers: [], failure: "its key is wrong" }), "gave-up", /its key is wrong/],
  ["runs out of budget", () => ({ answers: [], isOverBudget: true }), "over-budget", /before the review ended/],
  ["changes a file", acceptsAfter((tree) => edit(tree, { "queue.js": "tidied\n" })), "asking", /work tree changed/],
  ["commits", acceptsAfter((tree) => tree.commit()), "asking", /HEAD changed/],
])("a review that %s accepts nothing", async ([, answer, outcome, reason]) => {
  const { play } = await reviewed([answer]);
  expect(await play(FIX)).toMatchObject({ outcome, reason: expect.stringMatching(reason) });
});

test.for([
  ["of a diff that is too large", {}, [{ "queue.js": "x".repeat(400_000) }], "asking"],
  ["while the check fails", { check: "npm test" }, [], "gave-up"],
  ["of a question", {}, [say("Which queue do you mean?")], "asking"],
  ["before the run's last prompt", { isLastPrompt: false }, [FIX], "finished"],
])("there is no review %s", async ([, options, turns, outcome]) => {
  const { play, reviews } = await reviewed(["ACCEPT"], options);
  expect([(await play(...(turns as object[]))).outcome, reviews]).toEqual([outcome, []]);
});

test("a lock file is only named, so its size keeps nothing from being reviewed", async () => {
  const { play, reviews } = await reviewed(["ACCEPT"]);
  expect((await play({ ...FIX, "web/package-lock.json": "x".repeat(500_000) })).outcome).toBe("finished");
  expect(reviews[0].diff).toMatch(/as it is a lock file: web\/package-lock\.json\n[^]*\+mended/);
});

test("a review gets what is left of the budget, and its cost counts", async () => {
  const objectsDearly = ({ onSpent }) => (onSpent(costing(4)), { answers: [OBJECTION] });
  const { harness, play, reviews } = await reviewed([objectsDearly], { settings: { budget: { maxCost: 5 } } });
  expect((await play({ ...CLAIM, usage: costing(2) })).outcome).toBe("over-budget");
  expect([reviews[0].budget.maxCost, harness.keeper.report().cost, harness.requests.length]).toEqual([3, 6, 1]);
});

test("the reviewer keeps the run's extensions, and never its tools or another provider's key", () => {
  const options = ["-e", "redact.ts", "--tools", "bash", "--model", "a/cheap", "--api-key", "KEY", "--mode", "json"];
  const startedWith = (model) => reviewerOptions({ options, model }, { provider: "a", id: "cheap" }).join(" ");
  expect([undefined, "b/strong"].map(startedWith)).toEqual([
    "-e redact.ts --api-key KEY --model a/cheap",
    "-e redact.ts --model b/strong",
  ]);
});
