import { expect, test } from "vitest";
import { followCommands } from "../../../adapters/pi/supervised/commands-in-flight.ts";

const MB = 1_000_000;
const REPEATING = "Pick a name:\n".repeat(2000);
const VARYING = Array.from({ length: 2000 }, (_, line) => `row ${line} imported`).join("\n");

/** How many megabytes a command that prints `text` gets to print, out of `total`. */
async function printedBeforeItsEnd(textAt, total) {
  const handlers = {};
  const state = { calls: new Map([["a", { input: {}, mark: "MARK" }]]) };
  let isKilled = false;
  followCommands({ on: (name, handler) => (handlers[name] = handler) }, state, { killMarked: () => (isKilled = true) });
  for (let printed = 5; printed <= total; printed += 5) {
    const content = [{ type: "text", text: textAt(printed) }];
    const details = { truncation: { totalBytes: printed * MB } };
    await handlers.tool_execution_update({ toolCallId: "a", partialResult: { content, details } });
    if (isKilled) return printed;
  }
  return "all";
}

test.for([
  ["repeats exactly", () => REPEATING, 500, 100],
  ["varies", () => VARYING, 500, "all"],
  ["repeats only for a moment", (printed) => (printed === 150 ? REPEATING : VARYING), 500, "all"],
  ["varies, and has no end", () => VARYING, 3000, 2000],
])("a command whose output %s is ended only when it must be", async ([, textAt, total, printed]) => {
  expect(await printedBeforeItsEnd(textAt, total)).toBe(printed);
});
