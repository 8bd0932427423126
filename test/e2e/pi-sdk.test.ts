import fs from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { piStamina } from "../../composition/extension.ts";
import { openLab, ROOT, STALL, task } from "../lab/index.ts";

const piSettings = { defaultProvider: "mock", defaultModel: "big", retry: { enabled: false } };

/** The program must end by itself. Nothing but its options tells it where the agent folder is. */
async function embed(lab, given) {
  const { PI_CODING_AGENT_DIR: agentDir, ...env } = lab.env;
  const argument = JSON.stringify({ agentDir, prompt: task(2), ...given });
  const run = execa({ cwd: lab.path("project"), env, extendEnv: false, reject: false, timeout: 60_000 });
  const { stdout, stderr, exitCode } = await run`${process.execPath} ${ROOT}/test/fixtures/embedded-pi.ts ${argument}`;
  expect(exitCode, stderr).toBe(0);
  const seen = JSON.parse(stdout);
  return { ...seen, stderr, actions: seen.decisions.map((decisions) => decisions.map(({ action }) => action)) };
}

test.concurrent("embedded sessions are all roots, use the given folder, and leave the exit code alone", async (t) => {
  const lab = await openLab(t, { piSettings, agent: () => STALL, settings: { watchdog: { maxNudges: 1 } } });
  const { actions, stderr, heldWhileOpen, heldAfterwards } = await embed(lab, { count: 2, options: {} });

  expect(actions).toEqual([
    ["nudge", "give-up"],
    ["nudge", "give-up"],
  ]);
  expect(stderr.match(/Gave up/g)).toHaveLength(2);
  expect([heldWhileOpen, heldAfterwards]).toEqual([2, 0]);
  expect(fs.readdirSync(lab.path("home"))).toEqual([]);
});

test.concurrent("the program's options hold even where a copy is installed too", async (t) => {
  const lab = await openLab(t, { piSettings, agent: () => STALL });
  const { actions } = await embed(lab, { installed: [ROOT], options: { settings: { watchdog: { maxNudges: 0 } } } });
  expect(actions).toEqual([["give-up"]]);
});

test.concurrent("an installed copy alone leaves the exit code of an embedding program alone", async (t) => {
  const lab = await openLab(t, { piSettings, agent: () => STALL });
  const { actions } = await embed(lab, { installed: [ROOT] });
  expect(actions[0].at(-1)).toBe("give-up");
});

test.concurrent("a supervised session waits for hours, and disposing of it ends the wait", async (t) => {
  const lab = await openLab(t, {
    piSettings,
    agent: () => ({ status: 429, error: "Usage limit reached. Try again in 2h." }),
  });
  const { actions, heldAfterwards, stderr } = await embed(lab, {
    disposeInWait: true,
    options: { audience: "supervised" },
  });
  expect([actions, heldAfterwards]).toEqual([[["wait"]], 0]);
  expect(stderr).not.toMatch(/Could not|stale/);
});

test.for([
  [{ audience: "child" }, /audience must be one of/],
  [{ agentdir: "x" }, /got "agentdir"/],
  [{ settings: { waits: { maxHours: "2" } } }, /waits.maxHours/],
])("bad options %# are refused at once", ([options, cause]) => {
  expect(() => piStamina(options)).toThrow(cause);
});
