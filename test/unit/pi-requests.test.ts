// What the Pi adapter learns from the body of a request, which extensions may change after we have seen its messages.
import { describe, expect, test } from "vitest";
import { followAgentRequests } from "../../adapters/pi/requests/agent-requests.ts";
import { aboutLastRequest } from "../../adapters/pi/requests/last-request.ts";
import { pairWithCopies } from "../../adapters/pi/requests/outgoing.ts";
import { sentBodyOf } from "../../adapters/pi/requests/sent-body.ts";
import { WIRE_FORMATS } from "../../adapters/pi/requests/wire-formats.ts";
import { redactorFor } from "../../core/side-requests/withheld.ts";

const API = "an-extensions-own";
const asked = (text, timestamp = 1) => ({ role: "user", content: [{ type: "text", text }], timestamp });
const REPLY = {
  role: "assistant",
  api: API,
  content: [{ type: "text", text: "Done." }],
  stopReason: "stop",
  timestamp: 2,
};

function after(...sent) {
  const sessionManager = { getLeafEntry: () => ({ type: "message", message: REPLY }) };
  const requests = followAgentRequests({ model: { api: API }, sessionManager });
  for (const { messages = [], payload } of sent) {
    requests.sending(messages, "off");
    requests.addPayload(payload);
    requests.answered(REPLY);
  }
  return requests;
}
const redacted = (requests, text) => redactorFor([aboutLastRequest(requests, () => {}).lastBody()])(text);

test("a message that a handler has built anew, with a label and another time, is not taken for removed", () => {
  const stored = { kind: "user", id: "u1", parentId: null, at: 1, text: "Never push." };
  const manager = { getEntry: () => ({ type: "message", message: asked(stored.text) }) };
  const copies = [asked("[12:00] Never push.", 5), asked("Two items are open.", 5)];
  const { pairs, added } = pairWithCopies([stored], copies, manager);
  expect([pairs[0].sent.text, added]).toEqual(["[12:00] Never push.", [copies[1]]]);
});

describe("what a side request quotes", () => {
  test("loses the words that the body lacked", () => {
    const requests = after({ messages: [asked("Use sk-hunter2 today")], payload: { input: ["Use [x] today"] } });
    expect(redacted(requests, String.raw`Use sk-hunter2, or "a\nsk-hunter2", today`)).toBe(
      String.raw`Use [removed], or "a\n[removed]", today`,
    );
  });

  test("loses them too when a later handler changed the messages in place", () => {
    const copy = asked("Use [x]");
    const requests = after({ messages: [copy], payload: { input: ["Use [x]"] } });
    const pairing = () => ({ pairs: [{ copy, sent: { kind: "user", text: "Use sk-hunter2" } }] });
    expect(redacted({ ...requests, pairing }, "Use sk-hunter2")).toBe("Use [removed]");
  });

  test.for([
    ["names the reply before", { previous_response_id: "r1", input: ["Use [x]"] }],
    ["has an unknown format", { prompt: "Use [x]" }],
  ])("keeps the older words when a body that %s held only what was new", ([, payload]) => {
    const messages = [asked("Port the parser"), REPLY, asked("Use sk-hunter2", 3)];
    expect(redacted(after({ messages, payload }), "Port the parser sk-hunter2")).toBe("Port the parser [removed]");
  });

  test("loses an older word that a whole body of an unknown format lacked", () => {
    const messages = [asked("Port the parser with sk-hunter2"), REPLY, asked("Go on", 3)];
    const payload = { prompt: "Port the parser with [x]. Done. Go on" };
    expect(redacted(after({ messages, payload }), "Port sk-hunter2")).toBe("Port [removed]");
  });
});

test.for([
  ["an unknown format is said once, and is not sent again", { prompt: "Go." }, false, 1],
  ["an unknown API with a known body is sent again", { messages: [] }, true, 0],
])("%s", ([, payload, isHeld, said]) => {
  const notices = [];
  const { holdsLastRequest } = aboutLastRequest(after({ payload }), ({ text }) => notices.push(text));
  expect([holdsLastRequest(), holdsLastRequest()]).toEqual([isHeld, isHeld]);
  expect(notices).toEqual(Array(said).fill(expect.stringContaining(API)));
});

describe("among the bodies that left the process", () => {
  const body = (model, content) => ({ model, messages: [{ role: "user", content }] });
  const payload = body("big", "Port the parser with hunter2");
  const own = body("big", "Port the parser with [x]");
  const redirected = { ...own, model: "small" };

  test.for([
    ["the agent's is told from a subagent's", [body("big", "Review every migration"), own], [own]],
    ["one that a handler sent to another model is the agent's", [redirected], [redirected]],
    ["another's is not taken for one that went unseen", [body("small", "Name this session")], []],
  ])("%s", ([, bodies, expected]) => {
    const tapped = [bodies.map((each) => [Buffer.from(JSON.stringify(each))])];
    expect(sentBodyOf(payload, tapped, WIRE_FORMATS["openai-completions"]).seen).toEqual(expected);
  });
});

test("the body of Pi's cache warmer is not taken for the agent's", () => {
  const requests = after();
  requests.sending([], "off");
  requests.addPayload({ messages: [], max_tokens: 8000 });
  requests.left();
  requests.addPayload({ messages: [], max_tokens: 1 });
  requests.answered(REPLY);
  expect(requests.lastPassed().payload.max_tokens).toBe(8000);
});

test("a request's growth is that of its text, and unknown until two have passed", () => {
  const first = { payload: { text: "one", image: "" } };
  const second = { payload: { text: "one two", image: "A".repeat(5000) } };
  expect([after(first).growth(), after(first, second).growth()]).toEqual([undefined, 4]);
});
