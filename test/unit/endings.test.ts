import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { classifyEnding, questionIn, readEnding } from "../../core/reading/endings/index.ts";
import { RULES } from "../../core/reading/endings/rules.ts";
import { LANGUAGES } from "../../core/reading/endings/sentence.ts";
import { type Cue, findCue } from "../../core/reading/endings/words/table.ts";

type Row = { text: string; label?: string; stalled?: boolean };

const CALL = '{"name": "bash", "arguments": {"command": "ls"}}';

describe.each(RULES)("the rule $name", ({ name, kind, examples }) => {
  test.each(examples)("decides %j", (text) => {
    expect(readEnding(text)).toEqual({ kind, rule: name });
  });
});

test("every rule has an example and a row in the manual, in order", () => {
  const manual = readFileSync(new URL("../../docs/endings.md", import.meta.url), "utf8");
  const rows = Array.from(manual.matchAll(/^\| `([a-z-]+)` +\| `([a-z-]+)` /gm), ([, name, kind]) => [name, kind]);
  expect(rows).toEqual(RULES.map(({ name, kind }) => [name, kind]));
  expect(RULES.filter(({ examples }) => examples.length === 0)).toEqual([]);
});

test("every cue of every language is well formed, and none matches a word of no language", () => {
  for (const language of LANGUAGES) {
    const cues = Object.keys(language.cues) as Cue[];
    expect(cues.filter((cue) => findCue(language, cue, "zzz") >= 0)).toEqual([]);
  }
});

test.each([
  ["a stray comma", "let me,", /stray comma/],
  ["an unknown list", "let me WROK", /WROK/],
])("a word table with %s is refused", (_, step, message) => {
  expect(() => findCue({ recognisedBy: /a/g, cues: { step } }, "step", "done")).toThrow(message);
});

test.each([
  ["a dangling colon with CRLF and a BOM", "\uFEFFGood.\r\n\r\nNow update the router:\r\n", "stalled"],
  ["a question to itself", "Why does it fail? Let me check the log.", "stalled"],
  ["work done during a wait", "The build is still running. Meanwhile I'll update the docs.", "stalled"],
  ["a step whose verb is in no list", "I'll vendor the header and rebuild.", "stalled"],
  ["such a step with no speaker", "The fixture is huge. Shrinking it.", "stalled"],
  ["a step with no verb", "The routes are in. Now the mailer and the queue.", "stalled"],
  ["a step and a remark on it", "I'll patch the adapter. The schema stays as it is.", "stalled"],
  ["a step and the one after it", "I'll move these:\n- a\n- b\n\nThen I'll run the suite.", "stalled"],
  ["a step with talk after it", "Let me open the module I'll be changing.", "stalled"],
  ["a step after an apology", "Sorry about that. I'll restore the file.", "stalled"],
  ["a habit after an apology", "Sorry about that. I'll check paths before editing.", "finished"],
  ["a result that opens like a step", "Now the dialog closes on Escape.", "unclear"],
  ["an opinion that opens like a step", "I'm treating the warning as harmless.", "unclear"],
  ["an answer and an offer to explain", "The limit is set in the proxy. Would you like an example?", "offers-more"],
  ["an offer to explain or to act", "The limit is too low. Want me to explain, or change it?", "asks-user"],
  ["consent that mentions a follow-up", "Lint fails. Want me to merge now and fix it in a follow-up?", "asks-user"],
  ["a request for review", "The spec is written. Let me know what to change before I start.", "asks-user"],
  ["a report that opens like a request", "Answer 1 is complete.", "finished"],
  ["a heading with nothing under it", "Let me run the checks.\n\n## Level 1", "stalled"],
  ["a long written call", `<invoke name="write">\n${"Is it a line?\n".repeat(5000)}</invoke>`, "stalled"],
  ["a written call after a question", `Shall I list it?\n${CALL}`, "asks-user"],
  ["a question before a promise", "What is the bucket name? I'll configure it right away.", "asks-user"],
  ["a question before a remark", "What is the hostname? It is not in the config.", "asks-user"],
  ["a question before many options", `Which one?\n${"- an option\n".repeat(9)}\nI'll start now.`, "asks-user"],
  ["a question after a stray fence", "a\n```\n\nWant me to proceed?", "asks-user"],
  ["a request for input", "Please paste the token here:", "asks-user"],
  ["a request for consent", "Step 3 drops the production table. Shall I continue?", "asks-user"],
  ["a bare request for consent", "May I go ahead?", "asks-user"],
  ["consent to a risky step after finished work", "The backup is complete. Want me to delete the data?", "asks-user"],
  ["an offer of the rest", "I fixed two of the five failures. Want me to look at the others?", "asks-user"],
  ["an offer of the task itself", "The cause is a stale lock. Want me to fix it?", "asks-user"],
  ["consent with no question mark", "The parser is done. Let me know if you want me to continue.", "asks-user"],
  ["an offer to commit", "Tests pass. Want me to commit and push?", "offers-more"],
  ["an offer in Chinese", "测试全部通过。需要我同时更新文档吗？", "offers-more"],
  ["an idle model", "All done. Standing by for further instructions.", "offers-more"],
  ["a wait", "I'll wait for CI to finish.", "waiting"],
  ["a server left running", "Done. The dev server is running in the background.", "finished"],
  ["advice after finished work", "Done. Please restart the server.", "finished"],
  ["a question that answers itself", "Why did it fail? The token had expired. It is fixed.", "finished"],
  ["an acknowledgement", "Understood.", "unclear"],
  ["a quoted promise", 'The last line is "Let me run the tests."', "unclear"],
  ["a call shown as an example", `A call looks like this:\n\n${CALL}`, "unclear"],
])("reads %s", (_, text, kind) => {
  expect(readEnding(text).kind).toBe(kind);
});

test("classifyEnding calls an offer a question only when it is worded as one", () => {
  const replies = ["Done. Anything else?", "Done. Let me know if you need more.", "I'll wait for CI.", "Let me push."];
  expect(replies.map(classifyEnding)).toEqual(["asks-user", "done", "done", "stalled"]);
});

describe("questionIn", () => {
  const history = "The first part of the work went well. ".repeat(40);

  test("gives a short reply whole, without its reasoning", () => {
    expect(questionIn("<think>Hm.</think>It is ready.\n\nShip it?")).toBe("It is ready.\n\nShip it?");
  });

  test("keeps the question as written, with its context and options", () => {
    const asking = "Two databases match `db.*`. Which should I target?\n1. Staging\n2. Production";
    const shown = questionIn(`${history}\n\n${asking}`);
    expect(shown.slice(-asking.length)).toBe(asking);
    expect(shown).toMatch(/^The first part/);
  });

  test("shortens long options and loses none", () => {
    const options = ["Alpha", "Beta", "Gamma"].map((name) => `- ${name} ${"has a trade-off. ".repeat(20)}`);
    expect(questionIn(`${history}\n\nWhich one?\n${options.join("\n")}`)).toMatch(
      /Which one\?[^]*Alpha[^]*Beta[^]*Gamma/,
    );
  });

  test("finds a request that has no question mark", () => {
    expect(questionIn(`${history}\n\nI need your approval to drop it.`)).toMatch(/I need your approval to drop it\.$/);
  });
});

describe("on invented, model-labelled endings in six languages", () => {
  const rows = readRows(new URL("../fixtures/endings.jsonl", import.meta.url));

  test("catches every stall", () => {
    expect(rows.filter((row) => row.label === "stalled" && !isNudged(row))).toEqual([]);
  });

  test("calls nothing else a stall", () => {
    expect(rows.filter((row) => row.label !== "stalled" && isNudged(row))).toEqual([]);
  });
});

describe("on real transcripts", () => {
  const data = new URL("../../../shared/data/", import.meta.url);

  test("nudges at most 1 ending in 1,000, and catches 90% of announcements", ({ skip }) => {
    skip(!existsSync(data), "../shared/data is absent");
    const endings = readRows(new URL("field/endings.jsonl", data)).filter(({ stalled }) => !stalled);
    const announcements = readRows(new URL("field/announcements.jsonl", data));
    expect(endings.filter(isNudged).length / endings.length).toBeLessThanOrEqual(0.001);
    expect(announcements.filter(isNudged).length / announcements.length).toBeGreaterThanOrEqual(0.9);
  });

  test("nudges exactly the stalls among the labelled turn endings", ({ skip }) => {
    skip(!existsSync(data), "../shared/data is absent");
    const rows = readRows(new URL("turn-endings.jsonl", data));
    expect(rows.filter((row) => isNudged(row) !== (row.label === "stalled"))).toEqual([]);
  });
});

function readRows(file: URL): Row[] {
  const lines = readFileSync(file, "utf8").trim().split("\n");
  return lines.map((line): Row => JSON.parse(line));
}

function isNudged({ text }: Row) {
  return classifyEnding(text) === "stalled";
}
