// What pi-stamina costs and saves inside real Pi, against an instant scripted model.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { type Lab, type Launch, type Scenario, task, withLab } from "../lab/index.ts";
import { ROOT } from "../lab/launch.ts";
import { atMost, type Figure, inTurns } from "./figure.ts";
import { LINEAR } from "./sessions.ts";

export const CLI = `${ROOT}/dist/composition/cli.js`;
const OURS: Launch = {};
const ALONE: Launch = { stamina: false };
const EMPTY_HANDLERS = `export default (pi) => {
  const events = "input agent_start turn_start context after_provider_response message_update message_end tool_call turn_end agent_before_settle agent_settled";
  for (const event of events.split(" ")) pi.on(event, () => {});
};`;

type History = { entries: number; resultChars: number };

/** Runs a task to its end, on top of `history` if given, and reads a figure from the lab. */
function measure(scenario: Scenario, read: (lab: Lab, launchedAt: number) => number, history?: History) {
  return (launch: Launch, files = {}) =>
    () =>
      withLab({ ...scenario, files, timeoutMs: 300_000 }, async (lab) => {
        const args = history ? ["--session", writeSession(lab, history)] : [];
        const launchedAt = Date.now();
        await lab.start({ ...launch, args });
        await lab.expectFinished();
        return read(lab, launchedAt);
      });
}

/** Milliseconds from each reply to the agent's next request. */
function gaps(lab: Lab): number[] {
  const requests = lab.requests("agent");
  return requests.slice(1).map((request, index) => request.at - requests[index]!.answeredAt!);
}
const total = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

export async function pauseFigures(): Promise<Figure[]> {
  const pause = measure({ model: "medium", steps: 60, bytes: 3800, delayMs: { agent: 300, summary: 2000 } }, (lab) =>
    Math.max(...gaps(lab)),
  );
  return [atMost(0.04, "Longest pause across a compaction", "Pi alone", await inTurns(3, pause(OURS), pause(ALONE)))];
}

export async function turnFigures(): Promise<Figure[]> {
  // With a budget, every policy has something to look at.
  const settings = { budget: { maxTurns: 1000, maxHours: 8 } };
  const turns = (history?: History) =>
    measure({ steps: 200, bytes: 1000, settings }, (lab) => total(gaps(lab)), history);
  const long = turns({ entries: 20_000, resultChars: 200 });
  const withEmptyHandlers = long(ALONE, { "agent/extensions/empty.ts": EMPTY_HANDLERS });
  return [
    atMost(1.1, "200 instant turns", "Pi alone", await inTurns(11, turns()(OURS), turns()(ALONE))),
    atMost(1.1, "The same on 20,000 entries", "Empty handlers", await inTurns(3, long(OURS), withEmptyHandlers)),
  ];
}

export async function launchFigures(): Promise<Figure[]> {
  const launch = (history?: History) =>
    measure({ steps: 1 }, (lab, launchedAt) => lab.requests()[0]!.at - launchedAt, history);
  const resume = launch({ entries: 20_000, resultChars: 9500 });
  return [
    atMost(1.2, "Launch to first request", "Pi alone", await inTurns(11, launch()(OURS), launch()(ALONE))),
    atMost(1.15, "The same, resuming 100 MB", "Pi alone", await inTurns(5, resume(OURS), resume(ALONE))),
  ];
}

export async function commandFigures(): Promise<Figure[]> {
  const whole = measure({ steps: 1 }, (_lab, launchedAt) => Date.now() - launchedAt);
  const resume = (entries: number) => () =>
    withLab({ steps: 1 }, async (lab) => {
      const args = [CLI, "resume", "--session", writeSession(lab, { entries, resultChars: 9500 }), task(1)];
      const launchedAt = Date.now();
      await promisify(execFile)(process.execPath, args, { cwd: lab.path("project"), env: lab.env });
      return Date.now() - launchedAt;
    });
  return [
    atMost(
      1.74,
      "A one-step task under run, start to exit",
      "pi -p alone",
      await inTurns(7, whole({ mode: "run", cli: CLI }), whole(ALONE)),
    ),
    atMost(LINEAR, "resume at 100 MB, start to exit", "10 MB", await inTurns(3, resume(20_000), resume(2000))),
  ];
}

export async function tokenFigures(): Promise<Figure[]> {
  const first = measure({ steps: 1 }, (lab) => lab.requests()[0]!.tokens);
  const all = measure({ steps: 200, bytes: 12_000 }, (lab) => total(lab.requests().map(({ tokens }) => tokens)));
  const [ours, alone] = await inTurns(1, first(OURS), first(ALONE));
  const added = atMost(Infinity, `First request, ${ours - alone} tokens added`, "Pi alone", [ours, alone], "tokens");
  return [
    { ...added, wanted: "at most 200 added", holds: ours - alone <= 200 },
    // A summary sends the agent's last request again and is read from the cache, so this count is not the bill.
    atMost(
      Infinity,
      "Sent for a 200-step task, summaries included",
      "Pi alone",
      await inTurns(1, all(OURS), all(ALONE)),
      "tokens",
    ),
  ];
}

/** A long finished session that has just been compacted, as Pi would have saved it. */
export function writeSession(lab: Lab, { entries, resultChars }: History): string {
  const timestamp = "2026-01-01T00:00:00.000Z";
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cost };
  const reply = { role: "assistant", api: "openai-completions", provider: "mock", model: "big", usage, timestamp: 1 };
  const lines = [
    JSON.stringify({ type: "session", version: 3, id: crypto.randomUUID(), timestamp, cwd: lab.path("project") }),
  ];
  const add = (entry: object) => {
    const parentId = lines.length > 1 ? `e${lines.length - 1}` : null;
    lines.push(JSON.stringify({ type: "message", id: `e${lines.length}`, parentId, timestamp, ...entry }));
  };

  add({ message: { role: "user", content: "An earlier task.", timestamp: 1 } });
  while (lines.length < entries) {
    const id = `old-${lines.length}`;
    add({
      message: {
        ...reply,
        content: [{ type: "toolCall", id, name: "bash", arguments: { command: `make part-${lines.length % 500}` } }],
        stopReason: "toolUse",
      },
    });
    const content = [{ type: "text", text: "a line of output\n".repeat(resultChars / 17) }];
    add({ message: { role: "toolResult", toolCallId: id, toolName: "bash", content, isError: false, timestamp: 1 } });
  }
  add({ message: { ...reply, content: [{ type: "text", text: "Done." }], stopReason: "stop" } });
  add({
    type: "compaction",
    summary: "An earlier task was done.",
    firstKeptEntryId: `e${lines.length - 1}`,
    tokensBefore: 1,
  });
  const path = lab.path("sessions/long.jsonl");
  fs.writeFileSync(path, `${lines.join("\n")}\n`);
  return path;
}
