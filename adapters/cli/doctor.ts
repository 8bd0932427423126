import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import * as v from "valibot";
import {
  ANSWER_TOOL,
  DOCTOR_COMMAND,
  DOCTOR_TOKENS,
  DOCTOR_VARIABLE,
  type DoctorFinding,
  ENDING_SIGNALS,
  EXIT_CODES,
  FINDING,
  FINDING_SCHEMA,
  messageOf,
  oneLine,
  readSettingsFile,
  RECALL_TOOL,
  SAMPLE_TOOL,
  STATE_TOOL,
} from "../../core/index.ts";
import type { Finished } from "../../ports/process-runner.ts";
import { type CommandPorts, printJson, UsageError, warn } from "./console.ts";
import { parsePiArguments } from "./pi-arguments.ts";

const TIMEOUT_MS = 30 * 60_000;
/** Pi's options whose value may be a path, which would mean another in the scratch folder. */
const PATH_OPTIONS = ["-e", "--extension", "--skill", "--system-prompt", "--append-system-prompt"];
/** No tool that acts, and nothing that only makes each request longer. */
const CONFINEMENT = [
  ["--tools", [SAMPLE_TOOL, ANSWER_TOOL, STATE_TOOL, RECALL_TOOL].join()],
  ["--no-mcp", "--no-skills", "--no-context-files"],
].flat();

const FINDING_EVENT = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    type: v.literal("entry_appended"),
    entry: v.object({ customType: v.literal(FINDING), data: FINDING_SCHEMA }),
  }),
);

interface DoctorCall {
  program: string;
  piOptions: string[];
  hasCostBudget: boolean;
  tell(finding: DoctorFinding): void;
}

/** `pi-stamina doctor`: tries the user's own provider with each kind of request that we make. */
export async function doctor(args: string[], given: CommandPorts): Promise<number> {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const options = { json: { type: "boolean" }, pi: { type: "string" } } as const;
  if (args.slice(0, end).some((arg) => /^--(?:model|provider|thinking)\b/.test(arg)))
    throw new UsageError("Pi's options go after --, as in: pi-stamina doctor -- --model NAME");
  const { json, pi = "pi" } = parseArgs({ args: args.slice(0, end), options }).values;
  const { options: piOptions, agentDir, messages, files, session } = parsePiArguments(args.slice(end + 1));
  const [stray] = [...messages, ...files, ...Object.keys(session)];
  if (stray !== undefined)
    throw new UsageError(`doctor has its own prompts and a scratch session, so it cannot take "${stray}"`);
  const ports = agentDir === undefined ? given : given.inAgentDir(agentDir);

  const findings: DoctorFinding[] = [];
  function tell(finding: DoctorFinding): void {
    findings.push(finding);
    if (!json) process.stdout.write(linesOf(finding));
    else if (finding.check === "plan") warn(finding.text);
  }

  warn(`Trying your provider in a scratch session. It spends under ${DOCTOR_TOKENS.toLocaleString("en-US")} tokens.`);
  const settings = ports.settings();
  settingsFindings([...(await settings.load()), ...(await problemsInPisFiles(ports))]).forEach(tell);
  const call = {
    program: /[/\\]/.test(pi) ? resolve(ports.cwd, pi) : pi,
    piOptions: withAbsolutePaths(piOptions, ports.cwd),
    hasCostBudget: settings.current().budget.maxCost !== null,
    tell,
  };
  const ended = await examineInScratch(call, ports);
  if (ended.exit.kind === "cancelled") return EXIT_CODES.stopped;
  if (findings.at(-1)?.check !== "spent") tell(piFailure(ended, pi));

  const ok = findings.every(({ status }) => status !== "failed");
  if (json) printJson({ version: 1, ok, findings });
  return ok ? 0 : 1;
}

async function problemsInPisFiles({ files, places }: CommandPorts): Promise<string[]> {
  const read = (name: string) => readSettingsFile(files, join(places.agentDir, name)).then(() => [], messageOf);
  return (await Promise.all(["settings.json", "models.json"].map(read))).flat();
}

function settingsFindings(problems: readonly string[]): DoctorFinding[] {
  if (problems.length === 0) return [{ check: "settings", status: "ok", text: "Your settings can be read" }];
  return problems.map((text) => ({ check: "settings", status: "failed", text, fix: "correct that in the file" }));
}

function withAbsolutePaths(options: readonly string[], cwd: string): string[] {
  return options.map((value, index) => {
    const isPath = PATH_OPTIONS.includes(options[index - 1] ?? "") && value && existsSync(resolve(cwd, value));
    return isPath ? resolve(cwd, value) : value;
  });
}

/** Runs Pi in a folder of its own, which is gone afterwards, however it ends. */
async function examineInScratch(call: DoctorCall, ports: CommandPorts): Promise<Omit<Finished, "stdout">> {
  const { places, processes, packageRoot } = ports;
  const stop = new AbortController();
  const onSignal = (): void => stop.abort();
  const scratch = await mkdtemp(join(places.tmpDir, "pi-stamina-doctor-"));
  for (const signal of ENDING_SIGNALS) process.on(signal, onSignal);
  try {
    const cwd = join(scratch, "work");
    await mkdir(cwd);
    const session = ["--session-dir", join(scratch, "sessions"), "--mode", "json"];
    const args = [...call.piOptions, "-e", packageRoot, ...CONFINEMENT, ...session, "--", `/${DOCTOR_COMMAND}`];
    const env = {
      [DOCTOR_VARIABLE]: call.hasCostBudget ? "cost-budget" : "plain",
      PI_CODING_AGENT_DIR: places.env.PI_CODING_AGENT_DIR && places.agentDir,
    };
    const command = { program: call.program, args, cwd, env, timeoutMs: TIMEOUT_MS, signal: stop.signal };
    return await processes.stream(command, (line) => {
      const event = v.safeParse(FINDING_EVENT, line);
      if (event.success) call.tell(event.output.entry.data);
    });
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
    await rm(scratch, { recursive: true, force: true });
  }
}

function piFailure({ exit, stderr }: Omit<Finished, "stdout">, program: string): DoctorFinding {
  if (exit.kind === "not-started")
    return {
      check: "pi",
      status: "failed",
      text: `${program} could not be started: ${exit.reason}`,
      fix: "install Pi, or name it with --pi",
    };
  const how = exit.kind === "timed-out" ? "did not end in time" : "ended before the doctor had finished";
  const said = oneLine(stderr.slice(-1000), 1000);
  const fix = "mend what Pi says, or look for the extension at fault, starting from -- --no-extensions";
  return { check: "pi", status: "failed", text: `Pi ${how}${said && `: ${said}`}`, fix };
}

function linesOf({ check, status, text, fix }: DoctorFinding): string {
  const advice = fix ? ` -> ${fix}` : "";
  const mark = status === "failed" ? "FAILED" : status;
  return `${mark.padEnd(8)}${check.padEnd(14)}${oneLine(text + advice, 2000)}\n`;
}
