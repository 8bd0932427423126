import { expect, test } from "vitest";
import { editedContent } from "../../adapters/pi/session/drafts.ts";
import { toReply } from "../../adapters/pi/session/entries.ts";
import { NO_SIGNATURE } from "../../core/index.ts";
import { pricingIn } from "../../adapters/pi/session/pricing.ts";
import { addEmptyThinking, restricted, withoutOrphanedItemIds } from "../../adapters/pi/session/restrictions.ts";

const text = (words, more) => ({ type: "text", text: words, ...more });
const call = (id, more) => ({ type: "toolCall", id, name: "bash", arguments: {}, ...more });
const reply = (api, ...content) => ({ role: "assistant", api, stopReason: "toolUse", content });
const result = (toolCallId, ...content) => ({ role: "toolResult", toolCallId, content });
const withoutThinking = (message) => ({ ...message, content: editedContent(message, {}, toReply(message).text) });

test("Gemini's signatures count as thinking, and go with it", () => {
  const signed = reply(
    "google-vertex",
    text("Hm.", { textSignature: "AAAA" }),
    call("a", { thoughtSignature: "BBBB" }),
    call("b"),
  );
  const edited = withoutThinking(signed);
  expect(edited.content).toEqual([text("Hm."), call("a", { thoughtSignature: NO_SIGNATURE }), call("b")]);
  expect([toReply(signed).thinking, toReply(edited).thinking]).toEqual(["", undefined]);
});

test("on OpenAI's Responses, a call and its result lose the item's id with the reasoning, and other calls keep theirs", () => {
  const step = (id) => reply("openai-responses", { type: "thinking", thinking: "" }, call(id));
  const messages = [withoutThinking(step("a|fc_1")), result("a|fc_1"), step("b|fc_2"), result("b|fc_2")];
  const ids = withoutOrphanedItemIds(messages).map((message) => message.toolCallId ?? message.content.at(-1).id);
  expect(ids).toEqual(["a", "a", "b|fc_2", "b|fc_2"]);
});

test("only calls with no thinking get an empty one", () => {
  const chat = { messages: [{ content: "Hi" }, { tool_calls: [] }, { tool_calls: [], reasoning_content: "So" }] };
  const gemini = {
    contents: [{ parts: [{ functionCall: {} }] }, { parts: [{ functionCall: {}, thoughtSignature: "AAAA" }] }],
  };
  addEmptyThinking(chat);
  addEmptyThinking(gemini);
  expect(chat.messages.map((message) => message.reasoning_content)).toEqual([undefined, "", "So"]);
  expect(gemini.contents.map(({ parts }) => parts[0].thoughtSignature)).toEqual([NO_SIGNATURE, "AAAA"]);
});

test("a warning joins the result before it as the handlers left it, and images go", () => {
  const picture = { type: "image", data: "AAAA", mimeType: "image/png" };
  const warning = { role: "custom", customType: "stamina:warning", content: [text("You repeat [REDACTED].")] };
  const messages = [
    { role: "system", content: "" },
    reply("any", call("a")),
    result("a", text("Read."), picture),
    warning,
  ];
  expect(restricted(messages, { ownNotes: "joined", maxImages: 0 }, () => [])).toEqual([
    ...messages.slice(0, 2),
    result("a", text(expect.stringMatching(/^Read\.\n.*1 image.*\n\nYou repeat \[REDACTED\]\.$/))),
  ]);
});

test.for([
  ["mine", "http://localhost:11434/v1", 0, false, "free"],
  ["mine", "http://[::1]:8080", 0, false, "free"],
  ["mine", "https://localhost.example.com", 0, false, "unknown"],
  ["mine", "http://127.0.0.1", 3, false, "priced"],
  ["mine", "https://example.com", 3, true, "subscription"],
  ["openrouter", "https://example.com", 0, true, "priced"],
])("a model of %s at %s for $%i (OAuth: %s) is %s", ([provider, baseUrl, input, isOAuth, expected]) => {
  const model = { provider, id: "m", baseUrl, cost: { input, output: 0 } };
  expect(pricingIn({ find: () => model, isUsingOAuth: () => isOAuth }, model)).toBe(expected);
});
