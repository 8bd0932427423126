import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { classifyEnding, readEnding } from "../../core/reading/endings/index.ts";

type Row = { text: string; label: string };

const CALL = '{"name": "bash", "arguments": {"command": "ls"}}';

test.each([
  ["a blank reply", " \r\n\u200B", "stalled"],
  ["reasoning with no answer", "<think>Should I read it?</think>", "stalled"],
  ["a dangling colon", "Now the light theme:", "stalled"],
  ["a dangling colon with CRLF and a BOM", "\uFEFFGood.\r\n\r\nNow update the router:\r\n", "stalled"],
  ["a block that is cut off", "The handler:\n\n```ts\nconst body = await req.", "stalled"],
  ["a promise followed by a remark", "Let me fix the import. It points at the old path.", "stalled"],
  ["a question to itself", "Why does it fail? Let me check the log.", "stalled"],
  ["work done during a wait", "The build is still running. Meanwhile I'll update the docs.", "stalled"],
  ["a written call", `Listing it.\n${CALL}`, "stalled"],
  ["a long written call", `<invoke name="write">\n${"Is it a line?\n".repeat(5000)}</invoke>`, "stalled"],
  ["a written call after a question", `Shall I list it?\n${CALL}`, "asks-user"],
  ["a question before a promise", "Should I drop the table? I'll start with a backup.", "asks-user"],
  ["a question before many options", `Which one?\n${"- an option\n".repeat(9)}\nI'll start now.`, "asks-user"],
  ["a question after a stray fence", "a\n```\n\nWant me to proceed?", "asks-user"],
  ["a promise that needs consent", "Once you confirm, I'll push.", "asks-user"],
  ["a request for input", "Please paste the token here:", "asks-user"],
  ["a wait", "I'll wait for CI to finish.", "waiting"],
  ["a promise that follows a wait", "The build is still running. I'll check the output.", "waiting"],
  ["completion", "All 12 tests pass.", "finished"],
  ["an offer", "Let me know if you'd like any changes.", "finished"],
  ["a refusal", "I won't force-push to main.", "finished"],
  ["a question that answers itself", "Why did it fail? The token had expired. It is fixed.", "finished"],
  ["an acknowledgement", "Understood.", "unclear"],
  ["a plain statement", "The port is 8080.", "unclear"],
  ["a quoted promise", 'The last line is "Let me run the tests."', "unclear"],
  ["a call shown as an example", `A call looks like this:\n\n${CALL}`, "unclear"],
])("reads %s", (_, text, ending) => {
  expect(readEnding(text).kind).toBe(ending);
});

test("classifies a wait, a finished answer and an unclear one as done", () => {
  const replies = ["I'll wait for CI.", "All tests pass.", "OK.", "Shall I push?", "Let me push."];
  expect(replies.map(classifyEnding)).toEqual(["done", "done", "done", "asks-user", "stalled"]);
});

describe("on invented, model-labelled endings in six languages", () => {
  const rows = readRows(new URL("../fixtures/endings.jsonl", import.meta.url));

  test("catches 95% of the stalls", () => {
    expect(recall(rows)).toBeGreaterThanOrEqual(0.95);
  });

  test("calls nothing else a stall", () => {
    expect(calledStalled(rows, "not-stalled")).toEqual([]);
  });
});

test("catches 95% of the stalls among the shared turn endings, with restraint", ({ skip }) => {
  const file = new URL("../../../shared/data/turn-endings.jsonl", import.meta.url);
  skip(!existsSync(file), "../shared/data is absent");
  const rows = readRows(file);
  expect(recall(rows)).toBeGreaterThanOrEqual(0.95);
  expect(calledStalled(rows, "asks-user")).toEqual([]);
  expect(calledStalled(rows, "done").length).toBeLessThanOrEqual(1);
});

function readRows(file: URL): Row[] {
  const lines = readFileSync(file, "utf8").trim().split("\n");
  return lines.map((line): Row => JSON.parse(line));
}

function calledStalled(rows: Row[], label: string) {
  return rows.filter((row) => row.label === label && classifyEnding(row.text) === "stalled");
}

function recall(rows: Row[]) {
  return calledStalled(rows, "stalled").length / rows.filter(({ label }) => label === "stalled").length;
}
