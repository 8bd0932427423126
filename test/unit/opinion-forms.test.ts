// An opinion follows the agent's last request where it may, and otherwise goes as text.
import { describe, expect, test } from "vitest";
import { createHarness, filler, model, OUTAGE, say, says, step, user } from "../sim/harness.ts";

const STALL = "I'll now run the tests.";
const seen = (more) => () => ({ given: "", sent: "", isFinal: true, ...more });

/** The verdicts that are asked for when a run stalls after a step of `chars` characters. */
async function verdicts({ chars = 100, cacheRead = 0, before = [], reply = STALL, ...options } = {}) {
  const harness = createHarness({ holdsLastRequest: () => true, lastBody: seen(), ...options });
  harness.session.append(user("Take one step at a time."), say("Understood."), user("Port the parser."));
  harness.session.append(...step(1, chars), ...before);
  const usage = { input: 0, output: 0, cacheRead, cacheWrite: 0, cost: 0 };
  await harness.clock.runUntil(harness.stop(say(reply, { usage })));
  return harness.sideRequests("verdict");
}
const formsOf = (requests) => requests.map(({ followsLastRequest }) => (followsLastRequest ? "follows" : "text"));

describe("an opinion", () => {
  test("follows the last request with the reply and the question, and quotes nothing", async () => {
    const [{ followsLastRequest, reply, prompt }] = await verdicts();
    expect([followsLastRequest, reply]).toEqual([true, STALL]);
    expect(prompt).not.toContain("Port the parser");
  });

  test.for([
    ["follows", "a long context is cached", { chars: 160_000, cacheRead: 39_000 }],
    ["text", "a long context is not cached", { chars: 160_000 }],
    ["text", "the host holds no last request", { holdsLastRequest: undefined }],
    ["text", "the body may have changed unseen", { lastBody: seen({ isFinal: false }) }],
    ["text", "the last request leaves no room", { chars: 62_000, models: [model("model", 16_000)] }],
  ])("takes the form '%s' when %s", async ([form, , options]) => {
    expect(formsOf(await verdicts(options))).toEqual([form]);
  });

  test("goes as text once the first form is refused, but not after an outage", async () => {
    const refusing = (request) =>
      request.followsLastRequest ? { ok: false, error: "the model called a tool" } : says("LEAVE")();
    expect(formsOf(await verdicts({ verdict: refusing }))).toEqual(["follows", "text"]);
    expect(formsOf(await verdicts({ verdict: OUTAGE }))).toEqual(["follows", "follows"]);
  });

  test.for([
    ["503 Service unavailable", 2],
    ["429 The usage limit has been reached. Try again in 3600 seconds.", 1],
  ])("that meets '%s' is asked %i times in all", async ([error, times]) => {
    expect(await verdicts({ verdict: () => ({ ok: false, error }) })).toHaveLength(times);
  });
});

describe("an opinion as text", () => {
  const asText = async (options) => (await verdicts({ holdsLastRequest: undefined, ...options }))[0].prompt;

  test("holds the project's instructions, all the user's messages, what extensions said, and the reply", async () => {
    const before = [{ kind: "note", type: "plan-mode", text: "Plan mode is on." }];
    expect(await asText({ instructions: () => "Stop after each file.", before })).toMatch(
      /Stop after each file.*one step at a time.*Port the parser.*Plan mode is on.*run the tests/s,
    );
  });

  test("holds a summary that the host wrote", async () => {
    const before = [{ kind: "summary", text: "The user wants a plan only.", firstKeptId: null }, ...step(2)];
    expect(await asText({ before })).toContain("The user wants a plan only.");
  });

  test("stays short however long its parts are", async () => {
    const prompt = await asText({ instructions: () => filler(400_000), reply: `${filler(200_000)}.\n\n${STALL}` });
    expect([prompt.length < 40_000, prompt.includes(STALL)]).toEqual([true, true]);
  });

  test("loses a withheld word in what it quotes, and keeps it in our own wording", async () => {
    const lastBody = seen({ given: "hunter2 STALLED" });
    const prompt = await asText({ lastBody, reply: `I have hunter2. ${STALL}` });
    expect(prompt).toMatch(/I have \[removed\].*STALLED/s);
  });
});
