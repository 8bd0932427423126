import { expect, test } from "vitest";
import { toEntry } from "../../adapters/pi/session/entries.ts";
import { trackInputs } from "../../adapters/pi/turns/inputs.ts";
import { findPredecessors } from "../../adapters/legacy/predecessors.ts";
import { versionProblem } from "../../adapters/pi/process/version.ts";

test("an older Pi is told which version is needed", () => {
  for (const version of ["0.87.1", "1.7.9", undefined]) expect(versionProblem(version)).toContain("needs Pi 1.8.0");
  for (const version of ["1.8.0", "1.11.0", "2.0.0"]) expect(versionProblem(version)).toBeUndefined();
});

test("a message keeps its source through the queue and through expansion", () => {
  const inputs = trackInputs();
  inputs.arrived({ text: "Next item.", source: "extension", streamingBehavior: "followUp" }, false);
  inputs.arrived({ text: "/review parser", source: "interactive", streamingBehavior: "steer" }, true);
  inputs.arrived({ text: "Stop after this.", source: "rpc", streamingBehavior: "steer" }, true);
  const texts = ["Review the parser with care.", "Stop after this.", "Next item.", "Unannounced."];
  expect(texts.map(inputs.stored)).toEqual(["user", "user", "extension", undefined]);
});

test("a message that was taken back from the queue is forgotten", () => {
  const inputs = trackInputs();
  inputs.arrived({ text: "Wait.", source: "interactive", streamingBehavior: "steer" }, false);
  inputs.arrived({ text: "Publish.", source: "interactive", streamingBehavior: "followUp" }, false);
  expect([inputs.hasSteer(), inputs.hasUsersFollowUp()]).toEqual([false, true]);
});

test.for([
  [{ stopReason: "stop", rawStopReason: "pause_turn" }, "paused"],
  [{ stopReason: "stop", endTurn: false }, "paused"],
  [{ stopReason: "stop", endTurn: true }, "stop"],
  [{ stopReason: "error", rawStopReason: "refusal" }, "refusal"],
])("a reply with %j has the stop %s", ([fields, stop]) => {
  expect(toEntry({ type: "message", message: { role: "assistant", content: [], ...fields } }).stop).toBe(stop);
});

test.for([
  ["npm:@capyup/pi-auto-compact", true],
  ["npm:@woksin/pi-recover@0.1.1", true],
  ["git:github.com/zereight/pi-muse-code-context-fold", true],
  ["npm:pi-muse-bridge", true],
  ["npm:pi-recover-files", false],
  ["npm:pi-stamina", false],
])("%s is named for removal: %s", ([source, isReplaced]) => {
  const found = findPredecessors({ getSettings: () => ({ packages: [source] }), getCommands: () => [] }, new Map());
  expect(found?.advice.endsWith(["pi remove", source].join(" ")) ?? false).toBe(isReplaced);
});

test("an entry with fields of the wrong type is read as empty, without an error", () => {
  const message = { role: "assistant", content: [null, { type: "toolCall", arguments: "x" }], usage: 3, stopReason: 4 };
  expect(toEntry({ type: "message", id: 1, message })).toMatchObject({
    kind: "reply",
    text: "",
    calls: [{ args: {} }],
    stop: "stop",
    at: 0,
  });
});
