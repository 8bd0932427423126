import { expect, test } from "vitest";
import { followJournal } from "../../core/journal/reader.ts";
import { NO_USAGE } from "../../core/journal/tally.ts";
import { resolveSettings } from "../../core/settings/layers.ts";
import { subagentAccount } from "../../core/subagents/spending.ts";
import { fakeProfile, memorySession } from "../../composition/testing.ts";

test("a subagent's parent pays for each dollar once, and the subagent stops when the budget is spent", () => {
  const session = memorySession();
  session.append({ kind: "user", text: "Audit the code." });
  const settings = resolveSettings({ budget: { maxCost: 5 } });
  const journal = followJournal({ session, profile: fakeProfile(), settings: () => settings });
  const parent = { session, journal, settings, audience: "script", now: 0 };
  const charge = subagentAccount({ ...NO_USAGE, cost: 100 });

  const verdicts = [103, 103, 105].map((cost) => charge({ ...NO_USAGE, cost }, parent));
  expect(verdicts).toEqual(["go-on", "go-on", "stop"]);
  expect([journal().tallies.request.cost, session.branch().length]).toEqual([5, 3]);
});
