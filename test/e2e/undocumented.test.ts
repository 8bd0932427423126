// One test for each item of adapters/pi/undocumented.ts. When one fails, Pi or Node has changed what that item rests on.
import { createAgentSession, createLocalBashOperations, SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, test, vi } from "vitest";
import { beforeEverySpawn, commandSender, onDisposed } from "../../adapters/pi/undocumented.ts";
import { extension, say, shown } from "../fixtures/extensions/index.ts";
import { openLab, task } from "../lab/index.ts";

const CHANGES = ["/stamina off", "/until touch x", "/ralph-compact-watchdog off", "/auto-compact reset", "/recover"];

test("commandSender: Pi's call stack still tells the user's commands from an extension's", async (t) => {
  const lab = await openLab(t, { mode: "rpc", prompt: null, steps: 1 });
  const noStacks = lab.write("no-stacks.js", "export default () => void (Error.stackTraceLimit = 0);");
  await lab.start({ extensions: [extension("relay"), noStacks] });
  const settings = lab.read("agent/stamina.json");
  for (const command of CHANGES) await say(lab, `/relay ${command}`);
  for (const message of ["/relay-later /stamina off", task(1), "/relay /stamina", "/stamina off"])
    await say(lab, message);

  await lab.expectFinished();
  const refusals = Array.from({ length: CHANGES.length + 1 }, () => /only you can.*came from an extension/);
  expect(shown(lab), "Pi has changed how it calls commands: mend commandSender").toEqual(
    [...refusals, /Check: none[^]*Watchdog: on/, /is off/].map((line) => expect.stringMatching(line)),
  );
  expect(lab.read("agent/stamina.json")).toBe(settings);
});

test("commandSender: a stack that it cannot read is not taken for the user's", () => {
  expect(commandSender()).toBe("unknown");
});

test("onDisposed: disposing of a session still runs the clean-ups for its id", async (t) => {
  const lab = await openLab(t);
  const [cwd, agentDir] = [lab.path("project"), lab.path("agent")];
  const { session } = await createAgentSession({ cwd, agentDir, sessionManager: SessionManager.inMemory(cwd) });
  const letGo = vi.fn();
  t.onTestFinished(onDisposed(session.sessionId, letGo));
  session.dispose();
  expect(letGo, "Pi has changed how it disposes of a session: mend onDisposed").toHaveBeenCalledOnce();
});

test("beforeEverySpawn: a variable can still be added to a command of Pi's shell as it starts", async () => {
  const command = 'echo "$ADDED_AT_SPAWN"';
  beforeEverySpawn((_child, { args, envPairs, detached }) => {
    if (detached && args.at(-1) === command) envPairs.push("ADDED_AT_SPAWN=yes");
  });
  let printed = "";
  await createLocalBashOperations().exec(command, import.meta.dirname, { onData: (data) => (printed += data) });
  expect(printed, "Node or Pi has changed how a command starts: mend beforeEverySpawn").toBe("yes\n");
});
