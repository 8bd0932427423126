import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readEnding } from "../../core/reading/endings/index.ts";

const RUNS = { seed: 20, numRuns: 300 };
const ENDINGS = ["stalled", "asks-user", "waiting", "finished", "unclear"];
const MARKUP = [" ", "\n", "\r\n", ". ", "?", ":", '"', "'", "*", "`", "```\n", "- ", "{", "<tool_call>", "<think>"];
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
  "Should I push to main?",
  "Please confirm first.",
  "Soll ich fortfahren?",
  "¿Quieres que lo despliegue?",
  "需要我继续吗？",
  "進めてもよろしいでしょうか。",
  "계속 진행할까요?",
);
const gap = fc.constantFrom(" ", "\n", "\n\n", "\r\n");

test("gives any text one of the five endings, whatever blank space surrounds it", async () => {
  await fc.assert(
    fc.property(noise, gap, (text, space) => {
      expect(ENDINGS).toContain(readEnding(text).kind);
      expect(readEnding(space + text + space).kind).toBe(readEnding(text).kind);
    }),
    RUNS,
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
      expect(readEnding(`The log has this: ${quote.replace("$", step)}`)).not.toBe("stalled");
    }),
    RUNS,
  );
});

// A pattern that is quadratic in the reply would not end within the timeout.
test.each([...MARKUP, ...WORDS])("reads the end of a megabyte of %j", (unit) => {
  const flood = unit.repeat(2 * Math.ceil(500_000 / unit.length));
  expect(readEnding(`Log\n${flood}\n\nThat was the log.\nShall I go on?`).kind).toBe("asks-user");
});
