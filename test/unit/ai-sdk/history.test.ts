import { describe, expect, test } from "vitest";
import { memorySession } from "../../../composition/library.ts";
import { agentOn, anyTool, call, DONE, finish, MODES, never, sent, STALL } from "./script.ts";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const wordsIn = (request) =>
  request.prompt.flatMap(({ content }) => content.flatMap((part) => part.text ?? part.output?.value ?? []));

/** The session as a kill at this moment would leave it. */
const asKilled = ({ session }) => memorySession({ entries: JSON.parse(JSON.stringify(session.entries())) });

describe("a history that a chat server passes", () => {
  test("adds only what is new, though the server kept only the final text", async () => {
    const { agent, model } = agentOn([call("a"), "One.", "Two."]);
    await agent.generate({ messages: [user("First")] });
    await agent.generate({ messages: [user("First"), assistant("One."), user("Second")] });
    expect(wordsIn(model.requests.at(-1))).toEqual(["First", "did a", "One.", "Second"]);
  });

  test.for([
    ["a message is edited", [user("First"), assistant("One."), user("Other")]],
    ["a reply is edited", [user("First"), assistant("On"), user("Second"), assistant("Two."), user("Third")]],
    ["a reply is asked for again", [user("First"), assistant("One."), user("Second")]],
    ["the oldest messages are dropped", [user("Second"), assistant("Two."), user("Third")]],
  ])("is what the model sees when %s, and the session loses nothing", async ([, messages]) => {
    const { agent, model } = agentOn(["One.", "Two.", "Three."]);
    await agent.generate({ prompt: "First" });
    await agent.generate({ prompt: "Second" });
    const before = [...agent.session.entries()];
    await agent.generate({ messages });
    expect(wordsIn(model.requests.at(-1))).toEqual(messages.map(({ content }) => content));
    expect(agent.session.entries().slice(0, before.length)).toEqual(before);
  });

  test("keeps a system message where that is allowed, and is refused whole where it is not", async () => {
    const messages = [{ role: "system", content: "Be brief." }, user("First")];
    const allowed = agentOn([DONE], { allowSystemInMessages: true });
    await allowed.agent.generate({ messages });
    expect(allowed.model.requests[0].prompt.map(({ role }) => role)).toEqual(["system", "user"]);

    const { agent } = agentOn([DONE]);
    await expect(agent.generate({ messages })).rejects.toThrow(/System messages/);
    expect(agent.session.entries().filter(({ kind }) => kind === "user")).toEqual([]);
  });
});

describe.for(MODES)("approval under %s", (mode) => {
  async function asked(script = [DONE]) {
    const made = agentOn([[call("a"), call("b", { n: "b" }, "risky")], ...script], {
      tools: { work: anyTool(() => "did a"), risky: anyTool(({ n }) => (made.ran.push(n), "did b")) },
      toolApproval: { risky: "user-approval" },
    });
    const { messages } = await finish(made.agent, mode, { messages: [user("Go.")] });
    const { approvalId } = messages[0].content.find(({ type }) => type === "tool-approval-request");
    const answer = (approved) => ({
      role: "tool",
      content: [{ type: "tool-approval-response", approvalId, approved }],
    });
    expect([made.outcome(), made.ran]).toEqual(["asking", []]);
    return { ...made, history: [user("Go."), ...messages], answer };
  }

  test("an approved call runs once, even if the approval is sent twice", async () => {
    const { agent, model, ran, outcome, history, answer } = await asked([DONE, DONE]);
    await finish(agent, mode, { messages: [...history, answer(true)] });
    expect(wordsIn(model.requests[1])).toEqual(["Go.", "did a", "did b"]);
    await finish(agent, mode, { messages: [...history, answer(true)] });
    expect([ran, outcome()]).toEqual([["b"], "finished"]);
  });

  test("the answer alone is enough, and is refused once it has been used", async () => {
    const { agent, ran, answer } = await asked();
    await finish(agent, mode, { messages: [answer(true)] });
    await expect(finish(agent, mode, { messages: [answer(true)] })).rejects.toThrow(/not waiting/);
    expect(ran).toEqual(["b"]);
  });

  test("a new session takes the whole round from the history", async () => {
    const { history, answer } = await asked();
    const { agent, model } = agentOn([DONE], {
      tools: { risky: anyTool(() => "did b") },
      toolApproval: { risky: "user-approval" },
    });
    await finish(agent, mode, { messages: [...history, answer(true)] });
    expect(wordsIn(model.requests[0])).toEqual(["Go.", "did a", "did b"]);
  });

  test("a call that is denied, or passed over, does not run, and the model is told", async () => {
    const denied = await asked();
    await finish(denied.agent, mode, { messages: [...denied.history, denied.answer(false)] });
    expect(sent(denied.model.requests[1])).toContain("execution-denied");

    const ignored = await asked();
    await finish(ignored.agent, mode, { prompt: "Never mind." });
    expect(sent(ignored.model.requests[1])).toMatch(/did not run.*Never mind/);
    expect([...denied.ran, ...ignored.ran]).toEqual([]);
  });

  test("the result of a tool that the client runs goes on from the session", async () => {
    const { agent, model, outcome } = agentOn([call("a"), DONE], { tools: { work: anyTool(undefined) } });
    const { messages } = await finish(agent, mode, { prompt: "Go." });
    expect(outcome()).toBe("asking");
    const result = { type: "tool-result", toolCallId: "a", toolName: "work", output: { type: "text", value: "blue" } };
    await finish(agent, mode, { messages: [user("Go."), ...messages, { role: "tool", content: [result] }] });
    expect([wordsIn(model.requests[1]), outcome()]).toEqual([["Go.", "blue"], "finished"]);
  });
});

describe("resume", () => {
  test.for(MODES)(
    "after a kill inside a tool under %s, the model is told of the call, with its signature",
    async (mode) => {
      const { promise: killed, resolve } = Promise.withResolvers();
      const thought = { type: "reasoning", text: "Hmm.", providerMetadata: { mock: { signature: "abc" } } };
      const first = agentOn([[thought, call("a", { n: "deploy" })]], {
        tools: { work: anyTool(() => (resolve(asKilled(first.agent)), never())) },
      });
      const stop = new AbortController();
      const running = finish(first.agent, mode, { prompt: "Go.", abortSignal: stop.signal });
      const { agent, model, ran, outcome } = agentOn([DONE], {}, { session: await killed });
      stop.abort();
      await expect(running).rejects.toThrow();

      expect(outcome()).toBe("crashed");
      expect((await agent.resume()).text).toBe(DONE);
      expect(sent(model.requests[0])).toMatch(/"signature":"abc".*No result was recorded.*interrupted.*deploy/);
      expect([ran, agent.report()]).toMatchObject([[], { outcome: "finished", restarts: 1 }]);
    },
  );

  test.for(MODES)("after a kill under %s, a call that had returned keeps its result", async (mode) => {
    const { promise: killed, resolve } = Promise.withResolvers();
    const first = agentOn([[call("a", { n: "deploy" }), call("b", { n: "build" })]], {
      tools: { work: anyTool(({ n }) => (n === "build" ? "It is built." : never())) },
      onToolExecutionEnd: () => resolve(asKilled(first.agent)),
    });
    const stop = new AbortController();
    const running = finish(first.agent, mode, { prompt: "Go.", abortSignal: stop.signal });
    const { agent, model } = agentOn([DONE], {}, { session: await killed });
    stop.abort();
    await expect(running).rejects.toThrow();

    await agent.resume();
    const [, unknown, known, note] = wordsIn(model.requests[0]);
    expect([unknown, known]).toEqual([expect.stringContaining("No result was recorded"), "It is built."]);
    expect(note.match(/deploy|build/g)).toEqual(["deploy"]);
  });

  test.for([DONE, "Which database should I use?"])(
    "makes no request after %j, and gives those words again",
    async (words) => {
      const { agent, model } = agentOn([words]);
      await agent.generate({ prompt: "Go." });
      const report = agent.report();
      expect((await agent.resume()).text).toBe(words);
      expect([model.requests.length, agent.report()]).toEqual([1, report]);
    },
  );

  test("gives a run that was over budget a new budget", async () => {
    const { agent, outcome } = agentOn([call("a"), STALL, DONE], {}, { settings: { budget: { maxTurns: 2 } } });
    await agent.generate({ prompt: "Go." });
    expect(outcome()).toBe("over-budget");
    expect([(await agent.resume()).text, outcome()]).toEqual([DONE, "finished"]);
  });

  test("says so when there is nothing to resume", async () => {
    await expect(agentOn([]).agent.resume()).rejects.toThrow(/nothing to resume/);
  });
});

test.for(MODES)("under %s, a call that cannot be recorded does not run", async (mode) => {
  const session = memorySession({
    save(entries) {
      if (entries.some(({ kind }) => kind === "reply")) throw new Error("ENOSPC");
    },
  });
  const { agent, ran } = agentOn([call("a"), DONE], {}, { session });
  await finish(agent, mode).catch(() => {});
  expect([ran, agent.report()]).toMatchObject([[], { outcome: "gave-up", reason: expect.stringContaining("ENOSPC") }]);
});

describe("what a history has that the session lacks", () => {
  const replaced = (messages, from, to) => JSON.parse(JSON.stringify(messages).replaceAll(from, to));

  test("a reply that follows an unfinished run is added once, before the new message", async () => {
    const { agent, model } = agentOn([call("a"), DONE, DONE], { stopWhen: ({ steps }) => steps.length === 1 });
    const { responseMessages } = await agent.generate({ messages: [user("Go.")] });
    const messages = [user("Go."), ...responseMessages, assistant("1. Oslo 2. Bergen"), user("The second.")];
    await agent.generate({ messages });
    await agent.generate({ messages: [...messages, assistant(DONE), user("Thanks.")] });
    expect(wordsIn(model.requests[2])).toEqual(["Go.", "did a", "1. Oslo 2. Bergen", "The second.", DONE, "Thanks."]);
    expect(agent.session.branch()).toEqual(agent.session.entries());
  });

  test("a call's input that was masked is not sent again", async () => {
    const { agent, model } = agentOn([call("a", { n: "a", card: "4242" }), DONE, DONE]);
    const { responseMessages } = await agent.generate({ messages: [user("Go.")] });
    await agent.generate({ messages: [user("Go."), ...replaced(responseMessages, "4242", "****"), user("Thanks.")] });
    expect(sent(model.requests[2])).not.toContain("4242");
  });

  test("a cache marker that moves on leaves none behind", async () => {
    const marked = (text) => ({ ...user(text), providerOptions: { mock: { cache: true } } });
    const { agent, model } = agentOn(["One.", "Two."]);
    await agent.generate({ messages: [marked("First")] });
    await agent.generate({ messages: [user("First"), assistant("One."), marked("Second")] });
    expect(model.requests[1].prompt.map(({ providerOptions }) => !!providerOptions)).toEqual([false, false, true]);
  });

  test("an approved call with an earlier call's id gets its own result, and runs once across branches", async () => {
    const ran = [];
    const { agent, model } = agentOn([call("0"), call("0", {}, "risky"), DONE, DONE, DONE], {
      tools: { work: anyTool(() => "looked"), risky: anyTool(() => (ran.push("paid"), "paid")) },
      toolApproval: { risky: "user-approval" },
    });
    const { responseMessages } = await agent.generate({ messages: [user("Go.")] });
    const { approvalId } = responseMessages.at(-1).content.at(-1);
    const approval = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] };
    const messages = [user("Go."), ...responseMessages, approval];
    await agent.generate({ messages });
    expect(wordsIn(model.requests[2])).toEqual(["Go.", "looked", "paid"]);
    await agent.generate({ messages: [user("Go.")] });
    await agent.generate({ messages });
    expect(ran).toEqual(["paid"]);
  });
});
