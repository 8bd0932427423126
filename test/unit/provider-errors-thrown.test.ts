import { APICallError, RetryError } from "ai";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { classifyProviderError, describeError } from "../../core/reading/errors/index.ts";

const classify = (error: unknown, more = {}) => classifyProviderError({ error, now: 0, ...more });
const failure = (message: string, fields: object) => Object.assign(new Error(message), fields);
const callError = (message: string, fields: object) =>
  new APICallError({ message, url: "https://example.com", requestBodyValues: { prompt: "private words" }, ...fields });

const limited = callError("Too Many Requests", {
  statusCode: 429,
  responseHeaders: { "Retry-After": "40" },
  responseBody: '{"error":{"message":"Slow down"}}',
});

test("the AI SDK's error gives its body, status and headers, and never the request", () => {
  expect(describeError(limited)).toEqual({
    message: 'Too Many Requests\n{"error":{"message":"Slow down"}}',
    status: 429,
    headers: { "retry-after": "40" },
  });
  expect(describeError({ message: "No", requestBodyValues: { prompt: "private words" } }).message).toBe(
    '{"message":"No"}',
  );
});

test("of several tries the last counts", () => {
  const errors = [callError("Wrong API key", { statusCode: 401 }), limited];
  const error = new RetryError({ message: "Failed after 2 attempts", reason: "maxRetriesExceeded", errors });
  expect(classify(error)).toEqual({
    kind: "rate-limit",
    curable: true,
    status: 429,
    resetAt: 40_000,
    gist: "Slow down",
  });
});

test("an error in the shape of OpenAI's SDK gives the code that only its body holds", () => {
  const error = failure("429 No", {
    status: 429,
    headers: new Headers({ "X-Id": "7" }),
    error: { message: "No", code: "insufficient_quota" },
  });
  expect(classify(error)).toMatchObject({ kind: "billing", status: 429, gist: "No" });
  expect(describeError(error).headers).toEqual({ "x-id": "7" });
});

test("an error in the shape of Anthropic's SDK does not repeat its body", () => {
  const body = { type: "error", error: { type: "overloaded_error", message: "Busy" } };
  const message = `529 ${JSON.stringify(body)}`;
  expect(describeError(failure(message, { status: 529, error: body }))).toEqual({ message, status: 529 });
});

test.each([
  [
    "a Node code deep in the causes",
    new Error("No", { cause: new Error("No", { cause: failure("", { code: "ECONNRESET" }) }) }),
    true,
  ],
  ["several failed addresses", new AggregateError([failure("connect", { code: "ECONNREFUSED" })]), true],
  ["a timeout", new DOMException("The operation was aborted", "TimeoutError"), true],
  ["an abort", new DOMException("Stop", "AbortError"), false],
  ["a telling class name", failure("Wait", { name: "ThrottlingException" }), true],
  ["a stream's error part", { type: "error", error: limited }, true],
  ["a plain object", { error: { code: 502, message: "No" } }, true],
  ["a string", "500 No", true],
  ["a bug", new TypeError("x is not a function"), false],
])("%s is read", (_, error, curable) => {
  expect(classify(error).curable).toBe(curable);
});

test("what is given beside the error wins", () => {
  expect(classify(limited, { status: 503, headers: { "retry-after": "5" } })).toMatchObject({
    status: 503,
    resetAt: 5000,
  });
});

test("anything that can be thrown is described, even if it refers to itself", async () => {
  const error = new Error("Round");
  error.cause = error;
  const plain = { message: "Round", self: {} };
  plain.self = plain;
  expect([error, plain].map((each) => describeError(each).message)).toEqual(["Round", "Round"]);

  const key = fc.constantFrom(
    "message",
    "error",
    "errors",
    "cause",
    "lastError",
    "headers",
    "status",
    "stack",
    "code",
    "toString",
  );
  await fc.assert(
    fc.property(
      fc.anything({ key, withBigInt: true, withMap: true, withNullPrototype: true, maxDepth: 3 }),
      (thrown) => {
        expect(classify(thrown).gist).not.toBe("");
      },
    ),
    { seed: 12, numRuns: 1000 },
  );
});
