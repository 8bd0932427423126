import fs from "node:fs";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isLoopFinished, jsonSchema, tool } from "ai";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { staminaAgent } from "../../composition/ai-sdk.ts";
import { at, FINAL, firstOf, limited, openLab, ROOT, STALL, task } from "../lab/index.ts";

const settings = { waits: { resetMarginSeconds: 0.1, backoffSeconds: 0.01 } };

async function workshop(t, scenario) {
  const lab = await openLab(t, scenario);
  const notices = vi.spyOn(console, "error").mockImplementation(() => {});
  t.onTestFinished(() => notices.mockRestore());
  const stepsRun = [];
  const bash = tool({
    inputSchema: jsonSchema({ type: "object", properties: { command: { type: "string" } } }),
    execute({ command }) {
      stepsRun.push(Number(command.match(/\d+/)));
      return `STEP-${stepsRun.at(-1)}-OK ${"lorem ipsum ".repeat(2000)}`;
    },
  });
  const model = createOpenAICompatible({ name: "mock", baseURL: lab.provider.baseUrl, includeUsage: true })("big");
  return { lab, notices, stepsRun, model, tools: { bash } };
}

const HARNESSES = {
  async staminaAgent({ model, tools, prompt }) {
    const notify = ({ text }) => console.error(text);
    const agent = staminaAgent({ model, tools, stopWhen: isLoopFinished() }, { window: 200_000, settings, notify });
    return { text: await (await agent.stream({ prompt })).text, outcome: agent.report().outcome };
  },
};

test.for(Object.keys(HARNESSES))("%s finishes a task through a stall, a limit and an overflow", async (name, t) => {
  const { lab, notices, stepsRun, model, tools } = await workshop(t, {
    realWindow: 30_000,
    agent: firstOf(at(1, STALL), limited(3, 1)),
  });

  expect(await HARNESSES[name]({ model, tools, prompt: task(8) })).toMatchObject({ outcome: "finished", text: FINAL });
  expect(stepsRun).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(lab.requests().flatMap(({ reply }) => reply.status ?? [])).toEqual([429, 400]);
  expect(notices.mock.calls.join("\n")).toMatch(/nudged[^]*Usage limit[^]*did not fit[^]*Compacted/);
});

test.for(Object.keys(HARNESSES))("%s does not take a dropped connection for the end", async (name, t) => {
  const { stepsRun, model, tools } = await workshop(t, { agent: at(2, { cut: true }) });
  expect(await HARNESSES[name]({ model, tools, prompt: task(3) })).toMatchObject({ outcome: "finished", text: FINAL });
  expect(stepsRun).toEqual([1, 2, 3]);
});

test("the library touches no file under the working or home folder, whatever befalls a run", async (t) => {
  const lab = await openLab(t, {});
  const places = { cwd: lab.path("work"), home: lab.path("house"), sessions: lab.path("kept") };
  for (const folder of Object.values(places)) fs.mkdirSync(folder);
  const { stdout } = await execa({
    cwd: places.cwd,
    extendEnv: false,
    env: { HOME: places.home },
  })`${process.execPath} ${ROOT}/test/fixtures/file-spy.ts ${places.sessions}`;
  const { outcomes, touched } = JSON.parse(stdout);

  expect(outcomes).toEqual(["gave-up", "gave-up", "gave-up"]);
  expect(touched).toContain(`${places.sessions}/agent.jsonl`);
  expect(touched.filter((path) => path.startsWith(places.cwd) || path.startsWith(places.home))).toEqual([]);
  expect([...fs.readdirSync(places.cwd), ...fs.readdirSync(places.home)]).toEqual([]);
});
