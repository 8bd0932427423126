// What only real Pi can show of the policies: where a warning lands, what a repair saves, and the exit codes.
import { describe, expect, test } from "vitest";
import { call, NO_RETRIES } from "../fixtures/extensions/index.ts";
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
    expect([lab.requests().length, lab.exit]).toEqual([7, 1]);
    expect(lab.stderr).not.toContain("aborted");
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
