// What only real Pi can show of the policies: where a warning lands, what a repair saves, and the exit codes.
import { describe, expect, test } from "vitest";
import { call, extension, NO_RETRIES } from "../fixtures/extensions/index.ts";
import { at, bash, openLab, runLab, STALL } from "../lab/index.ts";

describe.concurrent("on real Pi", () => {
  test("a loop gets one warning at the end of an unchanged request, and then pi -p exits 1", async (t) => {
    const lab = await runLab(t, { agent: () => ({ calls: [bash("echo same")] }) });
    await lab.expectClean();
    const [before, after] = lab
      .requests()
      .slice(3, 5)
      .map(({ messages }) => messages);
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after.at(-1)!.text).toMatch(/repeated bash.*echo same/);
    expect([lab.requests("agent").length, lab.requests("loop").length, lab.exit]).toEqual([21, 1, 1]);
    expect(lab.stderr).not.toContain("aborted");
  });

  test("a new policy is asked after an ordinary step, and its ruling ends the run", async (t) => {
    const agent = at(1, call("write", { path: "production.json", content: "{}" }));
    const lab = await runLab(t, { stamina: false, extensions: [extension("with-new-policy")], agent });
    await lab.expectClean();
    expect(lab.requests()).toHaveLength(2);
    expect(lab.entries("stamina:decision").map(({ data }) => [data.policy, data.outcome])).toEqual([
      ["production", "asking"],
    ]);
  });

  test("calls inside scripts that print nothing are told apart by their own results", async (t) => {
    const code = `await tools.bash({ command: "echo x >> pages; wc -l < pages" }); return "ok";`;
    const lab = await runLab(t, {
      steps: 1,
      piSettings: { defaultTools: ["+codemode"] },
      agent: (_seen, running) => running.times(6) && call("codemode", { code }),
    });
    await lab.expectFinished();
    expect(lab.entries("stamina:warning")).toEqual([]);
  });

  test("a tool that opens a dialog returns the user's answer, and one that a gate asks about does not", async (t) => {
    const turns = [call("deploy"), call("interview")];
    const lab = await runLab(t, {
      mode: "rpc",
      steps: 1,
      extensions: [extension("asker")],
      onDialog: () => ({ value: "Postgres" }),
      agent: () => turns.shift(),
    });
    const interview = lab.entries("message").find(({ message }) => message.toolName === "interview");
    expect(lab.entries("stamina:user-answer").map(({ data }) => data.callId)).toEqual([interview.message.toolCallId]);
  });

  test("pi -p prints the whole of an answer that the output limit cut in two", async (t) => {
    const parts = [
      { text: "The lexer reads one charac", finish: "length", outputTokens: 8192 },
      { text: "reads one character at a time." },
    ];
    const lab = await runLab(t, { prompt: "Explain the lexer.", agent: () => parts.shift() });
    expect([lab.stdout, lab.exit]).toEqual(["The lexer reads one character at a time.\n", 0]);
  });

  test("pi-stamina run exits 1 on a failure that the model admits", async (t) => {
    const lab = await runLab(t, {
      mode: "run",
      agent: at(1, { text: "No he podido." }),
      closing: () => ({ text: "FAILED" }),
    });
    expect([lab.stdout.trim(), lab.exit]).toEqual(["No he podido.", 1]);
  });

  test("a spent budget makes a plain pi -p exit 4, with every call answered", async (t) => {
    const lab = await runLab(t, { steps: 20, settings: { budget: { maxTurns: 3 } } });
    await lab.expectClean();
    expect([lab.stepsRun(), lab.requests().length, lab.exit]).toEqual([[1, 2, 3], 3, 4]);
  });

  test("a session that Pi alone left stuck on a nameless call is mended, and stays so without us", async (t) => {
    const nameless = at(1, call("", {}));
    const lab = await openLab(t, {
      steps: 2,
      piSettings: NO_RETRIES,
      agent: (seen, running, request) =>
        request.messages.some(({ calls }) => calls?.some(({ name }) => !name))
          ? { status: 400, error: "Invalid 'messages[4].tool_calls[0].function.name': empty string." }
          : nameless(seen, running, request),
    });
    await lab.seed();
    expect(lab.exit).toBe(1);
    await lab.run({ args: ["--continue"], prompt: "continue" });
    await lab.expectFinished();
    await lab.run({ args: ["--continue"], prompt: "Anything else?", stamina: false });
    expect(lab.exit).toBe(0);
  });

  test("a question beside a self-check is what pi -p prints", async (t) => {
    const question = "Step 3 drops the table. May I go ahead?";
    const lab = await runLab(t, {
      agent: (_seen, running) =>
        running.times(1) ? STALL : { text: question, ...call("watchdog_answer", { done: false }) },
    });
    await lab.expectClean();
    expect([lab.stdout.trim(), lab.requests("agent").length]).toEqual([question, 2]);
  });
});
