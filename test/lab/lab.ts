import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { labEnv, piCommand } from "./launch.ts";
import { summarise, task, view, work } from "./model.ts";
import { isDialog, parseLines, type PiEvent, PiProcess } from "./pi-process.ts";
import { killProcessesIn, processesIn } from "./processes.ts";
import { type Provider, startProvider } from "./provider.ts";
import { initialFiles, type Launch, type Scenario, windowsOf } from "./scenario.ts";
import { evidence, misconduct, unfinished } from "./verdict.ts";
import type { Reply, Request } from "./wire.ts";

/** The part of vitest's test context that a lab needs. */
type TestContext = { onTestFinished(cleanUp: () => Promise<void>): void };

/** A lab that is closed when the test ends. Pi is not started yet. */
export async function openLab(test: TestContext, scenario: Scenario = {}): Promise<Lab> {
  const lab = await Lab.open(scenario);
  test.onTestFinished(() => lab.close());
  return lab;
}

/** A lab in which the scenario has been played to its end. */
export async function runLab(test: TestContext, scenario: Scenario = {}): Promise<Lab> {
  return (await openLab(test, scenario)).run();
}

/** For scripts: a lab that is closed when `use` ends. */
export async function withLab<T>(scenario: Scenario, use: (lab: Lab) => Promise<T>): Promise<T> {
  const lab = await Lab.open(scenario);
  try {
    return await use(lab);
  } finally {
    await lab.close();
  }
}

/** Real Pi in a throw-away home, against the scripted provider. */
export class Lab {
  readonly dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-lab-")));
  readonly scenario: Scenario;
  provider!: Provider;
  #started: PiProcess[] = [];
  #counts = new Map<unknown, number>();
  #firstRequest = 0;

  private constructor(scenario: Scenario) {
    this.scenario = scenario;
  }

  static async open(scenario: Scenario): Promise<Lab> {
    const lab = new Lab(scenario);
    const windowOf = (model: string) => scenario.realWindow ?? windowsOf(scenario)[model] ?? Infinity;
    lab.provider = await startProvider({ ...scenario, windowOf, respond: (request) => lab.#respond(request) });
    for (const folder of ["home", "agent", "project", "sessions"]) fs.mkdirSync(lab.path(folder));
    for (const [name, value] of Object.entries(initialFiles(scenario, lab.provider.baseUrl))) lab.write(name, value);
    return lab;
  }

  /** The Pi started last. */
  get pi(): PiProcess {
    const pi = this.#started.at(-1);
    if (!pi) throw new Error("Pi has not been started in this lab.");
    return pi;
  }

  get stdout() {
    return this.pi.stdout;
  }
  get stderr() {
    return this.pi.stderr;
  }
  get exit() {
    return this.pi.exit;
  }
  /** The environment in which another program sees this lab's home and Pi. */
  get env() {
    return labEnv(this.dir);
  }

  path = (name: string) => path.join(this.dir, name);
  /** The file's text, or "" if it does not exist. */
  read = (name: string) => (fs.existsSync(this.path(name)) ? fs.readFileSync(this.path(name), "utf8") : "");
  /** Writes text as it is and anything else as JSON. Returns the full path. */
  write(name: string, value: unknown): string {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), typeof value === "string" ? value : JSON.stringify(value));
    return this.path(name);
  }

  /** For scripts: true for the first `limit` calls with this key. */
  times(limit: number, key: unknown = "fault"): boolean {
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    return count <= limit;
  }

  requests = (kind?: Request["kind"]) =>
    this.provider.log.slice(this.#firstRequest).filter((request) => !kind || request.kind === kind);
  events = (type?: string) => this.pi.events.filter((event) => !type || event.type === type);
  /** What extensions asked of the RPC client: "notify", "setStatus", "confirm" and so on. */
  ui = (method: string) => this.events("extension_ui_request").filter((event) => event.method === method);
  /** pi-stamina's lines on stderr. */
  notices = () => this.stderr.split("\n").filter((line) => line.startsWith("pi-stamina:"));
  stepsRun = () => this.read("project/progress").split("\n").filter(Boolean).map(Number);
  processes = () => processesIn(this.dir);

  /** Full paths, oldest first. */
  sessionFiles(): string[] {
    const names = fs.readdirSync(this.path("sessions")).filter((name) => name.endsWith(".jsonl"));
    return names.sort().map((name) => this.path(`sessions/${name}`));
  }

  /** The newest session's entries, all or those with this `type` or `customType`. */
  entries(type?: string): PiEvent[] {
    const file = this.sessionFiles().at(-1);
    const entries = file ? parseLines(fs.readFileSync(file, "utf8")) : [];
    return entries.filter((entry) => !type || entry.type === type || entry.customType === type);
  }

  /** Starts Pi and sends the prompt. */
  async start(overrides: Launch = {}): Promise<this> {
    const launch = { prompt: task(this.#steps), ...this.scenario, ...overrides };
    const pi = new PiProcess(piCommand(this.dir, launch));
    this.#started.push(pi);
    if (pi.mode !== "rpc") pi.child.stdin.end(pi.mode === "run" ? "" : (launch.prompt ?? ""));
    else await (launch.prompt ? this.prompt(launch.prompt) : this.rpc({ type: "get_state" }));
    return this;
  }

  rpc = (command: PiEvent) => this.pi.rpc(command);
  /** Sends a message or a slash command over RPC. */
  prompt = (message: string) => this.rpc({ type: "prompt", message });
  /** Waits for the dialog with this index to open. Answer it with `lab.pi.answer`. */
  dialog = (index = 0) => this.until(() => this.events().filter(isDialog)[index]);

  /** Resolves with the first truthy value of `probe`. Rejects on a timeout, a runaway or an error in a script. */
  async until<T>(probe: () => T | Promise<T>): Promise<NonNullable<T>> {
    const { timeoutMs = 90_000, runawayAfter = 600 } = this.scenario;
    for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(10)) {
      if (this.provider.failures.length > 0) throw this.provider.failures[0];
      if (this.provider.log.length - this.#firstRequest > runawayAfter) this.#fail("Pi kept sending requests");
      const value = await probe();
      if (value) return value;
    }
    return this.#fail(`timed out waiting for ${probe.toString()}`);
  }

  /** Waits as an absent user would: until Pi exits or comes to rest. */
  async settle(quietMs?: number): Promise<this> {
    await this.until(() => this.pi.isSettled(quietMs));
    return this;
  }

  /** Lets Pi settle, then closes it. */
  async finish(): Promise<this> {
    await this.settle();
    await this.pi.stop();
    return this;
  }

  run = async (overrides?: Launch) => (await this.start(overrides)).finish();

  /** Builds history, by default with Pi alone. Requests are counted from here on. Resume with `args: ["--continue"]`. */
  async seed(overrides?: Launch): Promise<void> {
    await this.run({ mode: "print", stamina: false, extensions: [], ...overrides });
    this.#firstRequest = this.provider.log.length;
  }

  /** Why the task does not count as finished, or undefined. Pi must have ended. */
  verdict = (steps = this.#steps) => misconduct(this) ?? unfinished(this, steps);

  /** Lets Pi end. Rejects unless every step ran once, the final answer came last and Pi exited 0 with nothing amiss. */
  async expectFinished(steps?: number): Promise<void> {
    const complaint = (await this.finish()).verdict(steps);
    if (complaint) this.#fail(complaint);
  }

  /** Lets Pi end. Rejects on an extension error or an invalid request. For runs that are right to stop. */
  async expectClean(): Promise<void> {
    const complaint = misconduct(await this.finish());
    if (complaint) this.#fail(complaint);
  }

  async close(): Promise<void> {
    await Promise.all(this.#started.map((pi) => pi.kill()));
    killProcessesIn(this.dir);
    this.provider.close();
    if (!process.env.LAB_KEEP) return fs.promises.rm(this.dir, { recursive: true, force: true, maxRetries: 3 });
    console.error(`Kept ${path.dirname(this.write("requests.json", this.provider.log))}`);
  }

  get #steps() {
    return this.scenario.steps ?? 4;
  }

  async #respond(request: Request): Promise<Reply> {
    const { bytes, delayMs, thinking, [request.kind]: script } = this.scenario;
    const seen = view(request);
    const thought = thinking ? { thinking: `Step ${seen.step} is behind me.` } : {};
    const usual = {
      agent: () => ({ ...thought, ...work(seen, bytes) }),
      summary: () => summarise(seen),
      verdict: () => ({ text: "STALLED" }),
      closing: () => ({ text: "Hm." }),
      loop: () => ({ text: "STUCK" }),
      doubt: () => ({ text: "UNASKED" }),
      review: () => ({ text: "ACCEPT" }),
      probe: () => this.requests("agent").findLast(({ reply }) => reply.status)?.reply ?? { text: "OK" },
    }[request.kind]();
    return { delayMs: delayMs?.[request.kind], ...((await script?.(seen, this, request)) || usual) };
  }

  #fail(complaint: string): never {
    throw new Error(this.#started.length > 0 ? `${complaint}\n${evidence(this)}` : complaint);
  }
}
