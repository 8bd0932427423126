import fs from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { messageOf } from "../../core/index.ts";
import type { OpenWorkTree, TreePosition, WorkTree, WorkTreePlace } from "../../ports/work-tree.ts";
import { editsSince, hasEditsSince, ignoredEditsSince } from "./changes.ts";
import { type RunGit, gitIn, startTimeLimit } from "./command.ts";
import { treeReader } from "./files.ts";
import { takeMark, type TreeMark } from "./mark.ts";
import { restoreFiles } from "./restore.ts";
import { objectStore, writeWhole } from "./store.ts";

/** The work tree of the git repository that holds a folder. */
export const openGitTree: OpenWorkTree = async (place) => {
  const git = gitIn(place.cwd, startTimeLimit());
  try {
    const root = await lineOf(git, ["rev-parse", "--show-toplevel"]);
    const prefix = await lineOf(git, ["rev-parse", "--show-prefix"]);
    // As in a home folder whose repository ignores all but the dotfiles. "Nothing has changed" would be false there.
    const isIgnored = prefix !== "" && (await lineOf(git, ["check-ignore", "."])) !== "";
    return isIgnored ? `the git repository at ${root} ignores this folder` : gitTree(root, prefix, place);
  } catch (error) {
    return messageOf(error);
  }
};

function gitTree(root: string, prefix: string, { store: folder, leftOut = [] }: WorkTreePlace): WorkTree {
  const store = objectStore(folder);
  const markFile = `${folder}/mark.json`;

  function readMark(): TreeMark {
    if (!fs.existsSync(markFile)) throw new Error("the record of the tree at the start is gone");
    return JSON.parse(fs.readFileSync(markFile, "utf8")) as TreeMark;
  }

  /** What one look at the tree works with. Each has a time limit and a room of its own. */
  function startLook() {
    const limit = startTimeLimit();
    return { git: gitIn(root, limit), reader: treeReader(root, store, limit), store };
  }

  return {
    root,
    prefix,
    compare: (edits) => store.compare(edits),
    patch: (edits) => store.patch(edits),
    textOf: async ({ id }) => store.get(id)?.toString(),
    position: () => positionOf(startLook().git),
    restore: async (edits) => restoreFiles(edits, { root, prefix, folder, store }),

    async mark(options = {}) {
      const ignoredBefore = fs.existsSync(markFile) ? readMark().ignored : [];
      // If this fails, no earlier mark may pass for the new one.
      fs.rmSync(markFile, { force: true });
      const inside = [folder, ...leftOut].flatMap((path) => pathInside(root, path) ?? []);
      const mark = await takeMark({ ...startLook(), leftOut: inside, ignoredBefore }, options);
      writeWhole(markFile, JSON.stringify(mark));
      return [...mark.paths, ...mark.watched.flatMap(([path, version]) => (version ? path : []))];
    },

    async changes() {
      const mark = readMark();
      const look = startLook();
      const [position, edits] = await Promise.all([positionOf(look.git), editsSince(mark, look)]);
      const ignoredEdits = await ignoredEditsSince(mark, look.reader);
      return { edits, ignoredEdits, position, commits: await commitsSince(mark, position, look.git) };
    },

    async hasChanges() {
      const mark = readMark();
      const look = startLook();
      const [position, hasEdits] = await Promise.all([positionOf(look.git), hasEditsSince(mark, look)]);
      return hasEdits || (await commitsSince(mark, position, look.git)) > 0;
    },

    versionOf(path) {
      const { reader } = startLook();
      return reader.version(path, reader.stat(path));
    },
  };
}

async function positionOf(git: RunGit): Promise<TreePosition> {
  const [commit, branch] = await Promise.all([
    lineOf(git, ["rev-parse", "--quiet", "--verify", "HEAD"]),
    lineOf(git, ["symbolic-ref", "--quiet", "--short", "HEAD"]),
  ]);
  return { commit: commit || null, branch: branch || null };
}

async function commitsSince({ tips }: TreeMark, { commit }: TreePosition, git: RunGit): Promise<number> {
  if (!commit || tips.includes(commit)) return 0;
  const input = Buffer.from([commit, ...tips.map((tip) => `^${tip}`), ""].join("\n"));
  return Number(await git(["rev-list", "--count", "--ignore-missing", "--stdin"], { input }));
}

/** Empty where git answers no. */
async function lineOf(git: RunGit, args: readonly string[]): Promise<string> {
  return (await git(args, { mayAnswerNo: true })).toString().replace(/\n$/, "");
}

/** The path from the root, if it lies below it. */
function pathInside(root: string, path: string): string | undefined {
  const inside = relative(root, realPathOf(path)).replaceAll(sep, "/");
  return inside === "" || inside.split("/")[0] === ".." || isAbsolute(inside) ? undefined : inside;
}

/** Resolves the links of a path whose end need not exist yet. */
function realPathOf(path: string): string {
  if (fs.existsSync(path) || dirname(path) === path) return fs.realpathSync(path);
  return join(realPathOf(dirname(path)), basename(path));
}
