// How the handoff's costs change when a session is ten times as long.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { normalizeContext } from "@earendil-works/pi-ai";
import { convertToLlm, SessionManager } from "@earendil-works/pi-coding-agent";
import { scriptedHost } from "../../adapters/fake/host.ts";
import { scriptedProcesses } from "../../adapters/fake/process-runner.ts";
import { piSession } from "../../adapters/pi/session/store.ts";
import { systemClock } from "../../adapters/system/clock.ts";
import { registerMuse } from "../../composition/muse.ts";
import { missedOf } from "../../core/handoff/missed.ts";
import { promptFor } from "../../core/handoff/prompt.ts";
import { defaultSettings } from "../../core/settings/schema.ts";
import type { Figure } from "./figure.ts";

const MESSAGES = 20_000;
const ROUNDS = 60;
const WANTED = 2;

/** Does the work once, and returns the milliseconds that count. */
type Trial = () => number | Promise<number>;

export async function handoffFigures(): Promise<Figure[]> {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-bench-"));
  const detach: (() => Promise<void>)[] = [];
  try {
    return [
      await compare("The fold for a new Muse session", foldTrial),
      await compare("Pi's request to Muse's spawn", (size) => spawnTrial(size, home, detach)),
    ];
  } finally {
    for (const end of detach) await end();
    fs.rmSync(home, { recursive: true, force: true });
  }
}

/** The two sizes take turns, so that a busy machine slows both. */
async function compare(name: string, prepare: (size: number) => Trial | Promise<Trial>): Promise<Figure> {
  const trials = [await prepare(MESSAGES), await prepare(MESSAGES / 10)];
  const times: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) for (const at of [0, 1]) times[at]!.push(await trials[at]!());
  const [large, small] = times.map((all) => all.sort((a, b) => a - b)[ROUNDS / 2]!) as [number, number];
  return {
    figure: `${name}, ${MESSAGES.toLocaleString("en")} messages: ${large.toFixed(2)} ms`,
    baseline: `${(MESSAGES / 10).toLocaleString("en")} messages: ${small.toFixed(2)} ms`,
    ratio: large / small,
    wanted: `at most ${WANTED}`,
    holds: large / small <= WANTED,
  };
}

function foldTrial(size: number): Trial {
  const { session } = longSession(size, os.tmpdir());
  session.branch();
  return () => {
    const start = performance.now();
    promptFor(missedOf(session.branch(), null, "muse-code", {}), "");
    return performance.now() - start;
  };
}

/** A resumed turn through the provider as Pi calls it, with everything real up to the process runner. */
async function spawnTrial(size: number, home: string, detach: (() => Promise<void>)[]): Promise<Trial> {
  const { manager, session } = longSession(size, home);
  let spawnedAt = 0;
  const processes = scriptedProcesses(({ args }) => {
    if (args.includes("--help")) return { stdout: "--json" };
    spawnedAt = performance.now();
    const log = path.join(home, "muse/sessions/2030/01/01", args[args.indexOf("--session-id") + 1]!);
    fs.mkdirSync(log, { recursive: true });
    fs.writeFileSync(path.join(log, "session.jsonl"), "{}\n");
    return { stdout: JSON.stringify({ payload_type: "run.terminal.completed", payload: { text: "Done." } }) };
  });
  let provider: any;
  const pi: any = { registerFlag() {}, getFlag() {}, registerProvider: (one: unknown) => (provider = one) };
  const places = { home, agentDir: home, tmpDir: home, env: { XDG_DATA_HOME: home, PI_MUSE_BINARY: process.execPath } };
  const outside = await registerMuse(pi, { places, processes, clock: systemClock });
  const ctx: any = { sessionManager: manager };
  const host = { ...scriptedHost(), requests: { awaitsProvider: () => true, addWholeBody() {} } };
  detach.push(outside.attach({ ctx, session, host, settings: defaultSettings, sentForm: (message) => message }));

  return async () => {
    manager.appendMessage({ role: "user", content: "Next", timestamp: Date.now() });
    const context = normalizeContext({ messages: convertToLlm(manager.buildSessionContext().messages) });
    const start = performance.now();
    const options = { sessionId: session.id, convertToLlm };
    const reply = await provider.streamSimple(provider.getModels()[0], context, options).result();
    if (reply.stopReason !== "stop") throw new Error(reply.errorMessage);
    manager.appendMessage(reply);
    return spawnedAt - start;
  };
}

/** Turns of ten messages, compacted every 1,000 messages, as a real window would force. */
function longSession(size: number, cwd: string) {
  const manager = SessionManager.inMemory(cwd);
  const content = [{ type: "text", text: "Some words of the conversation. ".repeat(20) }];
  for (let at = 0; at < size; at++) {
    const role = at % 10 === 0 ? "user" : at % 2 === 1 ? "assistant" : "toolResult";
    const message: any = { role, content, timestamp: at, toolName: "bash", stopReason: "stop" };
    const id = manager.appendMessage(role === "toolResult" ? { ...message, toolCallId: `call-${at}` } : message);
    if (at % 1000 === 0) manager.appendCompaction("What happened so far.", id, 0);
  }
  return { manager, session: piSession(manager, (type, data) => void manager.appendCustomEntry(type, data)) };
}
