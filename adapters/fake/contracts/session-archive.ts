import assert from "node:assert/strict";
import type { SessionArchive } from "../../../ports/session-archive.ts";
import type { Entry } from "../../../ports/transcript.ts";
import { casesOf, type ContractCase } from "./case.ts";

/** A session of one request, then one call and its successful result for each tool named. */
export interface SampleSession {
  id: string;
  cwd: string;
  request: string;
  results: Record<string, string>;
}

export interface SessionArchiveSubject {
  /** Empty at first. */
  archive: SessionArchive;
  /** Saves the session as the newest, and gives its path. */
  save(this: void, session: SampleSession): string | Promise<string>;
}

const SAMPLE: SampleSession = {
  id: "first",
  cwd: "/project",
  request: "Audit\u2028the parser ✓",
  results: { read: "source ".repeat(500), Agent: "answer ".repeat(500) },
};

export function sessionArchiveContract(
  make: () => SessionArchiveSubject | Promise<SessionArchiveSubject>,
): ContractCase[] {
  return casesOf(make, {
    async "sessions are listed newest first, and a folder's own are among those listed for it"({ archive, save }) {
      assert.deepEqual(await archive.list(), []);
      const first = await save(SAMPLE);
      const second = await save({ ...SAMPLE, id: "second", cwd: "/other" });
      assert.deepEqual(
        (await archive.list()).map(({ path }) => path),
        [second, first],
      );
      assert.ok((await archive.list("/project")).some(({ path }) => path === first));
    },

    async "a session is described by its id and folder"({ archive, save }) {
      const path = await save(SAMPLE);
      const { id, cwd, spawnedBy } = await archive.describe(path);
      assert.deepEqual({ id, cwd, spawnedBy }, { id: "first", cwd: "/project", spawnedBy: undefined });
    },

    async "a session that is followed hands over each entry once"({ archive, save }) {
      if (!archive.follow) return;
      const kinds: string[] = [];
      const visitor = { readsResultsOf: () => false, onEntry: ({ kind }: Entry) => void kinds.push(kind) };
      const readNew = await archive.follow(await save(SAMPLE), visitor, { type: "absent", accepts: () => true });
      await readNew();
      await readNew();
      assert.deepEqual(kinds, ["user", "reply", "result", "reply", "result"]);
    },

    async "entries come in order, linked to their parents, with the results that were asked for"({ archive, save }) {
      const entries: Entry[] = [];
      const visitor = {
        readsResultsOf: (tool: string) => tool === "Agent",
        onEntry: (entry: Entry) => void entries.push(entry),
      };
      assert.deepEqual(await archive.read(await save(SAMPLE), visitor), { malformedLines: 0 });
      const [request, , unread, , read] = entries;
      assert.deepEqual(
        entries.map(({ kind }) => kind),
        ["user", "reply", "result", "reply", "result"],
      );
      assert.deepEqual(
        entries.map(({ parentId }) => parentId),
        [null, ...entries.slice(0, -1).map(({ id }) => id)],
      );
      assert.ok(request?.kind === "user" && request.text === SAMPLE.request);
      assert.ok(unread?.kind === "result" && unread.tool === "read" && !unread.isError);
      assert.ok(read?.kind === "result" && read.text === SAMPLE.results.Agent);
    },

    async "a visitor that may need any text gets it, also after the read has ended"({ archive, save }) {
      const entries: Entry[] = [];
      const onEntry = (entry: Entry): void => void entries.push(entry);
      await archive.read(await save(SAMPLE), { readsResultsOf: () => false, mayNeedAnyText: true, onEntry });
      assert.deepEqual(
        entries.flatMap((entry) => (entry.kind === "result" ? entry.text : [])),
        Object.values(SAMPLE.results),
      );
    },

    async "a missing session is refused by name"({ archive, save }) {
      const path = `${await save(SAMPLE)}-gone`;
      await assert.rejects(archive.describe(path), /-gone/);
      await assert.rejects(archive.read(path, { readsResultsOf: () => true, onEntry() {} }), /-gone/);
    },

    async "an aborted read rejects"({ archive, save }) {
      const visitor = { readsResultsOf: () => true, onEntry() {} };
      const path = await save(SAMPLE);
      await assert.rejects(
        archive.read(path, visitor, AbortSignal.abort(new Error("no longer wanted"))),
        /no longer wanted/,
      );
    },
  });
}
