import * as fc from "fast-check";
import { expect, test } from "vitest";
import { questionIn, readEnding } from "../../core/reading/endings/index.ts";
import { RULES } from "../../core/reading/endings/rules.ts";

const RUNS = { seed: 20, numRuns: 300 };
const MARKUP = [
  " ",
  "\n",
  "\r\n",
  ". ",
  "?",
  ":",
  '"',
  "'",
  "*",
  "`",
  "```\n",
  "- ",
  "> ",
  "1. ",
  "|",
  "{",
  "<tool_call>",
  "<think>",
];
const WORDS = ["I'll ", "now ", "running the ", "if you ", "ich werde ", "voy a ", "让我", "次に", "하겠습니다"];

const noise = fc
  .array(fc.oneof(fc.constantFrom(...MARKUP, ...WORDS), fc.string({ unit: "binary", maxLength: 4 })), { size: "large" })
  .map((pieces) => pieces.join(""));
const promise = fc.constantFrom(
  "Let me run the tests.",
  "Now I'll update the router.",
  "Jetzt passe ich die Tests an.",
  "Voy a corregir el validador.",
  "接下来我会修改配置。",
  "次にテストを追加します。",
  "이제 테스트를 실행하겠습니다.",
);
const question = fc.constantFrom(
  "Shall I continue?",
  "Please confirm first.",
  "Soll ich fortfahren?",
  "¿Quieres que lo despliegue?",
  "需要我继续吗？",
  "進めてもよろしいでしょうか。",
  "계속 진행할까요?",
);
const example = fc.constantFrom(...RULES.flatMap(({ examples }) => examples));
const gap = fc.constantFrom(" ", "\n", "\n\n", "\r\n");

test("blank space around a reply, a BOM and CRLF change nothing", async () => {
  await fc.assert(
    fc.property(fc.oneof(noise, example), gap, (text, space) => {
      const padded = `\uFEFF${space}${text.replace(/\r?\n/g, "\r\n")}${space}`;
      expect(readEnding(padded)).toEqual(readEnding(text));
    }),
    RUNS,
  );
});

test("a reply reads the same after a code block of any length, whatever the block holds", async () => {
  const line = fc.oneof(promise, question, fc.constantFrom("", "```", "- a", "> b"));
  const ending = example.filter((text) => readEnding(text).rule !== "empty");
  await fc.assert(
    fc.property(fc.array(line, { minLength: 1 }), fc.nat(400), ending, (lines, times, text) => {
      const block = `~~~~text\n${`${lines.join("\n")}\n`.repeat(times)}~~~~`;
      expect(readEnding(`${block}\n\n${text}`)).toEqual(readEnding(text));
    }),
    RUNS,
  );
});

test("a closing request for consent is never nudged or taken for an offer, and is shown in 600 characters", async () => {
  const earlier = fc.array(fc.oneof(promise, fc.constant("All tests pass.")), { maxLength: 300, size: "max" });
  await fc.assert(
    fc.property(earlier, gap, question, (sentences, space, ask) => {
      const reply = `${sentences.join(space)}\n\n${ask}`;
      expect(readEnding(reply).kind).toBe("asks-user");
      expect(questionIn(reply)).toContain(ask);
      expect(questionIn(reply).length).toBeLessThanOrEqual(600);
    }),
    { ...RUNS, numRuns: 100 },
  );
});

test("a question wins on either side of a promise, in any mix of languages", async () => {
  await fc.assert(
    fc.property(promise, question, gap, (step, ask, space) => {
      expect(readEnding(step).kind).toBe("stalled");
      expect(readEnding(step + space + ask).kind).toBe("asks-user");
      expect(readEnding(ask + space + step).kind).toBe("asks-user");
    }),
    RUNS,
  );
});

test("a promise in quotes or code is not the model's own", async () => {
  const quoting = fc.constantFrom('"$"', "“$”", "「$」", "`$`", "\n\n> $", "\n\n```\n$\n```");
  await fc.assert(
    fc.property(promise, quoting, (step, quote) => {
      expect(readEnding(`The log has this: ${quote.replace("$", step)}`).kind).not.toBe("stalled");
    }),
    RUNS,
  );
});

// A pattern that is quadratic in the reply would not end within the timeout.
test.each([...MARKUP, ...WORDS])("reads the end of a megabyte of %j", (unit) => {
  const flood = unit.repeat(2 * Math.ceil(500_000 / unit.length));
  expect(readEnding(`Log\n${flood}\n\nThat was the log.\nShall I go on?`).kind).toBe("asks-user");
});
