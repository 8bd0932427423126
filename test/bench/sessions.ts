// Generated sessions, and what reading them is measured against.
import fs from "node:fs";
import path from "node:path";

const ROOT = path.resolve(import.meta.dirname, "../..");
export const MB = 1_000_000;
export const PARSING = "JSON.parse on every line";
/** Ten times the work, with room for noise. */
export const LINEAR = 13;

/** A tool loop over source code, with results of 0.5 to 20 kB and an agent every 200 steps; or agents alone. */
export function writeSession(dir: string, name: string, { bytes = 0, agents = 0, finished = false }): string {
  const file = path.join(dir, `${name}.jsonl`);
  const source = fs.readFileSync(`${ROOT}/core/text/quoting.ts`, "utf8").repeat(20);
  const usage = { input: 9000, output: 200, cacheRead: 0, cacheWrite: 0, totalTokens: 9200, cost: { total: 0 } };
  const model = { api: "openai-completions", provider: "mock", model: "big", usage };
  fs.mkdirSync(dir, { recursive: true });
  const fd = fs.openSync(file, "w");
  let entries = 0;
  let written = fs.writeSync(
    fd,
    `${JSON.stringify({ type: "session", version: 3, id: name, timestamp: new Date(), cwd: dir })}\n`,
  );

  function write(message: object) {
    const [parentId, id] = [entries || null, ++entries].map((n) => n && n.toString(16).padStart(8, "0"));
    const entry = {
      type: "message",
      id,
      parentId,
      timestamp: new Date(),
      message: { ...message, timestamp: Date.now() },
    };
    written += fs.writeSync(fd, `${JSON.stringify(entry)}\n`);
  }

  write({ role: "user", content: "Audit the project." });
  for (let step = 1; written < bytes || step <= agents; step++) {
    const isAgent = agents > 0 || (step % 200 === 0 && !finished);
    const [toolCallId, toolName] = [`call_${step}`, isAgent ? "Agent" : "read"];
    const args = isAgent ? { description: `audit ${step}`, prompt: `Audit part ${step}.` } : { path: `src/${step}.ts` };
    const call = { type: "toolCall", id: toolCallId, name: toolName, arguments: args };
    write({
      role: "assistant",
      content: [{ type: "text", text: `Now part ${step}.` }, call],
      ...model,
      stopReason: "toolUse",
    });
    const text = isAgent ? "Agent started in background." : source.slice(0, 500 + ((step * 7919) % 19_500));
    const details = isAgent ? { status: "background", agentId: `agent-${step}` } : {};
    write({ role: "toolResult", toolCallId, toolName, content: [{ type: "text", text }], details, isError: false });
  }
  if (finished) {
    write({ role: "assistant", content: [{ type: "text", text: "Done." }], ...model, stopReason: "stop" });
    const data = { version: 1, policy: "stall", action: "leave", reason: "done", outcome: "finished" };
    const parentId = entries.toString(16).padStart(8, "0");
    fs.writeSync(
      fd,
      `${JSON.stringify({ type: "custom", customType: "stamina:decision", data, id: "end", parentId })}\n`,
    );
  }
  fs.closeSync(fd);
  return file;
}

/** The quickest plain way that also works above the longest string: large reads, split on the newline byte. */
export async function parseEveryLine(file: string): Promise<void> {
  let rest = Buffer.alloc(0);
  for await (const chunk of fs.createReadStream(file, { highWaterMark: 1 << 20 })) {
    const bytes = Buffer.concat([rest, chunk]);
    let start = 0;
    for (let end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1)
      JSON.parse(bytes.toString("utf8", start, end));
    rest = bytes.subarray(start);
  }
}

export async function quickest(work: () => unknown, rounds = 3): Promise<number> {
  let best = Infinity;
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await work();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}
