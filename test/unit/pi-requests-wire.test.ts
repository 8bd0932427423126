// Side requests on the bodies that Pi's own provider code builds, for every API that it has.
import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { streamSimple } from "@earendil-works/pi-ai/compat";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { followAgentRequests } from "../../adapters/pi/requests/agent-requests.ts";
import { aboutLastRequest } from "../../adapters/pi/requests/last-request.ts";
import { withRoomToAnswer } from "../../adapters/pi/requests/payload.ts";
import { complete } from "../../adapters/pi/requests/side-requests.ts";
import { conversationOf, WIRE_FORMATS } from "../../adapters/pi/requests/wire-formats.ts";

const APIS = Object.keys(WIRE_FORMATS);
/** Their clients look for cloud credentials, so they are stopped once the body is built. */
const NEVER_SENT = ["bedrock-converse-stream", "google-vertex"];
/** Codex reads an account out of its key. */
const KEY = `a.${btoa(JSON.stringify({ "https://api.openai.com/auth": { chatgpt_account_id: "one" } }))}.c`;
const QUESTION = '<side_request purpose="verdict">\nHas it stalled?\n</side_request>';
const PRICE = { input: 10, output: 50, cacheRead: 1, cacheWrite: 0 };

const received = [];
const server = http.createServer((request, response) => void refuse(request, response));
async function refuse(request, response) {
  const bytes = await buffer(request).catch(() => undefined);
  if (!bytes) return; // The client has hung up.
  const text = request.headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes;
  received.push({ headers: request.headers, body: JSON.parse(text.toString()) });
  response.writeHead(400, { "content-type": "application/json" }).end('{"error":{"message":"Only looking."}}');
}
let baseUrl;
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const { fetch } = globalThis;
  vi.stubGlobal("fetch", (to, options) =>
    String(to.url ?? to).startsWith(baseUrl) ? fetch(to, options) : Promise.reject(new Error("Not our server")),
  );
});
afterAll(() => (vi.unstubAllGlobals(), server.close().closeAllConnections()));

/** Sends one request of the agent's, after a tool's result. `later` is a handler that is loaded after us. */
async function afterRequest(
  api,
  { later = (body) => body, more = [], headers = { authorization: "Bearer old" }, maxTokens, ...fields } = {},
) {
  const limits = { contextWindow: 100_000, maxTokens: 8000 };
  const model = {
    api,
    baseUrl,
    provider: "mock",
    id: "m",
    name: "m",
    input: ["text"],
    cost: PRICE,
    ...limits,
    ...fields,
  };
  const usage = { input: 100, output: 10, cacheRead: 9900, cacheWrite: 0, totalTokens: 10_010, cost: { total: 0 } };
  const says = (block, stopReason, timestamp) => {
    return {
      role: "assistant",
      content: [block],
      api,
      provider: model.provider,
      model: "m",
      usage,
      stopReason,
      timestamp,
    };
  };
  const tools = [{ name: "bash", description: "Runs a command.", parameters: { type: "object", properties: {} } }];
  const messages = [
    { role: "system", content: "Indent with tabs.", toolsAdded: tools, timestamp: 0 },
    { role: "user", content: "Log in with hunter2", timestamp: 1 },
    says({ type: "toolCall", id: "call12345", name: "bash", arguments: {} }, "toolUse", 2),
    {
      role: "toolResult",
      toolCallId: "call12345",
      toolName: "bash",
      content: [{ type: "text", text: "ok" }],
      timestamp: 3,
    },
    ...more,
  ];
  const reply = says({ type: "text", text: "Now the tests." }, "stop", 9);

  const calls = [];
  function send(to, context, options) {
    async function onPayload(built) {
      const body = (await options.onPayload(built, to)) ?? built;
      calls.push({ options, body });
      if (NEVER_SENT.includes(api)) throw new Error("Only looking.");
      return body;
    }
    const sent = options.transformHeaders?.({ authorization: "Bearer fresh" }) ?? headers;
    return streamSimple(to, context, { ...options, apiKey: KEY, headers: sent, onPayload });
  }
  const sessionManager = { getLeafEntry: () => ({ type: "message", message: reply }), getSessionId: () => "session" };
  const ctx = { model, sessionManager, modelRegistry: { streamSimple: send } };
  const requests = followAgentRequests(ctx);
  requests.sending(messages, "off");
  requests.addHeaders(headers);
  const onPayload = (body) => (requests.addPayload(body), later(body));
  await send(
    model,
    { messages },
    { signal: new AbortController().signal, sessionId: "session", transport: "sse", maxTokens, onPayload },
  ).result();
  requests.answered(reply);

  const spent = [];
  const side = { pi: { getSettings: () => ({ transport: "auto" }) }, ctx, requests, spent: (one) => spent.push(one) };
  const question = { purpose: "verdict", system: "", prompt: QUESTION, maxTokens: 400, followsLastRequest: true };
  return {
    calls,
    spent,
    host: aboutLastRequest(requests, () => {}),
    async ask(extra = {}, signal = new AbortController().signal) {
      await complete({ ...question, ...extra }, signal, side);
      return conversationOf(calls[1]?.body, WIRE_FORMATS[api]);
    },
  };
}

/** Gemini's `config` holds a signal, which a copy through JSON would break. */
const redacting = ({ config, ...body }) => ({
  ...JSON.parse(JSON.stringify(body).replaceAll("hunter2", "[redacted]")),
  config,
});
const rolesOf = (items) => items.map(({ role }) => role).join(" ");

describe.for(APIS)("over %s", (api) => {
  const isSent = !NEVER_SENT.includes(api);

  test("an opinion is the agent's last body, then the reply, then the question", async () => {
    const { calls, host, ask } = await afterRequest(api);
    expect([host.holdsLastRequest(), host.lastBody().isFinal]).toEqual([true, isSent]);
    const items = await ask({ reply: "Now the tests." });

    expect(items.slice(-2).map((item) => JSON.stringify(item))).toEqual([
      expect.stringContaining("Now the tests."),
      expect.stringContaining("Has it stalled?"),
    ]);
    const [agents, ours] = (isSent ? received.slice(-2) : calls).map(({ body }) => JSON.parse(JSON.stringify(body)));
    conversationOf(ours, WIRE_FORMATS[api]).splice(-2);
    expect(ours).toEqual(agents);
  });

  test.runIf(isSent)("what a later handler took out is known, and is not sent again", async () => {
    const { host, ask } = await afterRequest(api, { later: redacting });
    expect(JSON.stringify(host.lastBody().sent)).toContain("Log in with [redacted]");
    expect(host.holdsLastRequest()).toBe(!WIRE_FORMATS[api].isRewritten);
    await ask();
    expect(JSON.stringify(received.at(-1).body)).not.toContain("hunter2");
  });

  // Codex takes no output limit.
  test.skipIf(api === "openai-codex-responses")("an output limit that Pi has cut is raised", async () => {
    const { calls } = await afterRequest(api, { maxTokens: 17 });
    const [before, after] = [calls[0].body, withRoomToAnswer(calls[0].body, api, () => 1234)];
    expect(JSON.stringify(after)).toBe(JSON.stringify(before).replace(/:17\b/, ":1234"));
  });
});

test("a summary keeps the message with which Pi bridges from a tool's result to the user", async () => {
  const { ask } = await afterRequest("openai-completions", { compat: { requiresAssistantAfterToolResult: true } });
  expect(rolesOf(await ask())).toMatch(/tool assistant user$/);
});

test.for([
  [undefined, /user user system$/],
  ["Now the tests.", /user system assistant user$/],
])("Claude's system message stays last, or before the reply %j", async ([reply, order]) => {
  const more = [{ role: "system", content: "Plan mode is on.", timestamp: 4 }];
  const { ask } = await afterRequest("anthropic-messages", { more, compat: { supportsMidConvoSystemMessages: true } });
  expect(rolesOf(await ask({ reply }))).toMatch(order);
});

test("on Codex, a side request stays off the agent's WebSocket", async () => {
  const { calls, ask } = await afterRequest("openai-codex-responses");
  await ask();
  expect(calls[1].options.transport).toBe("sse");
});

test("a side request has the agent's headers with a fresh token, and Copilot is told that no user started it", async () => {
  const headers = { authorization: "Bearer lapsed", "x-team": "parsers" };
  await (await afterRequest("openai-completions", { provider: "github-copilot", headers })).ask();
  expect(received.at(-1).headers).toMatchObject({
    authorization: "Bearer fresh",
    "x-team": "parsers",
    "x-initiator": "agent",
  });
});

test("a side request that is cancelled is booked once, by an estimate", async () => {
  const { spent, ask } = await afterRequest("openai-completions");
  const cancel = new AbortController();
  server.prependOnceListener("request", () => cancel.abort());
  await ask({}, cancel.signal);
  expect(spent).toMatchObject([{ model: "m", usage: { cacheRead: 10_000, cost: { total: expect.closeTo(0.01, 3) } } }]);
});
