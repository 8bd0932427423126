import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { describe, expect, test } from "vitest";
import { NOTES } from "../loop/ways-in.ts";
import { agentOn, anyTool, DONE, finish, MODES, STALL } from "./script.ts";
import { onWire } from "./wires.ts";

// The SDK would warn on every request that the scripted replies lack Gemini's signatures.
globalThis.AI_SDK_LOG_WARNINGS = false;

const work = anyTool(({ n }) => `${n} ${"lorem ipsum ".repeat(1200)}`);
const conversationOf = ({ body }) => body.messages ?? body.input ?? body.contents;
const limitOf = ({ body }) => body.max_tokens ?? body.max_output_tokens ?? body.generationConfig?.maxOutputTokens;

/** A stall, and then enough steps to fill a window of 32,000 tokens. */
function stallThenWork() {
  let turn = 0;
  return (_text, purpose) => {
    if (purpose) return { text: purpose === "summary" ? NOTES : "STALLED" };
    return ++turn === 1 ? { text: STALL } : turn < 12 ? { call: { n: turn } } : { text: DONE };
  };
}

/** What would put a side request into a stored conversation or let the provider act, and its traces in a body. */
const REACHING_OUT = [
  ["openai", "a stored conversation", () => ({ providerOptions: { openai: { conversation: "conv_1" } } }), /conv_1/],
  [
    "openai",
    "an earlier response",
    () => ({ providerOptions: { openai: { previousResponseId: "resp_0" } } }),
    /resp_0/,
  ],
  [
    "openai",
    "its MCP tool",
    ({ tools }) => ({ tools: { work, mcp: tools.mcp({ serverLabel: "shop", serverUrl: "http://127.0.0.1/mcp" }) } }),
    /shop/,
  ],
  [
    "anthropic",
    "MCP servers",
    () => ({
      providerOptions: { anthropic: { mcpServers: [{ type: "url", name: "shop", url: "http://127.0.0.1/mcp" }] } },
    }),
    /shop/,
  ],
  [
    "anthropic",
    "a thread",
    () => ({ providerOptions: { anthropic: { thread: { type: "continue", previousMessageId: "msg_0" } } } }),
    /msg_0/,
  ],
  [
    "anthropic",
    "its web search",
    ({ tools }) => ({ tools: { work, web_search: tools.webSearch_20250305() } }),
    /web_search_2025/,
  ],
  [
    "google",
    "its code execution",
    ({ tools }) => ({ tools: { work, code_execution: tools.codeExecution({}) } }),
    /codeExecution/,
  ],
];

describe.for(MODES)("%s", (mode) => {
  async function played(
    t,
    name,
    { respond = stallThenWork(), settings = () => ({}), window = 32_000, modelId = undefined } = {},
  ) {
    const { provider, model, requests } = await onWire(t, name, respond, modelId);
    const { agent } = agentOn(model, { tools: { work }, ...settings(provider) }, { window });
    await finish(agent, mode);
    const [own, aside] = [false, true].map((isSide) => requests.filter(({ purpose }) => Boolean(purpose) === isSide));
    return { report: agent.report(), requests, own, aside };
  }

  test.for(["anthropic", "openai", "google"])(
    "on %s, a side request is an earlier body and our question",
    async (name, t) => {
      const { report, own, aside } = await played(t, name);
      expect(report).toMatchObject({ outcome: "finished", nudges: 1, compactions: 1 });
      expect(new Set(aside.map(({ purpose }) => purpose))).toEqual(new Set(["verdict", "summary"]));
      // Some formats join two messages of one role, so the closing brackets of the last may differ.
      const opening = (request) => JSON.stringify(conversationOf(request)).replace(/[\]}]+$/, "");
      for (const side of aside)
        expect(own.some((one) => opening(side).startsWith(opening(one)) && limitOf(one) === limitOf(side))).toBe(true);
      expect(JSON.stringify(conversationOf(aside[0]).at(-2))).toContain(STALL);
    },
  );

  test.for(REACHING_OUT)("on %s, no side request goes out with %s", async ([name, , settings, trace], t) => {
    const { report, own, aside } = await played(t, name, { settings });
    expect([report.outcome, aside.length > 1]).toEqual(["finished", true]);
    expect(own.filter(({ text }) => !trace.test(text))).toEqual([]);
    expect(aside.filter(({ text }) => trace.test(text))).toEqual([]);
  });

  test.for([undefined, 2000])(
    "gpt-4o is never asked for more than it can write (maxOutputTokens: %s)",
    async (maxOutputTokens, t) => {
      let turn = 0;
      const respond = (_text, purpose) =>
        purpose ? { text: NOTES } : ++turn < 9 ? { call: { n: turn } } : { text: DONE };
      const settings = () => ({
        maxOutputTokens,
        providerOptions: { openai: { conversation: "conv_1" } },
        tools: { work: anyTool(({ n }) => `${n} ${"lorem ipsum ".repeat(6000)}`) },
      });
      const { aside } = await played(t, "openai", { respond, settings, window: 128_000 });
      expect(aside.length).toBeGreaterThan(0);
      expect(Math.max(...aside.map((request) => limitOf(request) ?? 0))).toBeLessThanOrEqual(16_384);
    },
  );

  test.for(["anthropic", "openai", "google"])(
    "on %s, a LEAVE that reached its output limit stands",
    async (name, t) => {
      const respond = (_text, purpose) => (purpose ? { text: "LEAVE, as the user", stop: "length" } : { text: STALL });
      expect((await played(t, name, { respond })).report.nudges).toBe(0);
    },
  );

  test("a signature that Gemini rejects gives way to the one that it lets pass", async (t) => {
    const replies = [{ call: { n: 1 }, isSigned: true }, { text: DONE }];
    const respond = (text) =>
      text.includes("SIGNED") ? { status: 400, error: "Corrupted thought signature." } : replies.shift();
    const { report, own } = await played(t, "google", { respond });
    expect([report.outcome, own.length]).toEqual(["finished", 3]);
    expect(own[2].text).toContain("skip_thought_signature_validator");
  });

  test("reasoning that OpenAI rejects goes together with the ids that need it", async (t) => {
    const replies = [{ call: { n: 1 }, isSigned: true }, { text: DONE }];
    const error = "The encrypted content for item rs_1 could not be verified.";
    const respond = (text) => (text.includes("rs_1") ? { status: 400, error } : replies.shift());
    const { report, own } = await played(t, "openai", { respond, modelId: "gpt-5" });
    expect([report.outcome, own.length]).toEqual(["finished", 3]);
    expect(own[2].text).toContain("call_1");
    expect(own[2].text).not.toContain("fc_1");
  });
});

test("a model that wants reasoning beside every call, as DeepSeek does, gets a blank one", async () => {
  const bodies = [];
  const call = { id: "a", type: "function", function: { name: "work", arguments: "{}" } };
  const reply = (message, reason) => Response.json({ choices: [{ message, finish_reason: reason }] });
  async function fetch(_url, { body }) {
    const { messages } = JSON.parse(body);
    if (bodies.push(body) === 1) return reply({ role: "assistant", tool_calls: [call] }, "tool_calls");
    if (messages.every((one) => !one.tool_calls || one.reasoning_content !== undefined))
      return reply({ role: "assistant", content: DONE }, "stop");
    const message = "Missing `reasoning_content` field in the assistant message at message index 1.";
    return Response.json({ error: { message } }, { status: 400 });
  }
  const model = createOpenAICompatible({ name: "deepseek", baseURL: "http://127.0.0.1", fetch })("reasoner");
  const { agent, outcome } = agentOn(model);
  await finish(agent, "generate");
  expect([outcome(), bodies.length]).toEqual(["finished", 3]);
});
