// A model that works step by step, behind a provider and in front of a user who both get in its way.
import { spawn } from "../unit/recovery/builders.ts";
import { fail, filler, lastStep, say, step, textOf, using } from "./harness.ts";
import { FINAL, QUESTION, SECRET } from "./words.ts";

/** Returns what answers each of the agent's requests. */
export function providerOf(world) {
  const { chance, upTo, pick, harness } = world;
  let agentCount = 0;
  /** A fault that repeats for this many more requests. */
  let rut = { left: 0, answer: undefined };
  const stuckOn = (answer) => () => {
    rut = { left: upTo(chance(0.15) ? 60 : 12), answer };
    return answer();
  };
  const withResult = (more, [reply, result]) => [reply, { ...result, ...more }];
  const login = { command: `login ${filler(upTo(200))} ${SECRET}` };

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
    stuckOn(() => using(["bash", login, `denied: ${SECRET}`, true])),
    stuckOn(() => using(["watchdog_answer", { note: upTo(99) }, "done is required", true])),
    stuckOn(() => say(QUESTION)),
    stuckOn(() => fail("500 Internal server error")),
    (done) => withResult({ images: [{ data: pick(["good", "broken"]), mimeType: "image/png" }] }, step(done + 1)),
    () => using(["", {}, "no such tool", true]),
    () => using(["write", { path: `${SECRET}.txt` }], ["bash", { command: "env" }, `${SECRET} `.repeat(upTo(9000))]),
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
      const id = `agent-${++agentCount}`;
      world.agents.push(id);
      return spawn(id, { description: `use ${SECRET}` });
    },
    () => {
      world.userAborted = true;
      harness.abort();
      return "hang";
    },
    async (done) => {
      await world.switchModel();
      return step(done + 1);
    },
  ];

  return async ({ messages, tokens, model }) => {
    const window = Math.min(world.realWindow ?? Infinity, model.window);
    if (tokens > window && !world.readsAtMost)
      return fail(`400 This model's maximum context length is ${window} tokens.`);
    if (messages.some(({ images }) => images?.some(({ data }) => data === "broken")))
      return fail("400 Could not process image");
    if (messages.some(({ calls }) => calls?.some(({ tool }) => !tool)))
      return fail("400 Invalid 'input[6].name': empty string.");
    if (rut.left-- > 0) return rut.answer();

    const done = lastStep(textOf(messages));
    if (chance(world.faultRate)) return pick(faults)(done);
    return done >= world.goal ? say(FINAL) : step(done + 1, upTo(24_000));
  };
}
