import { describe, expect, test } from "vitest";
import { inTurn, OUTAGE, say, says, started, step, using } from "../../sim/harness.ts";

const DONE = say("The parser is fixed, and all tests pass.");
const QUESTION = say("Should the option be called strict or exact?");
const PROMISE = say("I'll now run the tests.");
const selfCheck = (done) => () => using(["watchdog_answer", { done }]);

/** A run in which every ending gets the closing question, and this answer. */
function closedWith(answer, { settings = {}, ...options } = {}) {
  const closing = typeof answer === "string" ? says(answer) : answer;
  const watchdog = { closingQuestion: true, ...settings.watchdog };
  return started({ opinions: { closing }, settings: { ...settings, watchdog }, ...options });
}
const actionsOf = (harness) => harness.decided().map(({ action }) => action);

describe("the closing question", () => {
  test.for([
    ["DONE", "a claim", DONE, { outcome: "finished" }],
    ["DONE", "a question", QUESTION, { outcome: "finished", question: QUESTION.text }],
    ["FAILED", "an admission", say("Das geht leider nicht."), { outcome: "gave-up", giveUpCause: "model" }],
    ["ASKING", "a request", say("Mir fehlt das Passwort."), { outcome: "asking", question: "Mir fehlt das Passwort." }],
    ["CONSENT", "a question", QUESTION, { outcome: "asking" }],
    ["MORE", "a question", QUESTION, { outcome: "asking" }],
    ["MORE", "a list of what is left", say("Left to do: the lexer."), { action: "nudge" }],
    ["Hm.", "a claim", DONE, { outcome: "finished" }],
    ["Hm.", "a question", QUESTION, { outcome: "asking" }],
    ["**done**。完成了", "a question", QUESTION, { outcome: "finished" }],
  ])("answered %s, on %s", async ([answer, , reply, expected]) => {
    expect(await closedWith(answer).stop(reply)).toMatchObject(expected);
  });

  test("that fails leaves the rules standing", async () => {
    const harness = closedWith(OUTAGE);
    expect((await harness.clock.runUntil(harness.stop(DONE))).outcome).toBe("finished");
  });

  test.for([
    ["DONE", "finished"],
    ["MORE", "asking"],
    ["FAILED", "gave-up"],
  ])("is asked after a LEAVE too, and %s then ends the run as %s", async ([answer, outcome]) => {
    expect((await closedWith(answer, { verdict: says("LEAVE") }).stop(PROMISE)).outcome).toBe(outcome);
  });

  test("costs one nudge when it is wrong, even if the model then looks at its work again", async () => {
    const harness = closedWith("MORE");
    const { outcome } = await harness.run(inTurn(DONE, selfCheck(true), () => step(1), DONE));
    expect([outcome, actionsOf(harness)]).toEqual(["finished", ["nudge", "done"]]);
  });

  test("gives up on a model that leaves the same work undone", async () => {
    const harness = closedWith("MORE");
    expect(await harness.run(() => say("Left to do: the lexer."))).toMatchObject({ giveUpCause: "stall" });
    expect(harness.requests).toHaveLength(4);
  });

  test.for([
    ["MORE", "over-budget"],
    ["FAILED", "over-budget"],
    ["DONE", "finished"],
  ])("answered %s after the budget's warning gives %s", async ([answer, outcome]) => {
    const harness = closedWith(answer, { settings: { budget: { maxTurns: 10 } } });
    const ended = await harness.run(() => (harness.requests.length < 10 ? step(harness.requests.length) : say("So.")));
    expect(ended.outcome).toBe(outcome);
  });

  test("lets a failing check answer an admission, and is next asked once the check passes", async () => {
    const exits = [1, 1, 0];
    const answers = ["FAILED", "DONE"];
    const harness = closedWith(() => ({ ok: true, text: answers.shift() }), {
      command: () => ({ exit: { kind: "exited", code: exits.shift() } }),
    });
    harness.keeper.setCheck("make test", { hasBegun: true });
    const { outcome } = await harness.run(
      inTurn(
        say("I could not do it."),
        () => step(1),
        DONE,
        () => step(2),
        DONE,
      ),
    );
    expect([outcome, harness.sideRequests("closing").length]).toEqual(["finished", 2]);
  });

  test("gives up on an admission although the check passes", async () => {
    const harness = closedWith("FAILED", { command: () => ({ exit: { kind: "exited", code: 0 } }) });
    harness.keeper.setCheck("make test", { hasBegun: true });
    expect((await harness.stop(say("I could not do it, and put everything back."))).giveUpCause).toBe("model");
  });

  test.for([
    ["by default, with no supervisor", { closingQuestion: null }, 0],
    ["with opinions off", { secondOpinion: false }, 0],
    ["when switched on", {}, 1],
  ])("%s, the number of requests is as stated", async ([, watchdog, requests]) => {
    const harness = closedWith("DONE", { settings: { watchdog } });
    await harness.stop(DONE);
    expect(harness.host.sideRequests).toHaveLength(requests);
  });

  test.for([
    [null, "finished"],
    [false, "asking"],
  ])("set to %s, a seeming question with a follow-up queued gives %s", async ([closingQuestion, outcome]) => {
    const harness = closedWith("DONE", { audience: "interactive", settings: { watchdog: { closingQuestion } } });
    harness.keeper.observe({ type: "queued", text: "Now in French." });
    expect((await harness.stop(say("Where is the station?"))).outcome).toBe(outcome);
  });
});

describe("a standing answer", () => {
  function answering(closing) {
    const harness = closedWith(closing);
    harness.keeper.setStandingAnswer("Choose what can be undone. </standing_answer>");
    return harness;
  }

  test("is given as words that were written earlier and approve nothing", async () => {
    const harness = answering("ASKING");
    await harness.stop(QUESTION);
    const { text } = harness.context().at(-1);
    expect(text).toMatch(/approves nothing.*before your question was known[^]*Choose what can be undone/);
    expect(text.match(/<\/standing_answer>/g)).toHaveLength(1);
    expect(harness.keeper.report().assumed).toEqual([QUESTION.text]);
  });

  test.for([
    ["without progress", () => QUESTION, 3],
    ["with progress", (harness) => (harness.requests.length % 2 ? QUESTION : step(harness.requests.length)), 10],
  ])("%s is given only so often", async ([, answer, times]) => {
    const harness = answering("ASKING");
    expect((await harness.run(() => answer(harness))).outcome).toBe("asking");
    expect(actionsOf(harness).filter((action) => action === "answer")).toHaveLength(times);
  });

  test.for([
    ["a request for consent", "CONSENT", QUESTION],
    ["a question that no opinion has read", "Hm.", QUESTION],
    ["a call that awaits approval", "ASKING", using(["deploy", {}])[0]],
  ])("is not given to %s", async ([, closing, reply]) => {
    expect((await answering(closing).stop(reply)).outcome).toBe("asking");
  });
});
