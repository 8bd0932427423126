import assert from "node:assert/strict";
import type { Clock } from "../../../ports/clock.ts";
import { casesOf, type ContractCase } from "./case.ts";

const YEAR_MS = 365 * 86_400_000;

export interface ClockSubject {
  clock: Clock;
  /** Lets time pass until `sleep` is over. For a real clock, that is awaiting it. */
  pass(sleep: Promise<void>): Promise<void>;
}

export function clockContract(make: () => ClockSubject | Promise<ClockSubject>): ContractCase[] {
  return casesOf(make, {
    async "a sleep ends no earlier than its time"(subject) {
      const time = subject.clock.now() + 20;
      await subject.pass(subject.clock.sleepUntil(time));
      assert.ok(subject.clock.now() >= time);
    },

    async "a sleep until a time gone by needs no time to pass"({ clock }) {
      assert.equal(await clock.sleepUntil(clock.now() - 1), undefined);
    },

    async "an abort ends a sleep of any length, without an error"({ clock }) {
      const time = clock.now() + YEAR_MS;
      const stop = new AbortController();
      const sleep = clock.sleepUntil(time, stop.signal);
      stop.abort();
      await sleep;
      await clock.sleepUntil(time, stop.signal);
      assert.ok(clock.now() < time);
    },
  });
}
