import { afterEach, describe, expect, test, vi } from "vitest";
import { classifyProviderError } from "../../core/reading/errors/index.ts";

// A Wednesday. Clocks in the United States go forward on the 8th.
const now = Date.parse("2026-03-04T10:00:00Z");
const resetOf = (words: string, more = {}) => classifyProviderError({ message: `429 ${words}`, now, ...more }).resetAt;
const after = (seconds: number | undefined) => (seconds === undefined ? undefined : now + seconds * 1000);

afterEach(() => {
  vi.unstubAllEnvs();
});

test.each([
  ["It will reset after 1h2m3s.", 3723],
  ["Come back in 2 days and 3 hours", 183_600],
  ["Retry in 250ms", 0.25],
  ["Try again in about 1.5 hours", 5400],
  ["Wait ~4 min", 240],
  ["Try again in a minute", 60],
  ["Try again later, in 1,200 seconds", 1200],
  ["Resets in 01:30:00", 5400],
  ["Resets in PT2H30M", 9000],
  ["45 minutes until the limit resets", 2700],
  ["The 5 hour window is full and refills in 10m", 600],
  ["请在 1 小时 5 分钟后重试", 3900],
  ["Retry-After: 7", 7],
  ['{"resets_in_seconds":4,"resets_at":1772618999}', 4],
  ['{"retryAfterMs":1500}', 1.5],
  [`{"reset_at":${now / 1000 + 90}}`, 90],
  [`Limit lifts at ${now + 90_000}`, 90],
  [JSON.stringify({ error: JSON.stringify({ body: JSON.stringify({ retryDelay: "12s" }) }) }), 12],
  ["retry_delay { seconds: 9 }", 9],
  ["Limits reset every 5 hours", undefined],
  ["The retry failed after 30s", undefined],
  ["Try again later (logged 2026-03-04 09:59:58)", undefined],
  ["Try again tomorrow", undefined],
  ["Resets on Feb 30", undefined],
  ['{"quotaId":"CallsPerDay","retryDelay":"20s"}', undefined],
])("%s means a wait of %s s", (words, seconds) => {
  expect(resetOf(words)).toBe(after(seconds));
});

test.each([{}, { message: "The usage limit has been reached" }])(
  "a stream's error event under the message gives the reset and status (%#)",
  (more) => {
    const event = {
      type: "error",
      error: { type: "usage_limit_reached", resets_at: now / 1000 + 5000, ...more },
      status: 429,
    };
    const message = `Codex error: The usage limit has been reached\n${JSON.stringify(event)}`;
    expect(classifyProviderError({ message, now, status: 200 })).toEqual({
      kind: "usage-limit",
      curable: true,
      status: 429,
      resetAt: after(5000),
      gist: expect.stringMatching(/^(Codex error: )?The usage limit has been reached$/),
    });
  },
);

describe("a wall-clock time", () => {
  test.each([
    ["Resets at 2026-03-04T15:00:00.250+02:00", "2026-03-04T13:00:00.250Z"],
    ["Resets at 2026-03-05 08:00:00 -0330", "2026-03-05T11:30Z"],
    ["resets 5:15pm (Asia/Kathmandu)", "2026-03-04T11:30Z"],
    ["resets 9am (Europe/Oslo)", "2026-03-05T08:00Z"],
    ["resets 12pm (America/Argentina/Buenos_Aires)", "2026-03-04T15:00Z"],
    ["Try again at 4 p.m. EST", "2026-03-04T21:00Z"],
    ["Blocked until 20:00 UTC+8", "2026-03-04T12:00Z"],
    ["Resets every day at midnight Pacific time", "2026-03-05T08:00Z"],
    ["Resets tomorrow at 11:00 GMT", "2026-03-05T11:00Z"],
    ["Resets Monday 9am ET", "2026-03-09T13:00Z"],
    ["Resets Wed 8:00 UTC", "2026-03-11T08:00Z"],
    ["Resets Mar 8, 2:30am (America/Chicago)", "2026-03-08T08:30Z"],
    ["Renews on the 2nd of January, 00:00 UTC", "2027-01-02T00:00Z"],
    ["Renews on 4/1/26 at 6:00 AM JST", "2026-03-31T21:00Z"],
    ["将于 3月5日 08:00 恢复", "2026-03-05T00:00Z"],
    ["Resets at 9:59 UTC", "2026-03-04T09:59Z"],
  ])("in %s is %s", (words, instant) => {
    expect(resetOf(words)).toBe(Date.parse(instant));
  });

  test("that clocks show twice is the next showing", () => {
    const between = Date.parse("2026-11-01T05:45Z");
    expect(resetOf("resets 1:30am (America/New_York)", { now: between })).toBe(Date.parse("2026-11-01T06:30Z"));
  });

  test("without a zone is local, unless the provider keeps Beijing time", () => {
    vi.stubEnv("TZ", "America/Denver");
    expect(resetOf("Resets at 2026-03-04 20:00:00")).toBe(Date.parse("2026-03-05T03:00Z"));
    expect(resetOf("Resets at 2026-03-04 20:00:00", { provider: "zai" })).toBe(Date.parse("2026-03-04T12:00Z"));
  });
});

describe("headers", () => {
  test.each([
    ["seconds", { "Retry-After": "120" }, 120],
    ["an HTTP date", { "retry-after": "Wed, 04 Mar 2026 10:05:00 GMT" }, 300],
    ["the finer of two", { "retry-after": "2", "RETRY-AFTER-MS": "1200" }, 1.2],
    ["nonsense", { "retry-after": "soon" }, undefined],
    ["a lone reset", { "X-RateLimit-Reset": `${now / 1000 + 40}` }, 40],
    ["a bucket with room", { "x-ratelimit-remaining": "3", "x-ratelimit-reset": "60" }, undefined],
    [
      "the empty bucket",
      {
        "x-ratelimit-remaining-requests": "12",
        "x-ratelimit-reset-requests": "6m0s",
        "x-ratelimit-remaining-tokens": "0",
        "x-ratelimit-reset-tokens": "7.5s",
      },
      7.5,
    ],
    [
      "the later of two empty buckets",
      {
        "anthropic-ratelimit-requests-remaining": "0",
        "anthropic-ratelimit-requests-reset": "2026-03-04T10:00:10Z",
        "anthropic-ratelimit-input-tokens-remaining": "0",
        "anthropic-ratelimit-input-tokens-reset": "2026-03-04T10:00:50Z",
      },
      50,
    ],
    [
      "the rejected window",
      {
        "anthropic-ratelimit-unified-5h-status": "rejected",
        "anthropic-ratelimit-unified-5h-reset": `${now / 1000 + 3600}`,
        "anthropic-ratelimit-unified-7d-status": "allowed_warning",
        "anthropic-ratelimit-unified-7d-reset": `${now / 1000 + 400_000}`,
      },
      3600,
    ],
    [
      "the full window",
      {
        "X-Codex-Primary-Used-Percent": "35",
        "X-Codex-Primary-Reset-After-Seconds": "900",
        "X-Codex-Secondary-Used-Percent": "100",
        "X-Codex-Secondary-Reset-After-Seconds": "200000",
      },
      200_000,
    ],
  ])("give the reset from %s", (_, headers, seconds) => {
    expect(resetOf("No", { headers })).toBe(after(seconds));
  });

  test("may be a Headers object, or hold values that are absent", () => {
    expect(resetOf("No", { headers: new Headers({ "Retry-After": "30" }) })).toBe(after(30));
    expect(resetOf("No", { headers: { "retry-after-ms": undefined, "retry-after": "30" } })).toBe(after(30));
  });

  test("and the message disagree: the later time counts", () => {
    expect(resetOf("Retry in 5s", { headers: { "retry-after": "60" } })).toBe(after(60));
    expect(resetOf("Resets in 2h", { headers: { "retry-after": "60" } })).toBe(after(7200));
  });

  test("do not make an empty account worth waiting for", () => {
    expect(resetOf("Not enough credits", { headers: { "retry-after": "60" } })).toBeUndefined();
  });
});
