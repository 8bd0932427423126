import { describe, expect, test, vi } from "vitest";
import { systemClock } from "../../adapters/system/clock.ts";
import { clockContract, manualClock } from "../../composition/testing.ts";

describe.for([
  ["the system's clock", () => ({ clock: systemClock, pass: (sleep) => sleep })],
  ["the manual clock", (clock = manualClock()) => ({ clock, pass: clock.runUntil })],
])("%s", ([, make]) => {
  for (const { name, run } of clockContract(make)) test(name, run);
});

test("a wait ends within a second of the machine waking up past its time", async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const woke = vi.fn();
  void systemClock.sleepUntil(Date.now() + 3_600_000).then(woke);
  vi.setSystemTime(Date.now() + 7_200_000);
  await vi.advanceTimersByTimeAsync(1000);
  expect(woke).toHaveBeenCalled();
});
