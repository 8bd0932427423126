import { expect, test } from "vitest";
import { pairWithSent } from "../../../adapters/ai-sdk/outgoing.ts";
import { memorySession } from "../../../composition/library.ts";
import { say, user } from "../../sim/harness.ts";

const STORED = ["Log in with hunter2.", "Then deploy.", "The token is hunter3."];

test.for([
  [
    "changes some",
    ["Log in with ***.", "Then deploy.", "The token is ***."],
    ["Log in with ***.", "Then deploy.", "The token is ***."],
  ],
  ["drops the oldest", ["The token is hunter3."], [null, null, "The token is hunter3."]],
  ["adds one", [...STORED, "Be brief."], STORED],
  [
    "changes some and adds one",
    ["Log in with ***.", "Then deploy.", "The token is ***.", "Be brief."],
    ["Log in with [removed].", "Then deploy.", "The token is [removed]."],
  ],
])("when prepareStep %s, each message is known as it went out", ([, sent, expected]) => {
  const session = memorySession();
  session.append(...STORED.flatMap((text) => [user(text), say("Noted.")]));
  const messages = sent.map((content) => ({ role: "user", content }));
  const pairs = pairWithSent(session.branch(), messages).filter(({ stored }) => stored.kind === "user");
  expect(pairs.map((pair) => pair.sent?.text ?? null)).toEqual(expected);
});
