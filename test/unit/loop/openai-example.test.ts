import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import os from "node:os";
import { json } from "node:stream/consumers";
import OpenAI from "openai";
import { expect, test, vi } from "vitest";
import { runChatTask } from "../../../docs/openai.ts";
import { DONE, STALL } from "../ai-sdk/script.ts";

const calling = (id, args) => ({ tool_calls: [{ id, type: "function", function: { name: "bash", arguments: args } }] });

test("the example on the openai client gets through a stall, an overflow and a call that is not JSON", async (t) => {
  const replies = [
    { content: STALL },
    calling("a", "{oops"),
    ...[1, 2, 3, 4].map((n) => calling(`c${n}`, `{"command":"step ${n}"}`)),
  ];
  const bodies = [];
  function answer(body) {
    const [last, tokens] = [body.messages.at(-1).content, JSON.stringify(body).length >> 2];
    if (tokens > 16_000) return [400, { error: { message: "This model's maximum context length is 16000 tokens." } }];
    const side = last.includes('purpose="verdict"')
      ? "STALLED"
      : `## Goal\nAs asked.\n## Done\n${"Some steps. ".repeat(40)}`;
    const message = last.startsWith("<side_request") ? { content: side } : (replies.shift() ?? { content: DONE });
    return [
      200,
      { choices: [{ message, finish_reason: "stop" }], usage: { prompt_tokens: tokens, completion_tokens: 9 } },
    ];
  }
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      const [status, reply] = answer((bodies[bodies.length] = body));
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const folder = fs.mkdtempSync(`${os.tmpdir()}/stamina-openai-`);
  t.onTestFinished(() => (server.close(), fs.rmSync(folder, { recursive: true })));

  const run = vi.fn(async ({ command }) => `${command} ${"lorem ipsum ".repeat(1500)}`);
  const report = await runChatTask({
    client: new OpenAI({ apiKey: "none", baseURL: `http://127.0.0.1:${server.address().port}` }),
    model: { id: "large", window: 200_000 },
    instructions: "You are a coding agent.",
    tools: [{ name: "bash", parameters: { type: "object" }, run }],
    path: `${folder}/task.jsonl`,
    prompt: "Do four steps.",
  });

  expect(report).toMatchObject({ outcome: "finished", answer: DONE, nudges: 1, compactions: 1 });
  expect(run.mock.calls.map(([{ command }]) => command)).toEqual(["step 1", "step 2", "step 3", "step 4"]);
  expect(JSON.stringify(bodies)).toContain("not a JSON object");
  expect(fs.readFileSync(new URL("../../../docs/openai.ts", import.meta.url), "utf8").split("\n").length).toBeLessThan(
    100,
  );
});
