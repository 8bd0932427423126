import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

export type Mode = "rpc" | "print" | "json" | "run";
export type PiEvent = { type: string; [field: string]: any };
export type DialogAnswer = { value: string } | { confirmed: boolean } | { cancelled: true };

export type PiCommand = {
  argv: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  mode: Mode;
  onDialog?: (dialog: PiEvent) => DialogAnswer | undefined;
};

const DIALOGS = new Set(["select", "confirm", "input", "editor"]);
const QUIET_MS = 50;
const GRACE_MS = 10_000;

/** One running Pi: what it has printed so far, and the means to talk to it. */
export class PiProcess {
  stdout = "";
  stderr = "";
  /** Every line printed in RPC or JSON mode. */
  readonly events: PiEvent[] = [];
  /** The exit code or the signal. Undefined while it runs. */
  exit: number | string | undefined;
  readonly mode: Mode;
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<void>;

  #partialLine = "";
  #busy = false;
  /** Counts the starts and ends of runs and compactions. */
  #transitions = 0;
  #commands = 0;
  #responses = new Map<string, (response: PiEvent) => void>();
  #onDialog: PiCommand["onDialog"];

  constructor({ argv, cwd, env, mode, onDialog }: PiCommand) {
    this.mode = mode;
    this.#onDialog = onDialog;
    this.child = spawn(process.execPath, argv, { cwd, env });
    this.child.stdin.on("error", () => {}); // Pi may exit before it reads.
    this.child.stdout.setEncoding("utf8").on("data", (text: string) => this.#onOutput(text));
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => (this.stderr += text));
    this.exited = new Promise((resolve) => {
      this.child.on("close", (code, signal) => {
        this.exit = code ?? signal ?? undefined;
        resolve();
      });
    });
  }

  /** Sends an RPC command and resolves with its response. Rejects if Pi exits first. */
  async rpc(command: PiEvent): Promise<PiEvent> {
    const id = `lab-${++this.#commands}`;
    const responded = new Promise<PiEvent>((resolve) => this.#responses.set(id, resolve));
    this.#send({ id, ...command });
    const response = await Promise.race([responded, this.exited]);
    if (!response) throw new Error(`Pi exited (${this.exit}) before it answered ${command.type}.\n${this.stderr}`);
    return response;
  }

  answer(dialog: PiEvent, answer: DialogAnswer): void {
    this.#send({ type: "extension_ui_response", id: dialog.id, ...answer });
  }

  /**
   * True once Pi has exited or, over RPC, is at rest. An extension may start a run just after the last one settled, so
   * Pi is asked on both sides of a short pause. Its answers, unlike the pause, stretch with the machine's load.
   */
  async isSettled(quietMs = QUIET_MS): Promise<boolean> {
    if (this.exit !== undefined) return true;
    if (this.mode !== "rpc" || this.#busy) return false;
    const before = this.#transitions;
    if (!(await this.#saysIdle())) return false;
    await sleep(quietMs);
    return (await this.#saysIdle()) && this.#transitions === before;
  }

  /** Ends Pi as a user would: an idle RPC client hangs up, anyone else sends SIGTERM. */
  async stop(): Promise<void> {
    if (this.exit !== undefined) return;
    if (this.mode === "rpc" && !this.#busy) this.child.stdin.end();
    else this.child.kill("SIGTERM");
    await Promise.race([this.exited, sleep(GRACE_MS, undefined, { ref: false })]);
    await this.kill();
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    // A surviving grandchild would hold the pipes open.
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    await this.exited;
  }

  async #saysIdle(): Promise<boolean> {
    const state = await this.rpc({ type: "get_state" }).catch(() => undefined);
    return state !== undefined && !state.data.isStreaming && !state.data.isCompacting;
  }

  #send(line: object): void {
    this.child.stdin.write(`${JSON.stringify(line)}\n`);
  }

  #onOutput(text: string): void {
    this.stdout += text;
    if (this.mode !== "rpc" && this.mode !== "json") return;
    const end = text.lastIndexOf("\n") + 1;
    if (end === 0) return void (this.#partialLine += text);
    const events = parseLines(this.#partialLine + text.slice(0, end));
    this.#partialLine = text.slice(end);
    for (const event of events) this.#onEvent(event);
  }

  #onEvent(event: PiEvent): void {
    this.events.push(event);
    if (event.type === "response") this.#responses.get(event.id)?.(event);
    if (event.type === "agent_start" || event.type === "agent_settled") this.#busy = event.type === "agent_start";
    if (/^(agent|compaction)_/.test(event.type)) this.#transitions++;
    const answer = isDialog(event) && this.#onDialog?.(event);
    if (answer) this.answer(event, answer);
  }
}

export const isDialog = (event: PiEvent) => event.type === "extension_ui_request" && DIALOGS.has(event.method);

export function parseLines(text: string): PiEvent[] {
  return text.split("\n").flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      return []; // Blank, or torn on purpose.
    }
  });
}
