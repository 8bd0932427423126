// The lab itself, on Pi alone: other tests can be trusted only if it finishes good runs and notices bad ones.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { at, bash, openLab, runLab, STALL, startProvider, withLab } from "../lab/index.ts";

describe.concurrent("Pi alone in the lab", () => {
  test.for([
    ["openai-completions", "json"],
    ["anthropic-messages", "rpc"],
    ["openai-responses", "print"],
  ] as const)("finishes through an outage and an overflow over %s in %s mode", async ([api, mode], t) => {
    const agent = at(1, { status: 529, error: "Overloaded" });
    const lab = await runLab(t, {
      stamina: false,
      api,
      mode,
      thinking: true,
      steps: 7,
      bytes: 24_000,
      realWindow: 36_000,
      agent,
    });

    await lab.expectFinished();
    expect(lab.requests().flatMap(({ reply }) => reply.status ?? [])).toEqual([529, 400]);
    expect(lab.entries("compaction")).toHaveLength(1);
    expect(JSON.stringify(lab.requests("agent").at(-1).body)).toContain("Step 6 is behind me.");
  });

  test("a stalled run is not taken for a finished one", async (t) => {
    const lab = await runLab(t, { stamina: false, mode: "run", agent: at(2, STALL) });

    await expect(lab.expectFinished()).rejects.toThrow("stopped after 2 of 4 steps");
  });

  test("dialogs are answered, and a run that an extension starts on settling is waited for", async (t) => {
    const lab = await openLab(t, {
      stamina: false,
      mode: "rpc",
      agent: at(2, STALL),
      onDialog: () => ({ confirmed: true }),
    });
    const extension = lab.write(
      "again.js",
      `export default (pi) => {
        let again = false;
        pi.registerCommand("arm", { handler: async (_, ctx) => void (again = await ctx.ui.confirm("Again?", "")) });
        pi.on("agent_settled", () => {
          if (again) pi.sendMessage({ customType: "again", content: "Go on." }, { triggerTurn: true });
          again = false;
        });
      };`,
    );

    await lab.start({ extensions: [extension], prompt: "/arm" });
    await lab.prompt("TASK[4]");

    await lab.expectFinished();
    expect(lab.entries("again")).toHaveLength(1);
  });

  test.skipIf(!fs.existsSync("/proc"))("closing leaves no folder, nor the tool of a killed Pi", async () => {
    const scenario = { stamina: false, agent: at(0, { calls: [bash("kill -9 $PPID; exec sleep 600")] }) };

    const lab = await withLab(scenario, async (lab) => {
      await lab.run();
      expect(lab.exit).toBe("SIGKILL");
      expect(lab.processes()).toHaveLength(1);
      return lab;
    });

    await lab.until(() => lab.processes().length === 0);
    expect(fs.existsSync(lab.dir)).toBe(false);
  });
});

describe("the provider rejects", () => {
  const user = { role: "user", content: "Hello" };
  const assistant = (...content) => ({ role: "assistant", content });
  const call = { type: "function_call", id: "fc_2", call_id: "call_3", name: "bash", arguments: "{}" };
  const output = { type: "function_call_output", call_id: "call_3", output: "" };

  test.for([
    ["a result without its call", "openai-completions", [user, { role: "tool", tool_call_id: "1" }], "pair up"],
    [
      "a call without its result",
      "anthropic-messages",
      [user, assistant({ type: "tool_use", id: "1" }), user],
      "pair up",
    ],
    [
      "an assistant speaking first",
      "anthropic-messages",
      [assistant({ type: "text", text: "Hi" }), user],
      "first message",
    ],
    ["empty text", "anthropic-messages", [user, assistant({ type: "text", text: " " }), user], "non-empty"],
    [
      "edited thinking",
      "anthropic-messages",
      [user, assistant({ type: "thinking", thinking: "x", signature: "y" })],
      "signature",
    ],
    ["a result without its call", "openai-responses", [user, output], "pair up"],
    ["a call without its reasoning", "openai-responses", [user, call, output], "required 'reasoning' item"],
    [
      "reasoning without its call",
      "openai-responses",
      [user, { type: "reasoning", id: "rs_1" }, user],
      "following item",
    ],
  ] as const)("%s over %s", async ([, api, history, complaint], t) => {
    const provider = await startProvider({ api, respond: () => ({ thinking: "First, look.", calls: [bash("ls")] }) });
    t.onTestFinished(provider.close);
    const post = (messages) =>
      fetch(provider.baseUrl, { method: "POST", body: JSON.stringify({ messages, input: messages, max_tokens: 99 }) });

    expect((await post([user])).status).toBe(200);
    const rejection = await post(history);

    expect(rejection.status).toBe(400);
    expect((await rejection.json()).error.message).toContain(complaint);
  });
});
