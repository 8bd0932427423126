import assert from "node:assert/strict";
import type { Command, ProcessRunner } from "../../../ports/process-runner.ts";
import { casesOf, type ContractCase } from "./case.ts";

/** What a child is to do. */
export type ProcessAct = { stdout?: string; stderr?: string; code: number } | "hang" | "be-killed" | "be-missing";

export interface ProcessRunnerSubject {
  processes: ProcessRunner;
  /** A command that acts so. "be-killed" dies of SIGKILL. */
  commandThat(this: void, act: ProcessAct): Pick<Command, "program" | "args">;
  /** The id of a process that is running now. */
  livePid: number;
}

export function processRunnerContract(
  make: () => ProcessRunnerSubject | Promise<ProcessRunnerSubject>,
): ContractCase[] {
  return casesOf(make, {
    async "a run gives the exit code and both outputs as printed"({ processes, commandThat }) {
      const finished = await processes.run(commandThat({ stdout: "out\n", stderr: "err\n", code: 3 }));
      assert.deepEqual(finished, { exit: { kind: "exited", code: 3 }, stdout: "out\n", stderr: "err\n" });
    },

    async "a run can keep only the end of each output"({ processes, commandThat }) {
      const act = { stdout: `${"é".repeat(5000)}out`, stderr: "err", code: 0 };
      const { stdout, stderr } = await processes.run({ ...commandThat(act), keepsLast: 5 });
      assert.deepEqual([stdout, stderr], ["ééout", "err"]);
    },

    async "a stream gives each line without its ending, the last one too"({ processes, commandThat }) {
      const lines: string[] = [];
      const { exit } = await processes.stream(commandThat({ stdout: "a\r\n\nb\u2028c", code: 0 }), (line) =>
        lines.push(line),
      );
      assert.deepEqual(lines, ["a", "", "b\u2028c"]);
      assert.deepEqual(exit, { kind: "exited", code: 0 });
    },

    async "a missing program is an exit and no error"({ processes, commandThat }) {
      const { exit } = await processes.run(commandThat("be-missing"));
      assert.ok(exit.kind === "not-started" && exit.missing);
    },

    async "a timeout, a cancellation and a kill are told apart"({ processes, commandThat }) {
      const cancelling = new AbortController();
      const runs = [
        processes.run({ ...commandThat("hang"), timeoutMs: 50 }),
        processes.run({ ...commandThat("hang"), signal: cancelling.signal }),
        processes.run(commandThat("be-killed")),
      ];
      await runs[0];
      cancelling.abort();
      const exits = (await Promise.all(runs)).map(({ exit }) => exit);
      assert.deepEqual(exits, [{ kind: "timed-out" }, { kind: "cancelled" }, { kind: "killed", signal: "SIGKILL" }]);
    },

    async "an attached child gives its exit, also when it reads none of its input"({ processes, commandThat }) {
      const rest = { input: "x".repeat(1_000_000), stop: new AbortController().signal };
      assert.deepEqual(await processes.attach({ ...commandThat({ code: 3 }), ...rest }), { kind: "exited", code: 3 });
      assert.deepEqual(await processes.attach({ ...commandThat("be-killed"), ...rest }), {
        kind: "killed",
        signal: "SIGKILL",
      });
    },

    async "an attached child that was told to stop counts as cancelled"({ processes, commandThat }) {
      const stopping = new AbortController();
      const exit = processes.attach({ ...commandThat("hang"), input: "", stop: stopping.signal });
      await processes.run(commandThat({ code: 0 }));
      stopping.abort("SIGTERM");
      assert.deepEqual(await exit, { kind: "cancelled" });
    },

    async "only the processes with a mark are killed by it"({ processes, commandThat }) {
      if (!processes.killMarked) return;
      const mark = `MARK_${crypto.randomUUID().slice(0, 8)}`;
      const cancelling = new AbortController();
      const runs = [mark, `${mark}_NOT`].map((name) =>
        processes.run({ ...commandThat("hang"), env: { [name]: "1" }, signal: cancelling.signal }),
      );
      await processes.run(commandThat({ code: 0 }));
      assert.equal(await processes.killMarked([mark]), 1);
      assert.deepEqual((await runs[0])?.exit, { kind: "killed", signal: "SIGKILL" });
      cancelling.abort();
      assert.deepEqual((await runs[1])?.exit, { kind: "cancelled" });
    },

    "only the id of a running process is alive"({ processes, livePid }) {
      assert.equal(processes.isAlive(livePid, Date.now()), true);
      for (const pid of [0, -1, 1.5, 2 ** 30, 2 ** 40]) assert.equal(processes.isAlive(pid, Date.now()), false);
    },
  });
}
