import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { endingOf } from "../../../adapters/muse/errors.ts";
import { streamReader } from "../../../adapters/muse/stream.ts";
import type { AgentEvent } from "../../../ports/agent-cli.ts";

const CAPTURES = path.resolve(import.meta.dirname, "../../../../shared/data/muse");

function play(lines: string[], now = () => 0) {
  const events: AgentEvent[] = [];
  const reader = streamReader((event) => events.push(event), now);
  for (const line of lines) reader.read(line);
  const texts = (kind: string) => events.flatMap((event) => (event.kind === kind && "text" in event ? event.text : []));
  return { ...reader, events, texts, streamed: texts("text").join("") };
}

const record = (payload_type: string, payload: unknown = {}, id = "own") =>
  JSON.stringify({ stream: { kind: "session", id }, payload_type, payload });
const delta = (text: string, id?: string) => record("run.output.delta", { text }, id);
const task = (task_kind: string) => record("task.lifecycle.proposed", { task_id: "t", event: { task_kind } });
const completed = (text: string, id?: string) => record("run.terminal.completed", { text }, id);
const retry = record("task.lifecycle.status", {
  event: {
    details: { phase: "retry_scheduled", facets: [{ next_attempt: 2, max_attempts: 10, retry_delay_ms: 8000 }] },
  },
});

describe("captures of the real binary", () => {
  const capture = (t: { skip(when: boolean, why: string): void }, name: string) => {
    t.skip(!fs.existsSync(CAPTURES), "../shared/data/muse is absent");
    return fs.readFileSync(path.join(CAPTURES, `${name}.jsonl`), "utf8").split("\n");
  };

  test.for([
    ["0.1.0-success", 0],
    ["0.1.0-tool-use", 2],
    ["0.1.0-sandbox-unavailable", 0],
    ["1.4.14-success-bash-usage", 1],
  ] as const)("%s streams its text once, and ran %i tools", ([name, toolRuns], t) => {
    const lines = capture(t, name);
    const { text } = JSON.parse(lines.find((line) => line.includes('"run.terminal.completed"'))!).payload;
    const { state, streamed, texts } = play(lines);
    expect(streamed).toBe(text);
    expect(state).toMatchObject({ accepted: true, toolRuns, terminal: { kind: "completed", text } });
    expect(texts("warning")).toHaveLength(name.includes("sandbox") ? 1 : 0);
  });

  test("usage counts cached tokens once, and a command shows as progress", (t) => {
    const { state, texts } = play(capture(t, "1.4.14-success-bash-usage"));
    expect(state.usage).toEqual([{ model: "muse-spark-1.3", input: 44_733, cached: 16_241, output: 210 }]);
    expect(texts("progress")).toEqual(["Running bash", expect.stringMatching(/^bash done: ls -R/)]);
  });

  test("an unknown model fails with its cure", (t) => {
    const { state } = play(capture(t, "1.4.7-failed-unknown-model"));
    expect(endingOf({ state, exit: { kind: "exited", code: 0 }, stderr: "", program: "muse", model: "x-0.9" })).toEqual(
      {
        kind: "failed",
        error: expect.stringMatching(/x-0.9 does not exist.*\/model/),
      },
    );
  });
});

test.for<[string, string[], string, string]>([
  [
    "replies are set apart",
    [delta("A."), task("model.meta.response"), delta("B."), completed("A.B.")],
    "A.\n\nB.",
    "A.\n\nB.",
  ],
  ["text that only the terminal has is streamed", [delta("Hel"), completed("Hello")], "Hello", "Hello"],
  ["an empty terminal keeps the deltas", [delta("Hello"), completed("")], "Hello", "Hello"],
  [
    "a retry's false start is dropped",
    [delta("Hel"), retry, delta("Hello"), completed("Hello")],
    "Hel\n\nHello",
    "Hello",
  ],
  ["the terminal wins a disagreement", [delta("Draft"), completed("Final")], "Draft", "Final"],
  ["nothing counts after the terminal", [completed("One"), delta("Two"), completed("Two")], "One", "One"],
  [
    "a subagent's records are not the reply",
    [delta("A"), delta("B", "sub"), completed("B", "sub"), completed("A")],
    "A",
    "A",
  ],
  ["a BOM, CRLF and noise are harmless", [`\uFEFF${delta("A")}\r`, "", "Updating…", '{"pay', completed("A")], "A", "A"],
])("%s", ([, lines, streamed, text]) => {
  expect(play(lines)).toMatchObject({ streamed, state: { terminal: { kind: "completed", text } } });
});

test("silence is expected only while a tool is open or a retry is not due", () => {
  let now = 0;
  const run = play([task("reminder.agent.x")], () => now);
  const after = (line: string) => (run.read(line), run.isWaiting());
  expect([after(""), after(task("tool.bash"))]).toEqual([false, true]);
  expect([after(record("task.lifecycle.failed", { task_id: "t" })), after(retry)]).toEqual([false, true]);
  now = 8000;
  expect([run.isWaiting(), run.state.terminal]).toEqual([false, undefined]);
});

test("a command that merely prints the sandbox's error is no warning", () => {
  const text = JSON.stringify({ command: "cat log", exit_code: 0, output: "sandbox enforcement unavailable" });
  expect(play([record("tool.result", { text })]).texts("warning")).toEqual([]);
});

test("no stream makes the reader throw, report nonsense or send a control code as progress", async () => {
  const { payload } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 1 }),
      fc.constantFrom("tool.\u001b[2J", "model.x", "retry_scheduled", 1e308, -1),
      tie("payload"),
      fc.array(tie("payload"), { maxLength: 2 }),
    ),
    payload: fc.dictionary(
      fc.constantFrom(
        ..."text event task_kind details phase facets retry_delay_ms models input_tokens cached_tokens reason".split(
          " ",
        ),
        ..."allowance window used_percent resets_at_ms correlation_facts tool_name edit_facts path".split(" "),
      ),
      tie("value"),
      { maxKeys: 5 },
    ),
  }));
  const type = fc.constantFrom(
    ..."run.output.delta run.usage tool.result turn.input.user task.lifecycle.proposed task.lifecycle.status".split(
      " ",
    ),
    ..."run.terminal.completed run.terminal.failed run.terminal.new".split(" "),
  );
  const whole = fc.tuple(type, payload).map(([name, fields]) => record(name, fields));
  const torn = fc.tuple(whole, fc.nat(120)).map(([line, at]) => line.slice(0, at));
  const lines = fc.array(fc.oneof({ arbitrary: whole, weight: 5 }, torn, fc.json(), fc.string({ unit: "binary" })));
  const check = (stream: string[]) => {
    const { state, events, texts } = play(stream);
    const kinds = events.map(({ kind }) => kind).filter((kind) => kind === "accepted" || kind === "text");
    expect(kinds.lastIndexOf("accepted")).toBe(kinds.length > 0 ? 0 : -1);
    expect(texts("progress").join("")).not.toMatch(/\p{Cc}/u);
    for (const used of state.usage ?? [])
      expect(Math.min(used.input, used.cached, used.output)).toBeGreaterThanOrEqual(0);
    const ending = endingOf({ state, exit: { kind: "exited", code: 0 }, stderr: "", program: "muse", model: "m" });
    expect(ending.kind === "completed").toBe(state.terminal?.kind === "completed");
  };
  await fc.assert(fc.property(lines, check), { seed: 11, numRuns: 500 });
}, 30_000);
