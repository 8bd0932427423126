// What the Pi adapter learns from the body of a request, which extensions may change after we have seen its messages.
import { describe, expect, test } from "vitest";
import { followAgentRequests } from "../../adapters/pi/requests/agent-requests.ts";
import { withoutWithheld } from "../../adapters/pi/requests/withheld.ts";
import { tagged } from "../../core/text/quoting.ts";

const asked = (text, timestamp = 1) => ({ role: "user", content: [{ type: "text", text }], timestamp });
const REPLY = { role: "assistant", content: [{ type: "text", text: "Done." }], stopReason: "stop", timestamp: 2 };

function after(...sent) {
  const requests = followAgentRequests({});
  for (const { messages = [], payload } of sent) {
    requests.sending(messages, "off");
    requests.add({ payload });
    requests.answered(REPLY);
  }
  return requests;
}

describe("a side request", () => {
  const prompt = (text) => tagged("side_request", `${tagged("quoted", text, 'from="user"')}\nAnswer FINISHED or not.`);

  test("loses the words that the body lacked, in what it quotes and nowhere else", () => {
    const requests = after({
      messages: [asked("Use sk-hunter2 until FINISHED")],
      payload: { input: ["Use [x] until"] },
    });
    expect(withoutWithheld(prompt(String.raw`Use sk-hunter2, or "a\nsk-hunter2", today`), requests)).toBe(
      prompt(String.raw`Use [removed], or "a\n[removed]", today`),
    );
  });

  test("loses them too when a later handler changed the messages in place", () => {
    const copy = asked("Use [x]");
    const requests = after({ messages: [copy], payload: { input: ["Use [x]"] } });
    const outgoing = () => [{ copy, sent: { kind: "user", text: "Use sk-hunter2" } }];
    expect(withoutWithheld(prompt("Use sk-hunter2"), { ...requests, outgoing })).toBe(prompt("Use [removed]"));
  });

  test("keeps the older words when the body held only what was new", () => {
    const messages = [asked("Port the parser"), REPLY, asked("Use sk-hunter2", 3)];
    const requests = after({ messages, payload: { previous_response_id: "r1", input: ["Use [x]"] } });
    expect(withoutWithheld(prompt("Port the parser sk-hunter2"), requests)).toBe(prompt("Port the parser [removed]"));
  });
});

test("a request's growth is that of its text, and unknown until two have passed", () => {
  const first = { payload: { text: "one", image: "" } };
  const second = { payload: { text: "one two", image: "A".repeat(5000) } };
  expect([after(first).growth(), after(first, second).growth()]).toEqual([undefined, 4]);
});
