import { expect, test } from "vitest";
import { extension, say, shown } from "../fixtures/extensions/index.ts";
import { at, openLab, stepCall } from "../lab/index.ts";

test("a Pi that opens a live run's session sends nothing, even after the run, until it takes a copy", async (t) => {
  const waitForGo = { calls: [stepCall(2, 200, "until [ -e go ]; do sleep 0.1; done; ")] };
  const lab = await openLab(t, { mode: "run", steps: 2, agent: at(1, waitForGo) });
  const { pi: run } = await lab.start();
  await lab.until(() => lab.stepsRun().length === 2);
  const heard = () => lab.requests().some(({ messages }) => messages.at(-1).text === "Write the docs.");

  await lab.start({ mode: "rpc", prompt: null, args: ["--continue"], extensions: [extension("hands")] });
  expect(shown(lab)).toEqual([expect.stringMatching(/run \(process \d+\).*pi-stamina watch.*\/fork/)]);
  await say(lab, "Write the docs.");
  lab.write("project/go", "");
  await run.exited;
  for (const message of ["/reload-all", "Write the docs."]) await say(lab, message);
  expect([run.exit, heard(), shown(lab).at(-1)]).toEqual([0, false, expect.stringContaining("Not sent")]);

  await lab.rpc({ type: "bash", command: "echo mine" });
  expect(lab.entries().at(-1), "the run's end is still the session's").toMatchObject({ data: { outcome: "finished" } });

  await lab.rpc({ type: "clone" });
  await say(lab, "Write the docs.");
  expect(heard()).toBe(true);
});
