import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { classifyProviderError } from "../../core/reading/errors/index.ts";

const now = Date.parse("2026-03-04T10:00:00Z");
const classify = (message: string, more = {}) => classifyProviderError({ message, now, ...more });

describe("the kind of an error", () => {
  test.each([
    ["usage-limit", "403 Your plan limit for this period is used up"],
    ["usage-limit", "429 Tokens per day: over the line"],
    ["usage-limit", "429 Rate limited, retry in 3 hours"],
    ["usage-limit", "Daily credits exhausted"],
    ["usage-limit", "Team budget exceeded, renews in 2 days"],
    ["usage-limit", "Usage limit reached. Turn on extra usage or buy credits to go on"],
    ["usage-limit", "Out of replies until 4pm UTC"],
    ["usage-limit", "今日额度已用完"],
    ["rate-limit", "429"],
    ["rate-limit", "429 Too many tokens"],
    ["rate-limit", "Input tokens per minute exceeded; shorten the prompt"],
    ["rate-limit", "413 Tokens per minute: Limit 9000, Used 8000, Requested 2000"],
    ["rate-limit", "402 Payment Required: rate limit hit"],
    ["rate-limit", "429 Quota exceeded, retry in 8s. More at https://example.com/billing"],
    ["overloaded", "529 Back in a bit"],
    ["overloaded", '429 {"type":"rate_limit_error","message":"All engines are busy"}'],
    ["overloaded", "系统繁忙"],
    ["overflow", "413 no"],
    ["overflow", "500 The conversation does not fit in the context"],
    ["overflow", "400 Prompt too long. Paid plans have a higher usage limit"],
    ["overflow", "429 Tokens per minute: Limit 9000, Requested 12000"],
    ["overflow", "输入内容过长"],
    ["billing", "402 Nope"],
    ["billing", "401 Not enough credits"],
    ["billing", "429 Quota exceeded for requests, limit: 0. Retry in 20s"],
    ["billing", "429 账户余额不足"],
    ["auth", "403 Nope"],
    ["auth", "400 That API key was revoked"],
    ["auth", "Your login has expired"],
    ["other", "400 tools.429: the schema of check_quota is wrong"],
    ["other", "400 max_tokens is 90000, and the model writes 8192 at most"],
    ["other", "403 Model tiny-9 was not found"],
  ])("is %s for %s", (kind, message) => {
    expect(classify(message)).toMatchObject({ kind, curable: /limit|overloaded/.test(kind) });
  });

  test("a bare 400 is an overflow only from the provider known to mean that", () => {
    expect(classify("400 status code (no body)", { provider: "cerebras" }).kind).toBe("overflow");
    expect(classify("400 status code (no body)", { provider: "openai" }).kind).toBe("other");
  });
});

describe("Retry-After", () => {
  const headers = { "Retry-After": "40" };

  test.each(["402 Too much credit is reserved by open requests", "404 Not Found", "403 Forbidden", "400 No"])(
    "outranks the status of %s",
    (message) => {
      expect(classify(message, { headers })).toMatchObject({ kind: "rate-limit", resetAt: now + 40_000 });
      expect(classify(message).curable).toBe(false);
    },
  );

  test.each(["401 Invalid API key", "400 Unsupported parameter: top_k", "400 The prompt is too long"])(
    "does not outrank the words of %s",
    (message) => expect(classify(message, { headers }).curable).toBe(false),
  );
});

test.each([
  ["400 This model does not support images.", { maxImages: 0 }],
  ["404 No endpoints found that support image input", { maxImages: 0 }],
  ["400 This model does not support images of type bmp", { maxImages: undefined }],
  ["400 'tools' may hold 64 items at most", { namesTools: true }],
  ["400 tiny-9 does not support tools", { namesTools: true }],
  ["400 Function call is missing a thought_signature", { wantsThinking: true }],
  ["400 Invalid signature in thinking block", { wantsThinking: undefined }],
  ["400 The deployment is currently unavailable.", { kind: "overloaded" }],
  ["400 That model is unavailable in your region", { curable: false }],
  ["Unable to reach the upstream", { curable: true }],
])("%s is read as %o", (message, expected) => {
  const fault = classify(message);
  for (const [key, value] of Object.entries(expected)) expect(fault[key]).toBe(value);
});

describe("waiting", () => {
  test.each([
    "500 Oops",
    "408 Too slow",
    "read ECONNRESET",
    "The stream closed halfway",
    "Aborted by a timeout",
    "Token refresh failed: fetch failed",
    "400 The connection to the backend was lost",
  ])("cures %s", (message) => {
    expect(classify(message)).toMatchObject({ kind: "other", curable: true });
  });

  test.each([
    "The request was aborted",
    "AbortError: stream cancelled by the user",
    "400 The field timeout must be a number",
    "400 Provider returned error: invalid parameter top_k",
    "503 Unknown model tiny-9",
    "Something nobody has seen",
    "",
  ])("does not cure %j", (message) => {
    expect(classify(message)).toMatchObject({ kind: "other", curable: false });
  });
});

describe("the status", () => {
  test.each([
    ["503: down", 503],
    ["Acme API error (429): wait", 429],
    ['{"error":{"code":500}}', 500],
    ["Request failed with status code 502", 502],
    ["The reply had 429 tokens, id 7-500-a", undefined],
  ])("of %s is %s", (message, status) => {
    expect(classify(message).status).toBe(status);
  });

  test("that is given wins, unless it is the 200 of a stream that failed later", () => {
    expect(classify("500 no", { status: 429 }).status).toBe(429);
    expect(classify("500 no", { status: 200 }).status).toBe(500);
  });
});

test.each([
  ["The maximum context length is 32,768 tokens, and the chat resulted in 40,001 tokens", 32_768, 40_001],
  ["Prompt too long: 9100 tokens > 8192 maximum", 8192, 9100],
  ["400 Input of 70000 tokens is larger than the context size (65536)", 65_536, 70_000],
  ["The maximum context length is 8192 tokens; you requested 9000 (7000 in the messages, 2000 to write)", 8192, 7000],
  ['400 {"message":"Context limit exceeded (1017)","code":40021}', undefined, undefined],
  ["413 The body exceeds the maximum of 1048576 bytes", undefined, undefined],
])("an overflow gives the sizes in %s", (message, windowTokens, requestTokens) => {
  const fault = classify(message);
  expect([fault.kind, fault.windowTokens, fault.requestTokens]).toEqual(["overflow", windowTokens, requestTokens]);
});

test.each([
  ['429 {"error":{"type":"x","message":"Say \\"when\\".\\nThen wait."}}', 'Say "when". Then wait.'],
  [JSON.stringify({ error: { message: JSON.stringify({ message: "Deep down" }, null, 2) } }), "Deep down"],
  ['{"message":"Upstream failed","metadata":{"raw":"No GPU left"}}', "No GPU left"],
  ["Error code: 500 - {'error': {'message': 'From Python'}}", "From Python"],
  ['500: {"message":"Cut off in the mid', "Cut off in the mid"],
  ["502 <html><title>Gateway down</title></html>", "Gateway down"],
  ['{"message":"\\u001b[31mRed\\u0007 alert"}', "Red alert"],
  ["x".repeat(300), `${"x".repeat(199)}…`],
])("the gist is the error's own sentence on one clean line (%#)", (message, gist) => {
  expect(classify(message).gist).toBe(gist);
});

test("a verdict at either end of a 1 MB message is found", () => {
  const padding = "lorem ipsum ".repeat(90_000);
  const verdict = "Usage limit reached, resets in 2h.";
  for (const message of [`${verdict} ${padding}`, `${padding} ${verdict}`]) {
    expect(classify(message)).toMatchObject({ kind: "usage-limit", resetAt: now + 7_200_000 });
  }
});

test("any input gives a well-formed fault", async () => {
  const fragments =
    `429 |400 |rate limit |resets |at |in |until |retry-after: |"resets_at":|"message":"|\\|\\u|{|"|2026-|02-30|T|25:61|9:30|pm| (Europe/Oslo)| (No/Where)|+99:99|Feb |Monday |1e999|99999999999999|0|h|秒后|context |too long|\u001b|\ud83d|\n`.split(
      "|",
    );
  const text = fc
    .array(fc.oneof({ arbitrary: fc.constantFrom(...fragments), weight: 6 }, fc.string({ unit: "binary" })), {
      maxLength: 30,
      size: "max",
    })
    .map((parts) => parts.join(""));
  const errors = fc.record({
    message: text,
    now: fc.oneof(fc.constant(now), fc.double()),
    headers: fc.dictionary(fc.constantFrom("Retry-After", "x-ratelimit-reset", "x-ratelimit-remaining"), text),
  });
  await fc.assert(
    fc.property(errors, (error) => {
      const { gist, resetAt, curable } = classifyProviderError(error);
      expect(gist).toMatch(/^\P{Cc}+$/u);
      expect(gist.length <= 200 && gist.isWellFormed()).toBe(true);
      expect(resetAt === undefined || (curable && Number.isSafeInteger(resetAt))).toBe(true);
    }),
    { seed: 429, numRuns: 2000 },
  );
});

test.for(["provider-errors", "provider-errors-more", "provider-errors-2026"])(
  "every error in %s gets its labelled kind and reset",
  (name, { skip, onTestFinished }) => {
    const file = new URL(`../../../shared/data/${name}.jsonl`, import.meta.url);
    skip(!existsSync(file), "../shared/data is absent");
    vi.stubEnv("TZ", "UTC");
    onTestFinished(() => void vi.unstubAllEnvs());
    const rows = readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const wrong = rows.filter((row) => {
      const { kind, resetAt, curable, cause, status } = classifyProviderError({ ...row, now: Date.parse(row.now) });
      const onTime = row.resetAt ? Math.abs((resetAt ?? 0) - Date.parse(row.resetAt)) <= 1000 : resetAt === undefined;
      const isTriedAgain = curable || (!name.endsWith("2026") && (cause === undefined || cause === "sample"));
      // Whether a 500 is an outage is left to a probe.
      if (row.note?.includes("Not curable by waiting") && curable && status !== 500) return true;
      return kind !== row.kind || !onTime || (row.note?.includes("Curable by waiting") && !isTriedAgain);
    });
    expect(wrong).toEqual([]);
  },
);
