import { describe, expect, test } from "vitest";
import { afterKill, hasCrashed, NO_PROGRESS, progressOf } from "../../../core/recovery/restarts.ts";
import { bash, fails, openRecovery, says, step, user } from "./builders.ts";

const progress = (entries: Parameters<typeof openRecovery>[0], run = {}) =>
  progressOf(openRecovery(entries).archive, "/sessions/own.jsonl", { startedAt: 0, prompts: [], ...run });

describe("restarts", () => {
  test("a kill or a crash is restarted, and a stop or an exit is not", () => {
    const killed = ["SIGKILL", "SIGABRT", "SIGTERM", "SIGINT"].map((signal) =>
      hasCrashed({ kind: "killed", signal }, NO_PROGRESS),
    );
    const exited = [137, 143, 1, 0].map((code) => hasCrashed({ kind: "exited", code }, NO_PROGRESS));
    expect([killed, exited]).toEqual([
      [true, true, false, false],
      [true, false, false, false],
    ]);
  });

  test("exit 1 is a crash in the middle of a turn, and not after an error or a reply", async () => {
    const endings = await Promise.all(
      [step(bash("ls"), "ok"), fails(), says()].map((last) => progress([user(), last])),
    );
    expect(endings.map((ending) => hasCrashed({ kind: "exited", code: 1 }, ending))).toEqual([true, false, false]);
    expect([0, 3, 143].filter((code) => hasCrashed({ kind: "exited", code }, endings[0]))).toEqual([]);
  });

  test("a prompt that follows a command counts as reached", async () => {
    const saved = [user("[pi-stamina recovery prompt]"), says(), user("Deploy.")];
    expect((await progress(saved, { prompts: ["/recover", "Deploy.", "Report."] })).prompts).toBe(2);
  });

  test.for([
    [[0, 0, 0, 0, 0], 100, 3],
    [[1, 1, 1, 2, 2, 2, 2, 2], 100, 6],
    [[1, 2, 3, 4], 2, 2],
  ] as const)("with %o steps done at each kill and a cap of %d, there are %d", ([done, cap, wanted]) => {
    let restarts = { total: 0, fruitless: 0, steps: 0 };
    for (const steps of done) {
      const decision = afterKill(restarts, { ...NO_PROGRESS, prompts: 1, steps }, cap);
      if (!decision.restart) break;
      restarts = decision.restarts;
    }
    expect(restarts.total).toBe(wanted);
  });

  test("the same check with the same result is no progress", async () => {
    const check = step(bash("ls"), "same");
    const saved = [user(), check, user("[pi-stamina restart]"), check, step(bash("ls"), "other")];
    expect(await progress(saved)).toMatchObject({ started: true, prompts: 1, steps: 2 });
    expect(await progress(saved, { startedAt: 2000 })).toEqual(NO_PROGRESS);
  });
});
