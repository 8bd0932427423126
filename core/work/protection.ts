import picomatch from "picomatch";
import type { MarkOptions, WorkTree } from "../../ports/work-tree.ts";
import { generatedFolderOf, signOfIgnoredOutput } from "./conventions.ts";
import type { FileConcern } from "./evidence.ts";
import type { TaskChanges } from "./record.ts";
import { changesBytes } from "./task-changes.ts";

type TreeFolders = Pick<WorkTree, "root" | "prefix">;

/** The user's `--protect` globs, as tests on paths from the tree's root. */
export interface Protection {
  isExempt(path: string): boolean;
  /** What the tree's mark must cover. */
  markOptions: MarkOptions;
  breachesIn(task: TaskChanges): FileConcern[];
  /** The globs that match none of these paths. */
  unmatched(paths: readonly string[]): string[];
}

export function protectionOf(globs: readonly string[], tree: TreeFolders): Protection {
  const rules = globs.map((glob) => ruleOf(glob, tree));
  const protecting = rules.filter(({ exempts }) => !exempts);
  const isExempt = (path: string): boolean => rules.some(({ exempts, matches }) => exempts && matches(path));

  /** `tests/**` is not meant to cover `tests/__pycache__`, which every test run writes. A glob that names it does. */
  function isProtected(path: string, generated: string | undefined): boolean {
    const covers = protecting.some(({ glob, matches }) => (!generated || glob.includes(generated)) && matches(path));
    return covers && !isExempt(path);
  }

  return {
    isExempt,
    markOptions:
      protecting.length === 0
        ? {}
        : {
            watches: (path, isIgnored) => isProtected(path, isIgnored ? signOfIgnoredOutput(path) : undefined),
            expected: protecting.flatMap(({ path }) => (path && !isExempt(path) ? path : [])),
          },
    unmatched: (paths) => rules.filter(({ matches }) => !paths.some(matches)).map(({ glob }) => glob),
    breachesIn: ({ edits, ignoredEdits }) =>
      // A file that was only expected, and that git does not ignore, is in both lists.
      [...new Map([...ignoredEdits, ...edits].map((edit) => [edit.path, edit])).values()]
        .filter(
          (edit) =>
            changesBytes(edit) && isProtected(edit.path, edit.before ? undefined : generatedFolderOf(edit.path)),
        )
        .map(({ path, before, after }) => ({
          path,
          reason: `it is protected, and was ${!before ? "added" : after ? "changed" : "deleted"}`,
        })),
  };
}

/** A path as the user wrote it in the working folder, from the tree's root. Undefined if it leads out of the tree. */
export function fromRoot(written: string, { root, prefix }: TreeFolders): string | undefined {
  const isAbsolute = written.startsWith("/");
  if (isAbsolute && !`${written}/`.startsWith(`${root}/`)) return undefined;
  const parts: string[] = [];
  for (const part of (isAbsolute ? written.slice(root.length) : prefix + written).split("/")) {
    if (part === ".." && parts.pop() === undefined) return undefined;
    if (part !== ".." && part !== "." && part !== "") parts.push(part);
  }
  return parts.join("/");
}

/** As in .gitignore: a glob with no slash matches at any depth, and one that matches a folder covers all that it holds. */
function ruleOf(glob: string, tree: TreeFolders) {
  const exempts = glob.startsWith("!");
  const written = exempts ? glob.slice(1) : glob;
  const path = fromRoot(written, tree);
  if (path === undefined) return { glob, exempts, matches: (): boolean => false };

  // The working folder's own name may hold brackets, which must not be read as a pattern.
  const base = path.startsWith(tree.prefix) ? tree.prefix : "";
  const rest = path.slice(base.length) || "**";
  const pattern = written.replace(/\/+$/, "").includes("/") || written.endsWith(".") ? rest : `**/${rest}`;
  const isMatch = picomatch([pattern, `${pattern}/**`], { dot: true, nonegate: true, windows: false });
  // A doubt names a file from the root, and the user may copy that name into an exemption in any folder.
  const matches = (file: string): boolean =>
    (exempts && file === written) ||
    `${file}/`.startsWith(`${path}/`) ||
    (file.startsWith(base) && isMatch(file.slice(base.length)));
  return { glob, exempts, matches, path: picomatch.scan(written).isGlob ? undefined : path };
}
