import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { endsInRepetition, isBabble } from "../../core/reading/babble.ts";
import { say, started } from "../sim/harness.ts";

const items = (count, item) => Array.from({ length: count }, (_, index) => item(index)).join("");
const paragraph = (chars) => items(200, (n) => `Maybe the fault is in branch ${n} after all. `).slice(0, chars);

test.for([
  ["a paragraph of 1,500 characters, eight times", paragraph(1500).repeat(8), true],
  ["one of 4,000, six times after a good start", `First some thought. ${paragraph(4000).repeat(6)}`, true],
  ["one of 4,000, five times", paragraph(4000).repeat(5), false],
  ["one of 4,001", paragraph(4001).repeat(9), false],
  ["verdicts that differ in a name", items(400, (n) => `## file${n}.ts\nIt is sound. Nothing to change.\n`), false],
  ["a table of zeros", "| 0 | 0 | 0 |\n".repeat(3000), false],
  ["padding", `Here it is:\n${"=".repeat(40_000)}`, false],
  ["blank lines without end", "\n".repeat(70_000), true],
])("%s is babble: %s", ([, text, expected]) => {
  expect(isBabble(text)).toBe(expected);
});

describe("a reply that streams", () => {
  const run = async (line, times) => {
    const harness = started();
    const { outcome } = await harness.run(() => {
      for (let piece = 0; piece < times; piece++) harness.keeper.observe({ type: "content", text: line });
      return say(line.repeat(times));
    });
    return [outcome, harness.requests.length];
  };

  test("gets through on the second try when its repetition has an end", async () => {
    expect(await run("The quick fox is at the gate.\n", 500)).toEqual(["finished", 2]);
  });

  test("is cut every time when it has none", async () => {
    expect(await run("The quick fox is at the gate.\n", 2000)).toEqual(["gave-up", 4]);
  });
});

test("repetition is found for any stretch, wherever the text breaks off, and one changed character hides it", async () => {
  const stretch = fc.string({ unit: fc.constantFrom("a", "b", "\n"), minLength: 1, maxLength: 4000, size: "max" });
  const property = fc.property(stretch, fc.nat(3999), fc.nat(7999), (unit, extra, changed) => {
    const text = unit.repeat(Math.ceil(28_000 / unit.length)).slice(0, 24_000 + extra);
    expect(endsInRepetition(text, 8000)).toBe(true);
    const at = text.length - 1 - changed;
    expect(endsInRepetition(`${text.slice(0, at)}X${text.slice(at + 1)}`, 8000)).toBe(false);
  });
  await fc.assert(property, { seed: 7, numRuns: 60 });
});
