import assert from "node:assert/strict";
import { inspect, type Inspection } from "../../../core/recovery.ts";
import type { Companion } from "../../../ports/companion.ts";
import type { Draft } from "../../../ports/transcript.ts";
import { memoryFiles } from "../file-system.ts";
import { fakeProfile } from "../host-profile.ts";
import { scriptedProcesses } from "../process-runner.ts";
import { memoryArchive } from "../session-archive.ts";
import { memorySession } from "../session.ts";
import { casesOf, type ContractCase } from "./case.ts";

export interface CompanionSubject {
  companion: Companion;
  /** The reply and the result with which background work gets this id. `prompt` is its prompt, script or command. */
  start(this: void, id: string, prompt: string): Draft[];
  /** The entries that tell the model that it has ended well. */
  finish(this: void, id: string): Draft[];
}

const REQUEST: Draft = { kind: "user", text: "Go." };
const ANSWER: Draft = { kind: "reply", text: "Done.", calls: [], stop: "stop" };
const WRONG_VALUES = [undefined, null, 7, "text", [null], { runs: [null], completions: 1, id: {} }];

export function companionContract(make: () => CompanionSubject | Promise<CompanionSubject>): ContractCase[] {
  return casesOf(make, {
    async "work with no end on record is loose, and keeps its id and prompt"({ companion, start }) {
      const { loose } = await found(companion, [...start("a1", "Audit it."), ANSWER]);
      assert.deepEqual(
        loose.map(({ id, prompt, state }) => ({ id, prompt, state })),
        [{ id: "a1", prompt: "Audit it.", state: "loose" }],
      );
    },

    async "a call that never returned is loose, with no id"({ companion, start }) {
      const { loose } = await found(companion, start("a1", "Audit it.").slice(0, 1));
      assert.deepEqual(
        loose.map(({ id }) => id),
        [undefined],
      );
    },

    async "an end settles its own thread, and is a result until the model has answered"({ companion, start, finish }) {
      const ended = [...start("a1", "One."), ...start("a2", "Two."), ANSWER, ...finish("a2")];
      const { loose, unactedResults } = await found(companion, ended);
      assert.deepEqual([loose.map(({ id }) => id), unactedResults.map(({ thread }) => thread.id)], [["a1"], ["a2"]]);
      assert.deepEqual((await found(companion, [...ended, ANSWER])).unactedResults, []);
    },

    async "a call that was refused started nothing"({ companion, start }) {
      const refused = start("a1", "Audit it.").map((draft) =>
        draft.kind === "result" ? { ...draft, text: "Not allowed.", details: undefined, isError: true } : draft,
      );
      assert.deepEqual((await found(companion, [...refused, ANSWER])).loose, []);
    },

    async "records of the wrong shape are read without a throw"({ companion, start, finish }) {
      for (const value of WRONG_VALUES) {
        const spoilt = (drafts: Draft[]): Draft[] => drafts.map((draft) => ({ ...draft, details: value, data: value }));
        await found(companion, [...spoilt(start("a1", "One.")), ...start("a2", "Two."), ...spoilt(finish("a2"))]);
      }
    },

    async "on a machine with no sign of it, a loose thread is not running, and has advice"({ companion, start }) {
      const [thread] = (await found(companion, start("a1", "Audit it."))).loose;
      assert.ok(thread);
      const rules = await companion.load();
      const places = { home: "/home", agentDir: "/agent", tmpDir: "/tmp", env: {} };
      const around = { files: memoryFiles(), processes: scriptedProcesses(() => ({})), places };
      assert.equal(await rules.stillRunning?.(thread, around, "session"), undefined);
      assert.notEqual(rules.advice(thread).trim(), "");
      await rules.traces(thread, around);
      assert.equal(around.files.contents.size, 0, "it writes nothing");
    },
  });
}

/** What recovery makes of a session that holds these entries, with this companion alone. */
function found(companion: Companion, drafts: readonly Draft[]): Promise<Inspection> {
  const entries = memorySession().append(REQUEST, ...drafts);
  const archive = memoryArchive([{ path: "/session", id: "session", cwd: "/project", entries }]);
  return inspect(archive, "/session", { profile: fakeProfile(), companions: [companion] });
}
