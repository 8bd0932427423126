import type { FileDifference, FileEdit, FileVersion, TreePosition, WorkTree } from "../../ports/work-tree.ts";

/** A regular file that its owner may write. */
const MODE = 0o100_644;

export interface MemoryWorkTree extends WorkTree {
  /** Text by path from the root. Change it to play the agent or the user. */
  readonly contents: Map<string, string>;
  /** The paths that the repository ignores. */
  readonly ignored: Set<string>;
  /** What `restore` has replaced, by its path in the folder `keptIn`. */
  readonly replaced: Map<string, string>;
  /** Adds a commit to the branch. */
  commit(): void;
}

interface Mark {
  contents: Map<string, string>;
  ignored: Set<string>;
  watched: string[];
  commits: number;
}

/** A repository at `/project` whose files are text in a map. It takes only an exact copy for a rename. */
export function memoryWorkTree(initial: Record<string, string> = {}, prefix = ""): MemoryWorkTree {
  const contents = new Map(Object.entries(initial));
  const ignored = new Set<string>();
  const replaced = new Map<string, string>();
  let commits = 0;
  let mark: Mark | undefined;
  const position = (): TreePosition => ({ commit: commits > 0 ? `commit-${commits}` : null, branch: "main" });

  const tree: MemoryWorkTree = {
    root: "/project",
    prefix,
    contents,
    ignored,
    replaced,
    commit: () => void commits++,
    position: async () => position(),
    versionOf: async (path) => versionOf(contents.get(path)),
    textOf: async (version) => (version.isStored ? version.id : undefined),
    compare: async (edits) => differencesOf(edits),
    patch: async (edits) => new TextEncoder().encode(edits.map(patchOf).join("")),

    async mark({ watches, expected = [] } = {}) {
      const unseen = new Set([...ignored, ...(mark?.ignored ?? [])]);
      const covered = [...contents.keys()].filter((path) => !unseen.has(path) || watches?.(path, true));
      const watched = [
        ...covered.filter((path) => unseen.has(path)),
        ...expected.filter((path) => !contents.has(path)),
      ];
      mark = { contents: new Map(contents), ignored: unseen, watched, commits };
      return covered;
    },

    async changes() {
      if (!mark) throw new Error("the tree has not been marked");
      const atMark = mark;
      const editsOf = (paths: string[], isStored: boolean): FileEdit[] =>
        [...new Set(paths)]
          .filter((path) => atMark.contents.get(path) !== contents.get(path))
          .map((path) => ({
            path,
            before: versionOf(atMark.contents.get(path), isStored),
            after: versionOf(contents.get(path), isStored),
          }));
      const added = [...contents.keys()].filter((path) => !atMark.contents.has(path));
      const seen = [...atMark.contents.keys(), ...added.filter((path) => !ignored.has(path))];
      return {
        edits: editsOf(seen.filter((path) => !atMark.ignored.has(path)).sort(), true),
        ignoredEdits: editsOf(atMark.watched, false),
        commits: commits - atMark.commits,
        position: position(),
      };
    },

    async hasChanges() {
      const changes = await tree.changes();
      return changes.edits.length + changes.commits > 0;
    },

    async restore(edits) {
      const failures = [];
      let keptIn: string | undefined;
      for (const { path, before } of edits) {
        if (before?.notKept) {
          failures.push({ path, reason: before.notKept });
          continue;
        }
        const now = contents.get(path);
        if (now !== undefined) replaced.set(`${(keptIn = "/replaced")}/${path}`, now);
        if (before) contents.set(path, before.id);
        else contents.delete(path);
      }
      return { keptIn, failures };
    },
  };
  return tree;
}

/** A file's text is its own id. */
function versionOf(text: string | undefined, isStored = true): FileVersion | null {
  return text === undefined ? null : { id: text, mode: MODE, isStored };
}

function differencesOf(edits: readonly FileEdit[]): FileDifference[] {
  const deleted = new Set(edits.filter(({ after }) => !after));
  const others = edits
    .filter(({ after }) => after)
    .map((edit): FileDifference => {
      const source = !edit.before && [...deleted].find(({ before }) => before?.id === edit.after?.id);
      if (!source) return { path: edit.path, status: edit.before ? "modified" : "added", lines: countsOf(edit) };
      deleted.delete(source);
      return { path: edit.path, from: source.path, status: "renamed", lines: { added: 0, removed: 0 } };
    });
  return [
    ...others,
    ...[...deleted].map((edit) => ({ path: edit.path, status: "deleted", lines: countsOf(edit) }) as const),
  ];
}

function countsOf(edit: FileEdit): FileDifference["lines"] {
  const { added, removed } = linesOf(edit);
  return { added: added.length, removed: removed.length };
}

function patchOf(edit: FileEdit): string {
  const { added, removed } = linesOf(edit);
  const lines = [...removed.map((line) => `-${line}\n`), ...added.map((line) => `+${line}\n`)];
  return `--- a/${edit.path}\n+++ b/${edit.path}\n${lines.join("")}`;
}

/** The lines that only one of the versions has, whatever their order. */
function linesOf({ before, after }: FileEdit): Record<"added" | "removed", string[]> {
  const split = (version: FileVersion | null): string[] => version?.id.split("\n").filter(Boolean) ?? [];
  const [old, now] = [split(before), split(after)];
  return { added: now.filter((line) => !old.includes(line)), removed: old.filter((line) => !now.includes(line)) };
}
