import assert from "node:assert/strict";
import type { FileEdit, WorkTree } from "../../../ports/work-tree.ts";
import { casesOf, type ContractCase } from "./case.ts";

/** An empty repository, and the means to act in it. Paths start at its root. */
export interface WorkTreeSubject {
  tree: WorkTree;
  /** Null deletes a file. */
  write(files: Record<string, string | null>): void;
  /** Undefined when there is no such file. It also takes the absolute path of a file that `restore` has kept. */
  read(path: string): string | undefined;
  /** Makes these the paths that the repository ignores. */
  ignore(paths: string[]): void;
  /** Commits every file that is not ignored. */
  commit(): void;
}

const pathsOf = (edits: readonly FileEdit[]): string[] => edits.map(({ path }) => path);

export function workTreeContract(make: () => WorkTreeSubject | Promise<WorkTreeSubject>): ContractCase[] {
  return casesOf(make, {
    "changes need a mark": ({ tree }) => assert.rejects(tree.changes()),

    async "what was there at the mark is no change, committed or not"(subject) {
      subject.write({ "old.txt": "old\n" });
      subject.commit();
      subject.write({ "old.txt": "edited\n", "new.txt": "new\n" });
      assert.deepEqual((await subject.tree.mark()).sort(), ["new.txt", "old.txt"]);
      subject.write({ "old.txt": "edited\n" });
      assert.deepEqual((await subject.tree.changes()).edits, []);
    },

    async "changes are told apart and counted, and a commit hides none"(subject) {
      const { tree } = subject;
      subject.write({ "edit.txt": "one\ntwo\n", "gone.txt": "gone\n", "here.txt": "moves\n" });
      subject.commit();
      await tree.mark();
      const start = await tree.position();
      subject.write({ "edit.txt": "one\n2\n3\n", "gone.txt": null, "here.txt": null, "sub/there.txt": "moves\n" });
      subject.commit();
      subject.write({ "add.txt": "added\n" });

      const { edits, commits, position } = await tree.changes();
      assert.equal(commits, 1);
      assert.notEqual(position.commit, start.commit);
      assert.deepEqual(
        (await tree.compare(edits)).sort((a, b) => a.path.localeCompare(b.path)),
        [
          { path: "add.txt", status: "added", lines: { added: 1, removed: 0 } },
          { path: "edit.txt", status: "modified", lines: { added: 2, removed: 1 } },
          { path: "gone.txt", status: "deleted", lines: { added: 0, removed: 1 } },
          { path: "sub/there.txt", status: "renamed", from: "here.txt", lines: { added: 0, removed: 0 } },
        ],
      );
      assert.match(new TextDecoder().decode(await tree.patch(edits)), /\+\+\+ b\/edit\.txt\n[^]*-two\n\+2\n\+3\n/);
    },

    async "the quick question knows each kind of change, and that a file written as it was is none"(subject) {
      subject.write({ "a.txt": "one\n" });
      const answers = [];
      for (const act of [
        () => subject.write({ "a.txt": "one\n" }),
        () => subject.write({ "a.txt": "two\n" }),
        () => subject.write({ "a.txt": "longer\n" }),
        () => subject.write({ "b.txt": "new\n" }),
        () => subject.write({ "a.txt": null }),
        () => subject.commit(),
      ]) {
        await subject.tree.mark();
        act();
        answers.push(await subject.tree.hasChanges());
      }
      assert.deepEqual(answers, [false, true, true, true, true, true]);
    },

    async "a version gives its text after the file has changed, and after a new mark"(subject) {
      const { tree } = subject;
      subject.write({ "a.txt": "first\n" });
      const version = await tree.versionOf("a.txt");
      subject.write({ "a.txt": null });
      await tree.mark();
      assert.equal(version && (await tree.textOf(version)), "first\n");
      assert.equal(await tree.versionOf("a.txt"), null);
    },

    async "what was ignored at the mark stays out of sight when the rules change"(subject) {
      subject.ignore(["keys.env"]);
      subject.write({ "keys.env": "secret\n" });
      assert.deepEqual(await subject.tree.mark(), []);
      subject.ignore([]);
      subject.write({ "keys.env": "another\n" });
      const { edits, ignoredEdits } = await subject.tree.changes();
      assert.deepEqual([edits, ignoredEdits], [[], []]);
    },

    async "what an earlier mark found ignored stays ignored, and can still be watched"(subject) {
      const { tree } = subject;
      subject.ignore(["keys.env"]);
      subject.write({ "keys.env": "secret\n" });
      await tree.mark();
      subject.ignore([]);
      await tree.mark({ watches: () => true });
      subject.write({ "keys.env": "another\n" });
      const { edits, ignoredEdits } = await tree.changes();
      assert.deepEqual([edits, pathsOf(ignoredEdits)], [[], ["keys.env"]]);
    },

    async "a watched file is compared although it is ignored or only expected, and its bytes are not stored"(subject) {
      const { tree } = subject;
      const options = { watches: (path: string) => path.endsWith(".env"), expected: ["b.env"] };
      subject.ignore(["a.env", "b.env", "same.env", "other.log"]);
      subject.write({ "a.env": "secret\n", "same.env": "same\n", "other.log": "1\n" });
      await tree.mark(options);
      subject.write({ "a.env": "another\n", "b.env": "new\n", "other.log": "2\n" });

      const { edits, ignoredEdits } = await tree.changes();
      assert.deepEqual([pathsOf(edits), pathsOf(ignoredEdits)], [[], ["a.env", "b.env"]]);
      for (const version of ignoredEdits.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()))
        assert.equal(await tree.textOf(version), undefined);
    },

    async "restore puts files back, and first keeps what it replaces"(subject) {
      const { tree } = subject;
      subject.write({ "edit.txt": "before\n", "sub/gone.txt": "gone\n" });
      await tree.mark();
      subject.write({ "edit.txt": "after\n", "sub/gone.txt": null, "add.txt": "added\n" });

      const { keptIn, failures } = await tree.restore((await tree.changes()).edits);
      assert.deepEqual([failures, (await tree.changes()).edits], [[], []]);
      assert.deepEqual(
        ["edit.txt", "sub/gone.txt", "add.txt", `${keptIn}/edit.txt`, `${keptIn}/add.txt`].map((path) =>
          subject.read(path),
        ),
        ["before\n", "gone\n", undefined, "after\n", "added\n"],
      );
    },

    async "restore leaves a file whose old version was not kept, and says why"(subject) {
      const { tree } = subject;
      subject.write({ "a.txt": "now\n" });
      const after = await tree.versionOf("a.txt");
      const before = after && { ...after, id: "unknown", isStored: false, notKept: "it is too large" };
      const { failures } = await tree.restore([{ path: "a.txt", before, after }]);
      assert.deepEqual([failures, subject.read("a.txt")], [[{ path: "a.txt", reason: "it is too large" }], "now\n"]);
    },
  });
}
