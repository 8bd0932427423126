import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import { knownCompanions } from "../../../adapters/companions/index.ts";
import { manualClock } from "../../../adapters/fake/clock.ts";
import { memoryFiles } from "../../../adapters/fake/file-system.ts";
import { scriptedHost } from "../../../adapters/fake/host.ts";
import { scriptedProcesses } from "../../../adapters/fake/process-runner.ts";
import { memoryArchive } from "../../../adapters/fake/session-archive.ts";
import { memorySession } from "../../../adapters/fake/session.ts";
import { piProfile } from "../../../adapters/pi/profile.ts";
import { genericProfile } from "../../../adapters/system/profile.ts";
import { createRecovery, type RecoveryPorts } from "../../../core/recovery/index.ts";
import { inspect as inspectWith } from "../../../core/recovery/saved/inspect.ts";
import type { HostProfile } from "../../../ports/host-profile.ts";
import type { SessionArchive } from "../../../ports/session-archive.ts";
import type { Draft, ToolCall } from "../../../ports/transcript.ts";

export const FIXTURES = path.resolve(import.meta.dirname, "../../fixtures/crashed-sessions");
export const PLACES = { home: "/home/me", agentDir: "/home/me/.pi/agent", tmpDir: "/tmp", env: {} };
const VOCABULARY = {
  profile: { ...piProfile(genericProfile, PLACES), holders: undefined },
  companions: knownCompanions,
};

export const inspect = (archive: SessionArchive, file: string) => inspectWith(archive, file, VOCABULARY);
export const profileWith = (more: Partial<HostProfile>) => ({ profile: { ...VOCABULARY.profile, ...more } });

export const user = (text = "Audit the project."): Draft => ({ kind: "user", text });
export const says = (text = "Done."): Draft => ({ kind: "reply", text, calls: [], stop: "stop" });
export const fails = (error = "429 rate limit"): Draft => ({
  kind: "reply",
  text: "",
  calls: [],
  stop: "error",
  error,
});
export const calls = (...made: ToolCall[]): Draft => ({ kind: "reply", text: "", calls: made, stop: "toolUse" });
export const note = (type: string, text: string, details?: unknown): Draft => ({ kind: "note", type, text, details });
export const record = (type: string, data: unknown): Draft => ({ kind: "record", type, data });
export const result = ({ id, tool }: ToolCall, text: string, details?: unknown, isError = false): Draft => ({
  kind: "result",
  callId: id,
  tool,
  text,
  details,
  isError,
});
export const step = (call: ToolCall, text: string, details?: unknown) => [calls(call), result(call, text, details)];

export const bash = (command: string): ToolCall => ({ id: `bash-${command.length}`, tool: "bash", args: { command } });
export const agentCall = (id: string, args = {}): ToolCall => ({
  id: `call-${id}`,
  tool: "Agent",
  args: { description: `work ${id}`, prompt: `Do ${id}.`, ...args },
});
export const spawn = (id: string, args = {}) =>
  step(agentCall(id, args), `Agent started in background.\nAgent ID: ${id}\nOutput file: /tmp/${id}.output`, {
    status: "background",
    agentId: id,
  });
export const ends = (id: string, status = "completed", more = {}) =>
  record("subagents:record", { id, description: `work ${id}`, status, result: `Result of ${id}`, ...more });
export const notifies = (id: string, status = "completed") => note("subagent-notification", "", { id, status });

export const job = (id: string, startedAt: number, status = "running") => ({
  id,
  startedAt,
  status,
  logPath: `/logs/${startedAt}.log`,
});
export const startJob = (id: string, startedAt: number) =>
  step(
    { id: `call-${startedAt}`, tool: "job_start", args: { command: "npm test" } },
    `Started job ${id} (`,
    job(id, startedAt),
  );

export function placed(...drafts: (Draft | Draft[])[]) {
  return memorySession({ now: () => 1000 }).append(...drafts.flat());
}

export function inspectDrafts(...drafts: (Draft | Draft[])[]) {
  return inspect(
    memoryArchive([{ path: "/s.jsonl", id: "s", cwd: "/project", entries: placed(...drafts) }]),
    "/s.jsonl",
  );
}

/** Recovery on the fakes, opened on a session that already holds `earlier`. There is no repository. */
export function openRecovery(earlier: (Draft | Draft[])[], overrides: Partial<RecoveryPorts> = {}) {
  const clock = manualClock();
  const saved = { id: "01234567-89ab-cdef", cwd: "/project", path: "/sessions/own.jsonl" };
  const session = memorySession({ ...saved, entries: placed(...earlier), now: () => clock.now() });
  const fakes = {
    clock,
    session,
    host: scriptedHost(),
    files: memoryFiles({ "/project/README.md": "" }),
    processes: scriptedProcesses(() => ({ exit: { kind: "exited", code: 128 } })),
    archive: memoryArchive([{ ...saved, entries: session.entries() }]),
    places: PLACES,
    ...VOCABULARY,
  };
  const ports = { ...fakes, ...overrides };
  const reports = () =>
    [...fakes.files.contents].filter(([file]) => file.endsWith("/report.md")).map(([, text]) => text);
  return { ...fakes, ports, reports, recovery: createRecovery(ports) };
}

export function scratchFolder(): string {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-test-")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function saved(content: string | Buffer, folder = scratchFolder(), name = "session.jsonl") {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${folder}/${name}`, content);
  return `${folder}/${name}`;
}

/** The lines of a Pi session file that holds these entries, or messages, one after the other. */
export function piLines(header: object, ...items: Record<string, unknown>[]): string[] {
  const timestamp = "2030-01-01T00:00:00.000Z";
  const entries = items.map((item, index) => ({
    type: "message",
    id: `e${index}`,
    parentId: index > 0 ? `e${index - 1}` : null,
    timestamp,
    ...(item.role ? { message: { ...item, timestamp: 1 } } : item),
  }));
  return [{ type: "session", version: 3, id: "s", timestamp, cwd: "/project", ...header }, ...entries].map((entry) =>
    JSON.stringify(entry),
  );
}

export const piCall = (id: string, name: string, args = {}) => ({
  role: "assistant",
  content: [{ type: "toolCall", id, name, arguments: args }],
  stopReason: "toolUse",
});
export const piResult = (toolCallId: string, toolName: string, text: string, details = {}, isError = false) => ({
  role: "toolResult",
  toolCallId,
  toolName,
  content: [{ type: "text", text }],
  details,
  isError,
});
