import { expect, test } from "vitest";
import { examine } from "../../core/doctor/examine.ts";
import { NO_USAGE } from "../../core/journal/tally.ts";
import { classifyProviderError } from "../../core/reading/errors/index.ts";
import { resolveSettings } from "../../core/settings/layers.ts";

const faultOf = (message) => classifyProviderError({ message, now: 0 });
const LIMIT = faultOf("429 Daily limit reached. Resets in 2h.");
const BAD_REQUEST = faultOf("400 Invalid tool message.");

/** Examines a model that takes everything, reads 9 in 10 tokens from its cache, and is always right. */
async function examined({ preamble = 1000, reportsUsage = true, ...overrides } = {}) {
  const findings = [];
  const spent = { ...NO_USAGE };
  let [context, sent] = [preamble, 0];
  function request(tokens) {
    sent += tokens;
    if (reportsUsage) Object.assign(spent, { input: sent / 10, cacheRead: (9 * sent) / 10 });
  }
  await examine({
    model: { provider: "fake", id: "big", hasPrice: true },
    prices: { input: 2e-6, output: 1e-5 },
    remedies: new Proxy({}, { get: (_table, name) => `mend ${name}` }),
    settings: resolveSettings({}),
    hasCredentials: true,
    async exchange({ opening }) {
      if (typeof opening === "string") {
        request(context);
        context += 5000;
      }
      request(context);
      return { kind: "accepted" };
    },
    summarise: async () => request(context),
    opinionOn: async ({ right }) => (request(700), { word: right }),
    contextTokens: () => context,
    spent: () => spent,
    tell: (finding) => findings.push(finding),
    ...overrides,
  });
  const lines = findings.map(({ status, check, text, fix = "" }) => `${status} ${check}: ${text} ${fix}`);
  return { sent, text: lines.join("\n"), failed: lines.filter((line) => line.startsWith("failed")) };
}

test("the cost is told before the first request, and the cache's share after the summary", async () => {
  const { text, failed } = await examined();
  expect(failed).toEqual([]);
  expect(text).toMatch(/plan: .*\$0\.10.*\$0\.50[^]*ok provider[^]*ok cache: 90%[^]*12 of 12[^]*spent: 27,400 tokens/);
});

test.for([
  [12_000, true],
  [12_000, false],
  [60_000, true],
])(
  "with a system prompt of %i tokens, checks are skipped to stay under 50,000 (usage reported: %s)",
  async ([preamble, reportsUsage]) => {
    const { sent, text } = await examined({ preamble, reportsUsage });
    expect(sent).toBeLessThan(50_000);
    expect(text).toContain("skipped");
  },
);

test("wrong opinions only inform", async () => {
  const { text, failed } = await examined({ opinionOn: async () => ({ word: "none", fault: BAD_REQUEST }) });
  expect([failed, text]).toEqual([[], expect.stringMatching(/0 of 12.*no readable answer on 12.*secondOpinion/)]);
});

test.for([
  ["no login", { hasCredentials: false }, /mend credentials/],
  ["silence", { exchange: async () => ({ kind: "silent" }) }, /streamSilenceSeconds/],
  [
    "a result refused with or without our warning",
    { exchange: async () => ({ kind: "failed", fault: BAD_REQUEST, afterResult: true }) },
    /mend connection/,
  ],
  ["an empty reply", { exchange: async () => ({ kind: "empty", afterResult: false }) }, /empty mend connection/],
  ["an endless reply", { exchange: async () => ({ kind: "too-long" }) }, /mend thinking/],
  ["an aborted request", { exchange: async () => ({ kind: "not-started" }) }, /mend extensions/],
  ["a limit at the summary", { summarise: async () => LIMIT }, /Daily limit/],
  ["a limit at an opinion", { opinionOn: async () => ({ word: "none", fault: LIMIT }) }, /Daily limit/],
])("%s is the provider's failure, and the last finding but the total", async ([, overrides, cause]) => {
  const { text, failed } = await examined(overrides);
  expect(failed).toEqual([expect.stringMatching(cause)]);
  expect(text).toMatch(/failed provider.*\nnote spent.*$/);
});

test("one empty reply to a tool's result is no failure", async () => {
  const results = [{ kind: "empty", afterResult: true }];
  expect((await examined({ exchange: async () => results.shift() ?? { kind: "accepted" } })).failed).toEqual([]);
});

test("once the settings that the failures name are changed, nothing fails", async () => {
  const refused = { kind: "failed", fault: BAD_REQUEST, afterResult: true };
  const provider = {
    exchange: async ({ opening, warning }) => (warning || typeof opening !== "string" ? refused : { kind: "accepted" }),
    summarise: async () => BAD_REQUEST,
  };
  const settings = resolveSettings({
    watchdog: { loops: false, maxNudges: 0, secondOpinion: false },
    compaction: { enabled: false },
  });
  expect((await examined(provider)).failed).toHaveLength(3);
  expect(await examined({ ...provider, settings })).toMatchObject({
    failed: [],
    text: expect.stringMatching(/skipped warning[^]*skipped nudge[^]*skipped summary[^]*skipped opinions/),
  });
});

test("an outside agent is sent nothing", async () => {
  expect(await examined({ model: { provider: "outside", id: "agent", isAgent: true } })).toMatchObject({
    sent: 0,
    failed: [],
  });
});
