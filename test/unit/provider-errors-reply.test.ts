import { expect, test } from "vitest";
import { classifyProviderError, isErrorAsReply } from "../../core/reading/errors/index.ts";

const LIMIT = '{"error":{"code":429,"message":"Quota used up. It will reset after 9s."}}';

test.each([
  `Error: API request failed (429): ${LIMIT}`,
  `\uFEFF\r\nAcme API error (429):\r\n${LIMIT}\r\n`,
  `[API Error: ${LIMIT}]`,
  `Error code: 429 - ${LIMIT}`,
  `429 ${LIMIT}`,
  LIMIT,
  '{"type":"error","error":{"type":"overloaded_error","message":"Busy"},"request_id":"r1"}',
  'API Error: 500 {"error":"Oops"}',
  "API Error: 529 Overloaded",
  "Upstream error (502): Bad Gateway",
  "[Proxy Error] The maximum context length is 8192 tokens",
  "Error 429: Rate limit reached. Try again in 20s.",
])("a reply of %j is a provider's error", (text) => {
  expect(isErrorAsReply(text)).toBe(true);
});

test.each([
  "",
  "All tests pass.",
  "429 Too Many Requests",
  "Error: 500 Internal Server Error",
  "Error: cannot find module 'left-pad'",
  "Error 429 is what a server sends at its rate limit.",
  "API error 429 is a rate limit.",
  "API error (429): this means that the quota is used up.",
  "API error (429): rate limit. I could not finish the upload.",
  "API error (500): the handler read a null id",
  "The API error (429) came from the rate limit.",
  "API error (429): rate limit\n\nWait a minute and run it again.",
  `The service answered ${LIMIT}`,
  `Error: API request failed (429): ${LIMIT}\n\nThat is the last line of the log.`,
  `> Error: API request failed (429): ${LIMIT}`,
  `\`Error: API request failed (429): ${LIMIT}\``,
  `\`\`\`json\n${LIMIT}\n\`\`\``,
  '{"error":null,"status":200}',
  '{"error":"No such file"}',
  '{"error":{"code":404,"message":"No such user"}}',
  '{"passed":false,"error":{"type":"rate_limit_error"}}',
  "Error: ".repeat(200_000),
])("a reply is the model's own (%#)", (text) => {
  expect(isErrorAsReply(text)).toBe(false);
});

test("an error sent as a reply is read like any other", () => {
  expect(classifyProviderError({ message: `Error: API request failed (429): ${LIMIT}`, now: 0 })).toMatchObject({
    kind: "rate-limit",
    status: 429,
    resetAt: 9000,
  });
});
