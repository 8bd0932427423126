import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { jsonSchema, tool } from "ai";
import { expect, test, vi } from "vitest";
import { runTask } from "../../docs/ai-sdk.ts";
import { at, FINAL, firstOf, limited, openLab, STALL, task } from "../lab/index.ts";

test("the AI SDK example finishes a task through a stall, a limit and an overflow", async (t) => {
  const lab = await openLab(t, { realWindow: 30_000, agent: firstOf(at(1, STALL), limited(3, 1)) });
  const notices = vi.spyOn(console, "error").mockImplementation(() => {});
  const stepsRun = [];
  const bash = tool({
    inputSchema: jsonSchema({ type: "object", properties: { command: { type: "string" } } }),
    execute({ command }) {
      stepsRun.push(Number(command.match(/\d+/)));
      return `STEP-${stepsRun.at(-1)}-OK ${"lorem ipsum ".repeat(2000)}`;
    },
  });

  const model = createOpenAICompatible({ name: "mock", baseURL: lab.provider.baseUrl, includeUsage: true })("big");
  const outcome = await runTask({
    model,
    window: 200_000,
    tools: { bash },
    prompt: task(8),
    settings: { waits: { resetMarginSeconds: 0.1 } },
  });

  expect(outcome).toMatchObject({ action: "done", text: FINAL });
  expect(stepsRun).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(lab.requests().flatMap(({ reply }) => reply.status ?? [])).toEqual([429, 400]);
  expect(notices.mock.calls.join("\n")).toMatch(
    /nudged[^]*Usage limit[^]*did not fit[^]*Compacted the context at \d+ tokens\./,
  );
});
