import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, rmSync } from "node:fs";
import { constants } from "node:os";
import { shellWord } from "../../core/index.ts";
import type { CommandPorts } from "./console.ts";
import { folderOf } from "./saved-runs.ts";

/** Set for the process in the background, which has a channel of Node's to the one that waits for its start. */
const DETACHED = "PI_STAMINA_DETACHED";
const FORWARDED = ["SIGINT", "SIGTERM"] as const;

export function logsFolder(ports: CommandPorts): string {
  return `${folderOf(ports)}/logs`;
}

/** Whether this is the process that `--detach` has started. Asking removes the sign, so that no child inherits it. */
export function isInBackground(): boolean {
  const isDetached = process.env[DETACHED] !== undefined && process.connected === true;
  delete process.env[DETACHED];
  return isDetached;
}

/** In the background: lets the waiting command return. `sessionOptions` name the session, if it is saved. */
export function announceStart(sessionOptions: string): void {
  // Given a callback, a send to a parent that has gone does not throw.
  if (process.connected) process.send?.({ sessionOptions }, () => process.connected && process.disconnect?.());
}

/**
 * `--detach`: makes the same call again in a process that outlives the terminal, and waits until its run has started.
 * So every check of the call is made once, in that process. If it ends first, its output and exit code become ours.
 */
export async function detach({ readsInput }: { readsInput: boolean }, ports: CommandPorts): Promise<number> {
  const time = new Date(ports.clock.now()).toISOString().replaceAll(/[:.]/g, "-");
  const log = `${logsFolder(ports)}/${time}-${process.pid}.log`;
  await ports.files.appendText(log, "");
  const output = openSync(log, "a");
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    windowsHide: true,
    env: { ...process.env, [DETACHED]: "1" },
    stdio: [readsInput && !process.stdin.isTTY ? "inherit" : "ignore", output, output, "ipc"],
  });
  closeSync(output);

  let shown = 0;
  function showLog(): void {
    const written = readFileSync(log);
    process.stderr.write(written.subarray(shown));
    shown = written.length;
  }
  const showing = setInterval(showLog, 200);
  const forward = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of FORWARDED) process.on(signal, forward);
  const first = await new Promise<{ sessionOptions: string } | { exitCode: number }>((resolve, reject) => {
    child.once("message", resolve).once("error", reject);
    child.once("exit", (code, signal) => resolve({ exitCode: code ?? 128 + (signal ? constants.signals[signal] : 0) }));
  }).finally(() => {
    clearInterval(showing);
    for (const signal of FORWARDED) process.off(signal, forward);
  });
  showLog();

  if ("exitCode" in first) {
    rmSync(log, { force: true });
    return first.exitCode;
  }
  if (child.connected) child.disconnect();
  child.unref();
  const command = (name: string): string => `pi-stamina ${name} ${first.sessionOptions}`.trimEnd();
  const lines = [
    `The run goes on in the background, in process ${child.pid}. Its log: ${shellWord(log)}`,
    `To follow it:   ${command("watch")}`,
    `To speak to it: ${command("say")} "your message"`,
    `To stop it:     ${command("stop")}`,
  ];
  process.stdout.write(`${lines.join("\n")}\n`);
  return 0;
}
