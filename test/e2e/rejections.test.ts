import { describe, test } from "vitest";
import { at, firstOf, loopsUntilWarned, runLab, type Script } from "../lab/index.ts";

const rejects = (error: string) => ({ status: 400, error });

describe.concurrent("what a model cannot take", () => {
  test("a warning reaches a model that allows no user after a tool, at the cost of one rejection", async (t) => {
    const noUserAfterTool: Script = (_seen, _lab, { messages }) =>
      messages.some(({ role }, index) => role === "user" && messages[index - 1]?.role === "tool") &&
      rejects("Roles must alternate");
    let isWarned = false;
    const loops: Script = (seen, lab, request) => {
      isWarned ||= request.messages.some(({ text }) => text.includes("[pi-stamina]"));
      return !isWarned && loopsUntilWarned(2)(seen, lab, request);
    };
    const lab = await runLab(t, { agent: firstOf(noUserAfterTool, loops) });

    await lab.expectFinished();
    t.expect([isWarned, lab.requests().filter(({ reply }) => reply.status).length]).toEqual([true, 1]);
  });

  test("our tools are withdrawn from a provider that takes fewer", async (t) => {
    const fewTools: Script = (_seen, _lab, { tools }) => tools.length > 4 && rejects("tools: at most 4 items");
    const lab = await runLab(t, { agent: fewTools });

    await lab.expectFinished();
    t.expect(lab.requests().filter(({ reply }) => reply.status)).toHaveLength(1);
  });

  test("on OpenAI's Responses, a call goes without its item's id once its reasoning is taken out", async (t) => {
    const agent = at(2, rejects("The encrypted content could not be verified"));
    const lab = await runLab(t, { api: "openai-responses", thinking: true, agent });

    await lab.expectFinished();
    const { input } = lab.requests().at(-1)!.body as { input: { type?: string; id?: string }[] };
    const haveIds = input.filter(({ type }) => type === "function_call").map(({ id }) => id !== undefined);
    t.expect(haveIds).toEqual([true, false, true, true]);
  });
});
