import type { Draft } from "../../ports/transcript.ts";
import type { LoopCompanion, WorkLoop } from "../../ports/work-loop.ts";

const PROMPT = /^Loop (.+), round (\d+)\./;
const END_TOOL = "end_round";

export interface FakeLoops extends LoopCompanion {
  /** The message that starts an iteration. */
  prompt(loop: string, iteration: number): string;
  /** The entry that ends one. */
  ending(): Draft;
  /** Saves a loop for this working folder, as its newest. */
  save(cwd: string, loop: WorkLoop): void;
}

/** A companion whose iterations start with "Loop NAME, round N." and end with a call of `end_round`. */
export function fakeLoops(): FakeLoops {
  const byFolder = new Map<string, WorkLoop[]>();
  return {
    name: "Rounds",
    reminder: `You are in a loop: end a round with ${END_TOOL}.`,
    iterationIn(text) {
      const [, loop, iteration] = PROMPT.exec(text) ?? [];
      return loop === undefined ? undefined : { loop, iteration: Number(iteration) };
    },
    endsIteration: (entry) => entry.kind === "result" && entry.tool === END_TOOL && !entry.isError,
    saved: async (cwd) => byFolder.get(cwd) ?? [],

    prompt: (loop, iteration) => `Loop ${loop}, round ${iteration}. Carry on.`,
    ending: () => ({ kind: "result", callId: "end", tool: END_TOOL, text: "Ended.", isError: false }),
    save(cwd, loop) {
      byFolder.set(cwd, [loop, ...(byFolder.get(cwd) ?? []).filter(({ name }) => name !== loop.name)]);
    },
  };
}
