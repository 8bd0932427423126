import { describe, expect, test } from "vitest";
import { sdkHost } from "../../adapters/ai-sdk/host.ts";
import { llmHostContract, scriptedHost } from "../../composition/testing.ts";
import { ROOT, runLab } from "../lab/index.ts";
import { model } from "../sim/harness.ts";
import { never, refusal, scriptedModel } from "../unit/ai-sdk/script.ts";

describe("the scripted host", () => {
  const replies = { fail: { ok: false, error: "refused" }, hang: new Promise(() => {}) };
  const complete = ({ prompt }) => replies[prompt] ?? { ok: true, text: prompt };
  const make = () => ({
    host: scriptedHost({ models: [model("one"), model("two")], complete }),
    otherModel: model("two"),
  });
  for (const { name, run } of llmHostContract(make)) test(name, run);
});

describe.for([false, true])("the AI SDK's host (streaming: %s)", (isStreaming) => {
  function answer({ prompt }) {
    const { text } = prompt.at(-1).content[0];
    return { fail: refusal(400, "refused"), hang: never() }[text] ?? text;
  }
  function make() {
    const routes = ["one", "two"].map((modelId) => ({ model: scriptedModel(answer, { modelId }), window: 1000 }));
    const state = { routes, selected: 0, isStreaming, tools: [], ownProviderTools: [], options: {} };
    return {
      host: sdkHost(state, () => {}),
      otherModel: { provider: "mock", id: "two" },
    };
  }
  for (const { name, run } of llmHostContract(make)) test(name, run);
});

test("a host that only claims to switch fails the contract", async () => {
  const host = { ...scriptedHost({ models: [model("one")] }), switchModel: async ({ id }) => id !== "nothing" };
  const check = llmHostContract(() => ({ host, otherModel: model("two") })).find(({ name }) =>
    name.includes("a known model"),
  );
  await expect(check.run()).rejects.toThrow();
});

test("Pi's host passes the same contract, inside real Pi", async (t) => {
  const extension = `
    import { piHost } from "${ROOT}/adapters/pi/host.ts";
    import { llmHostContract } from "${ROOT}/adapters/fake/contracts/llm-host.ts";
    export default (pi) => pi.on("session_start", async (_event, ctx) => {
      const make = () => ({ host: piHost(pi, ctx, "script"), otherModel: { provider: "mock", id: "small" } });
      for (const { name, run } of llmHostContract(make)) await run().then(() => console.error("passed", name), console.error);
    });`;
  const replies = { fail: { status: 400, error: "refused" }, hang: { hang: "pings" } };
  const files = { "agent/extensions/contract.ts": extension };
  const lab = await runLab(t, {
    stamina: false,
    steps: 1,
    files,
    summary: ({ last }) => replies[last] ?? { text: last },
  });
  for (const { name } of llmHostContract(() => {})) expect(lab.stderr).toContain(`passed ${name}`);
  expect(lab.notices()).toEqual(["pi-stamina: two lines and [31m an escape"]);
});
