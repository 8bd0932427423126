import assert from "node:assert/strict";
import type { Draft, Entry } from "../../../ports/transcript.ts";
import type { LoopCompanion, WorkLoop } from "../../../ports/work-loop.ts";
import { casesOf, type ContractCase } from "./case.ts";

const TIDY: WorkLoop = { name: "tidy", taskFile: "tidy.md", iteration: 2, maxIterations: 5, active: true };
const PORT: WorkLoop = { name: "port", taskFile: "port.md", iteration: 9, maxIterations: 0, active: false };

export interface LoopSubject {
  companion: LoopCompanion;
  /** A working folder that holds no loop yet. */
  cwd: string;
  /** The message with which the companion starts an iteration. */
  prompt(loop: string, iteration: number): string;
  /** An entry that ends an iteration. */
  ending(): Draft;
  /** Saves a loop in `cwd` as the companion would, later than any before it. */
  save(loop: WorkLoop): void | Promise<void>;
}

const stored = (draft: Draft): Entry => ({ ...draft, id: "entry", parentId: null, at: 0 });

export function loopCompanionContract(make: () => LoopSubject | Promise<LoopSubject>): ContractCase[] {
  return casesOf(make, {
    "its prompt names the loop and the iteration"(subject) {
      assert.deepEqual(subject.companion.iterationIn(subject.prompt("tidy", 12)), { loop: "tidy", iteration: 12 });
    },

    "an ordinary message starts no iteration, even one that names the companion"({ companion }) {
      for (const text of ["", "Fix the parser.", `Why did ${companion.name} stop?`, companion.reminder])
        assert.equal(companion.iterationIn(text), undefined);
    },

    "only its own sign ends an iteration"(subject) {
      const { companion } = subject;
      assert.equal(companion.endsIteration(stored(subject.ending())), true);
      const ordinary: Draft[] = [
        { kind: "user", text: companion.reminder },
        { kind: "reply", text: "Done for now.", calls: [], stop: "stop" },
        { kind: "result", callId: "call", tool: "shell", text: companion.reminder, isError: false },
      ];
      for (const draft of ordinary) assert.equal(companion.endsIteration(stored(draft)), false);
    },

    async "saved loops come back whole, newest first, and only for their folder"(subject) {
      const { companion, cwd } = subject;
      assert.deepEqual(await companion.saved(cwd), []);
      await subject.save(TIDY);
      await subject.save(PORT);
      assert.deepEqual(await companion.saved(cwd), [PORT, TIDY]);
      assert.deepEqual(await companion.saved(`${cwd}/missing`), []);
    },
  });
}
