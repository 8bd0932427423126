import { describe, expect, test } from "vitest";
import { afterKill, progressSince, wasKilled } from "../../../core/recovery/restarts.ts";
import { bash, openRecovery, step, user } from "./builders.ts";

describe("restarts", () => {
  test("a kill or a crash is restarted, and a stop or an exit is not", () => {
    const killed = ["SIGKILL", "SIGABRT", "SIGTERM", "SIGINT"].map((signal) => wasKilled({ kind: "killed", signal }));
    const exited = [137, 143, 1, 0].map((code) => wasKilled({ kind: "exited", code }));
    expect([killed, exited]).toEqual([
      [true, true, false, false],
      [true, false, false, false],
    ]);
  });

  test.for([
    [[0, 0, 0, 0, 0], 100, 3],
    [[1, 1, 1, 2, 2, 2, 2, 2], 100, 6],
    [[1, 2, 3, 4], 2, 2],
  ] as const)("with %o steps done at each kill and a cap of %d, there are %d", ([done, cap, wanted]) => {
    let restarts = { total: 0, fruitless: 0, steps: 0 };
    for (const steps of done) {
      const decision = afterKill(restarts, { started: true, prompts: 1, steps }, cap);
      if (!decision.restart) break;
      restarts = decision.restarts;
    }
    expect(restarts.total).toBe(wanted);
  });

  test("the same check with the same result is no progress", async () => {
    const check = step(bash("ls"), "same");
    const { archive } = openRecovery([user(), check, user("[pi-stamina restart]"), check, step(bash("ls"), "other")]);
    expect(await progressSince(archive, "/sessions/own.jsonl", 0)).toEqual({ started: true, prompts: 1, steps: 2 });
    expect(await progressSince(archive, "/sessions/own.jsonl", 2000)).toEqual({ started: false, prompts: 0, steps: 0 });
  });
});
