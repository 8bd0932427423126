// Plays a scenario and tells it from the provider's log, Pi's stderr and the steps that really ran.
import { type Call, type Exchange, type Lab, type Scenario, withLab } from "../lab/index.ts";

export type Line = { who: "model" | "provider" | "pi-stamina"; text: string; at: number };

export type Account = {
  lines: Line[];
  /** Why the task does not count as finished. */
  complaint: string | undefined;
  exit: number | string | undefined;
};

const QUESTIONS: Record<string, string> = {
  verdict: "whether it has stalled",
  closing: "how the task stands",
  doubt: "whether the user asked for that change",
};

export function play(scenario: Scenario, prepare?: (lab: Lab) => unknown): Promise<Account> {
  return withLab({ closing: () => ({ text: "DONE" }), ...scenario }, async (lab) => {
    prepare?.(lab);
    const notices: Line[] = [];
    await lab.start();
    lab.pi.child.stderr.on("data", () => {
      const complete = lab.stderr.endsWith("\n") ? lab.notices().slice(notices.length) : [];
      for (const line of complete)
        notices.push({ who: "pi-stamina", text: line.replace(/^\S+ */, ""), at: Date.now() });
    });
    await lab.finish();
    // A notice is written before the request that it leads to, so it wins a tie.
    const lines = [...notices, ...lab.requests().map(describe)].sort((a, b) => a.at - b.at);
    return { lines: condense(lines), complaint: lab.verdict(), exit: lab.exit };
  });
}

function describe({ kind, reply, at }: Exchange): Line {
  if (reply.status) return { who: "provider", text: `${reply.status} ${reply.error}`, at };
  if (kind === "summary") return { who: "model", text: "writes a summary", at };
  if (kind in QUESTIONS) return { who: "model", text: `is asked ${QUESTIONS[kind]}: ${reply.text}`, at };
  return { who: "model", text: reply.calls ? describeCalls(reply.calls) : `says "${reply.text}"`, at };
}

function describeCalls(calls: Call[]): string {
  const commands = calls.map(({ name, args }) => (args as { command?: string }).command ?? name);
  const steps = commands.flatMap((command) => /^echo (\d+)/.exec(command)?.[1] ?? []);
  if (steps.length === 0) return `calls ${commands.join(", ")}`;
  if (steps.length > 1) return `runs steps ${steps.join(", ")} in one batch`;
  return `runs step ${steps[0]}${commands[0]?.includes("kill -9") ? ", during which Pi is killed" : ""}`;
}

/** Joins plain steps that follow each other, and counts repeats. */
function condense(lines: Line[]): Line[] {
  const isSteps = (line: Line) => /^runs steps? [\d, ]+$/.test(line.text);
  const groups: [Line, ...Line[]][] = [];
  for (const line of lines) {
    const group = groups.at(-1);
    if (group && (isSteps(line) ? isSteps(group[0]) : line.text === group[0].text)) group.push(line);
    else groups.push([line]);
  }
  return groups.map((group) => {
    const [first] = group;
    if (group.length === 1) return first;
    const steps = group.map(({ text }) => text.replace("runs step ", ""));
    return {
      ...first,
      text: isSteps(first) ? `runs steps ${steps.join(", ")}` : `${first.text} (${group.length} times)`,
    };
  });
}
