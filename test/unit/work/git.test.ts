// The record of a task, and undo, on real git.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { treeReader } from "../../../adapters/git/files.ts";
import { objectStore } from "../../../adapters/git/store.ts";
import { openGitTree } from "../../../adapters/git/work-tree.ts";
import { COMMIT } from "../../lab/git.ts";
import { contentsOf, repository } from "./repository.ts";
import { taskOn } from "./task.ts";

/** Runs `before` as the user and then `during` as the agent. */
async function played(before, during, cwd = ".") {
  const repo = repository(before);
  const tree = await repo.open(`${repo.root}/${cwd}`);
  const task = taskOn(tree);
  const atStart = contentsOf(tree.root);
  const end = await task.run(() => repo.sh(during, tree.root));
  return { ...repo, tree, task, atStart, end };
}

const ODD_NAMES = String.raw`-rf 'a b' '*' ':(top)x' 'git~1' 'back\slash' $'new\nline' $'tab\there' 'ü"' $'\xff\xfe' ' '`;
const BIG = "head -c 10000001 /dev/zero";

describe("undo gives back every byte and mode", () => {
  test.for([
    ["with no commit", "echo a > a; echo b > b; git add b", `rm a; echo 2 > b; echo c > c; ${COMMIT}`],
    [
      "after a reset and a clean",
      `echo a > a; ${COMMIT}; echo staged >> a; git add a; echo more >> a; mkdir d; echo new > d/new`,
      "git reset -q --hard; git clean -fdq",
    ],
    [
      "after a stash",
      `echo a > a; ${COMMIT}; echo b >> a; echo c > c`,
      "git -c user.name=T -c user.email=t@example.com stash -uq",
    ],
    [
      "of permissions that git does not hold",
      `git config core.fileMode false; echo a > a; echo b > b; echo c > c; chmod 600 a; chmod 755 b; chmod 444 c; ${COMMIT}`,
      "chmod 644 a b; rm -f c",
    ],
    [
      "of CRLF that git holds as LF, whatever the setting becomes",
      String.raw`git config core.autocrlf true; printf 'a\r\nb\r\n' > crlf; printf 'a\nb\n' > lf; ${COMMIT}`,
      "git config core.autocrlf false; echo x > crlf; echo x > lf",
    ],
    [
      "of mixed line ends that git has evened out",
      String.raw`echo '* text=auto' > .gitattributes; printf 'a\r\nb\nc\r\n' > mixed; ${COMMIT}`,
      "echo x > mixed",
    ],
    [
      "of a BOM, binary and empty files, and one with no last newline",
      String.raw`printf '\xef\xbb\xbfa' > bom; printf '\0\xff\r\n' > bin; : > empty; ${COMMIT}`,
      "echo x | tee bom bin empty",
    ],
    [
      "of files that git converts",
      String.raw`printf 'id ident\nwide working-tree-encoding=UTF-16LE\n' > .gitattributes; echo '$Id$' > id; printf 'a\0\n\0' > wide; ${COMMIT}; rm id; git checkout -q id`,
      "rm id wide",
    ],
    [
      "of links, dangling or not",
      `echo t > target; ln -s target one; ln -s nowhere two; echo f > file; ${COMMIT}`,
      "rm one two file; echo plain > one; ln -s target two; ln -s target file",
    ],
    ["when a file became a folder", `echo a > a; ${COMMIT}`, "rm a; mkdir -p a/b; echo c > a/b/c"],
    ["when a folder became a file", `mkdir -p a/b; echo c > a/b/c; ${COMMIT}`, "rm -r a; echo a > a"],
    ["when a folder became a link", `mkdir a b; echo 1 > a/x; echo 2 > b/x; ${COMMIT}`, "rm -r a; ln -s b a"],
    ["when a link became a folder", `mkdir b; echo 2 > b/x; ln -s b a; ${COMMIT}`, "rm a; mkdir a; echo 1 > a/x"],
    ["when two files swapped names", `echo a > a; echo b > b; ${COMMIT}`, "mv a t; mv b a; mv t b"],
    [
      "of an edit that keeps the size and the time",
      `echo a > a; touch -t 202001010000 a; ${COMMIT}; sleep 0.1`,
      "echo b > a; touch -t 202001010000 a",
    ],
    [
      "of files that git is told not to look at",
      `echo a > a; echo b > b; echo c > c; ${COMMIT}; git update-index --assume-unchanged a; git update-index --skip-worktree b; echo mine | tee -a a b`,
      "git update-index --assume-unchanged c; echo x | tee a b c",
    ],
    [
      "in the middle of a merge",
      `echo a > a; ${COMMIT}; git checkout -qb other; echo b > a; ${COMMIT}; git checkout -q main; echo c > a; ${COMMIT}; git -c user.name=T -c user.email=t@example.com merge other || true`,
      "git merge --abort",
    ],
    [
      "of files that the user has deleted, unstaged or only announced",
      `echo a > a; echo b > b; ${COMMIT}; rm a; git rm -q --cached b; echo c > c; git add -N c`,
      "git reset -q --hard; echo x > b",
    ],
    [
      "after a checkout of an old commit",
      `echo a > a; ${COMMIT}; echo b > a; echo b > b; ${COMMIT}`,
      "git checkout -q HEAD~",
    ],
    ["of a file that the run began to ignore", "echo mine > notes", "echo notes > .gitignore; echo x > notes"],
    [
      "with SHA-256 objects",
      `rm -rf .git; git init -q --object-format=sha256; echo a > a; echo b > b; ${COMMIT}`,
      "echo x > a; touch b",
    ],
    [
      "in a linked worktree",
      `echo a > a; ${COMMIT}; git worktree add -q ../linked; echo mine >> ../linked/a`,
      `echo x > a; ${COMMIT}`,
      "../linked",
    ],
    [
      "from a subfolder",
      `mkdir sub; echo a > a; echo b > sub/b; ${COMMIT}`,
      "echo x > a; rm sub/b; echo c > sub/c",
      "sub",
    ],
  ])("%s", async ([, before, during, cwd]) => {
    const { task, tree, atStart } = await played(before, during, cwd);
    const atEnd = contentsOf(tree.root);
    expect(atEnd).not.toEqual(atStart);

    const { left, keptIn } = await task.undo();
    expect([left, contentsOf(tree.root)]).toEqual([{}, atStart]);
    const replaced = Object.entries(atEnd).filter(([path, file]) => file !== atStart[path] && !file.startsWith("40"));
    expect(keptIn ? contentsOf(keptIn) : {}).toMatchObject(Object.fromEntries(replaced));
  });

  test.skipIf(process.platform !== "linux")("of odd names, which the diff shows too", async () => {
    const { task, root, atStart } = await played(
      `git config core.protectNTFS false; for f in ${ODD_NAMES}; do echo old > "./$f"; done; ${COMMIT}`,
      `for f in ${ODD_NAMES}; do echo new > "./$f"; mkdir "./$f.d"; echo added > "./$f.d/$f"; done`,
    );
    expect((await task.diff()).match(/^\+(?:new|added)$/gm)).toHaveLength(22);
    expect([(await task.undo()).left, contentsOf(root)]).toEqual([{}, atStart]);
  });

  test("in a tree with too many CRLF files to copy at the start", async () => {
    const { task, sh } = await played(
      String.raw`git config core.autocrlf true; for n in {0..2000}; do printf 'a\r\nb\r\n' > $n; done; printf 'a\r\nb\n' > mixed; ${COMMIT}`,
      "echo x | tee 7 mixed",
    );
    expect([(await task.undo()).left, sh("cat 7")]).toEqual([
      { mixed: "git does not hold its exact bytes" },
      "a\r\nb\r\n",
    ]);
  });

  test("after the user's git has dropped the old commit", async () => {
    const { task, sh, root, atStart } = await played(`echo a > a; ${COMMIT}`, `echo b > a; ${COMMIT} --amend`);
    sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    await task.undo();
    expect(contentsOf(root)).toEqual(atStart);
  });

  test.skipIf(process.getuid?.() !== 0)("and, under root, the owner", async () => {
    const { task, root } = await played("echo a > a; chown 1234:1234 a", "echo b > a");
    await task.undo();
    expect(fs.statSync(`${root}/a`)).toMatchObject({ uid: 1234, gid: 1234 });
  });
});

describe("undo leaves, and names,", () => {
  test.for([
    ["a large file that was changed", `${BIG} > a`, "echo x > a", /over 10 MB/],
    ["a large file that was added", "true", `${BIG} > a`, /over 10 MB/],
    ["a file that has grown large", `echo a > a; ${COMMIT}`, `${BIG} > a`, /over 10 MB/],
    ["a file with a filter", `echo 'a filter=x' > .gitattributes; echo a > a; ${COMMIT}`, "echo x > a", /filter/],
    ["a repository that the run made", "true", "git init -q a; echo x > a/x", /repository of its own/],
    ["a submodule", `git init -q a; (cd a; echo x > x; ${COMMIT}); ${COMMIT}`, "echo y > a/x", /submodule/],
    [
      "a file where a folder now holds ignored files",
      "echo '*.env' > .gitignore; echo a > a",
      "rm a; mkdir a; echo k > a/k.env",
      /folder with files/,
    ],
    ["a file that became a pipe", "echo a > a", "rm a; mkfifo a", /no longer a regular file/],
  ])("%s", async ([, before, during, reason]) => {
    const { task, root } = await played(before, during);
    const atEnd = contentsOf(root);
    expect((await task.undo()).left).toEqual({ a: expect.stringMatching(reason) });
    expect(contentsOf(root)).toEqual(atEnd);
  });

  test("an ignored file that the run has moved into sight, which the diff does not show either", async () => {
    const before = `echo /.env > .gitignore; echo a > a; ${COMMIT}; echo SECRET > .env`;
    const { task, sh } = await played(before, "mkdir api; mv .env a api/");
    expect(await task.diff()).not.toContain("SECRET");
    expect((await task.undo()).left).toEqual({ "api/.env": expect.stringContaining("moved it") });
    expect(sh("cat a; ls -A api")).toBe("a\n.env\n");
  });

  test.for([
    ["over a tracked one", "mv .env a", "true", "a"],
    ["again in a later run", "mv .env b", "mv b c", "c"],
  ])("an ignored file that was moved %s", async ([, first, second, path]) => {
    const { task, sh } = await played(`echo /.env > .gitignore; echo a > a; ${COMMIT}; echo SECRET > .env`, first);
    await task.run(() => sh(second));
    expect(await task.diff()).not.toContain("SECRET");
    expect([Object.keys((await task.undo()).left), sh(`cat ${path}`)]).toEqual([[path], "SECRET\n"]);
  });

  test("the packed copy of a deleted file that was too large to keep", async () => {
    const { task, sh } = await played(`${BIG} > big.csv`, "gzip big.csv; echo new > other");
    await task.undo();
    expect(sh("ls")).toBe("big.csv.gz\n");
  });

  test("a file whose folder has since become a link out of the tree", async () => {
    const { task, sh, dir } = await played("mkdir d ../outside; echo a > d/a", "rm -r d");
    sh("ln -s ../outside d");
    expect((await task.undo()).left).toEqual({ "d/a": "d is no longer a folder" });
    expect(contentsOf(`${dir}/outside`)).toEqual({});
  });

  test("a file whose copy is gone", async () => {
    const { task, sh } = await played("echo a > a", "echo b > a");
    sh("rm -r ../record/copies.git");
    expect([(await task.undo()).left, sh("cat a")]).toEqual([{ a: "its copy is gone" }, "b\n"]);
  });
});

describe("the record", () => {
  test("never holds what was ignored at the start, also after a resume", async () => {
    const { task, sh, dir } = await played(
      `printf '.env\\nprivate/\\n' > .gitignore; ${COMMIT}; mkdir private; echo SECRET | tee .env private/key`,
      `: > .gitignore; echo more >> .env; ${COMMIT}`,
    );
    const { changed } = await task.run(() => sh("echo again | tee -a .env private/key"));
    expect([changed, (await task.undo()).left, sh("cat .env")]).toEqual([
      ["modified .gitignore"],
      {},
      "SECRET\nmore\nagain\n",
    ]);
    expect(sh("git --git-dir=copies.git cat-file --batch-all-objects --batch", `${dir}/record`)).not.toContain(
      "SECRET",
    );
  });

  test("covers a committed file in an ignored folder, also after a resume", async () => {
    const { task, sh } = await played(
      `mkdir out; echo a > out/a; ${COMMIT}; echo out/ > .gitignore; echo b > out/b`,
      "true",
    );
    expect((await task.run(() => sh("echo x | tee out/a out/b out/c"))).changed).toEqual(["modified out/a"]);
  });

  test("writes nothing into the repository, and runs no program that it configures", async () => {
    const repo = repository(`echo a > a; echo b > b; git init -q sub; (cd sub; echo s > s; ${COMMIT}); ${COMMIT}`);
    const program = `${repo.dir}/program`;
    fs.writeFileSync(program, `#!/bin/sh\ntouch ${repo.dir}/ran\n`, { mode: 0o755 });
    const keys =
      "core.fsmonitor core.pager diff.external diff.x.textconv diff.x.command filter.x.clean filter.x.smudge filter.y=z.process";
    repo.sh(`for folder in . sub; do (cd $folder
      for key in ${keys}; do git config $key ${program}; done; git config filter.x.required true
      mkdir -p .git/hooks .git/info; printf 'a filter=x\\ns filter=x\\nb filter=y=z\\n* diff=x\\n' > .git/info/attributes
      for hook in post-index-change reference-transaction post-checkout; do cp ${program} .git/hooks/$hook; done
    ); done; touch a b sub/s`);
    const gitFolder = contentsOf(`${repo.root}/.git`);

    const task = taskOn(await repo.open());
    const { changed } = await task.run(() => repo.sh("echo x | tee a b c sub/s"), { protect: ["**"] });
    await Promise.all([task.diff(), task.undo()]);
    expect(changed).toEqual(["modified a", "modified b", "added c", "modified sub"]);
    expect([fs.existsSync(`${repo.dir}/ran`), contentsOf(`${repo.root}/.git`)]).toEqual([false, gitFolder]);
  });

  test("names files without copying them once its time is nearly up, and still tells when they change", async () => {
    const { root, dir, sh } = repository("echo a > a");
    const read = () => {
      const reader = treeReader(root, objectStore(`${dir}/record`), { msLeft: () => 1000 });
      return reader.version("a", reader.stat("a"));
    };
    const [first, again] = [await read(), await read()];
    sh("echo more >> a");
    expect([first, again]).toMatchObject([{ isStored: false, notKept: expect.stringContaining("10 seconds") }, first]);
    expect((await read()).id).not.toBe(first.id);
  });

  test("is private", async () => {
    const { dir } = await played("echo a > a", "echo b > a");
    const modes = Object.values(contentsOf(dir + "/record")).map((file) => Number.parseInt(file, 8));
    expect([fs.statSync(`${dir}/record`).mode, ...modes].filter((mode) => mode & 0o077)).toEqual([]);
  });

  test("takes a touched file for unchanged, and another branch's commits for old", async () => {
    const { end } = await played(
      String.raw`git config core.autocrlf true; printf 'a\r\n' > a; ${COMMIT}; git checkout -qb other; ${COMMIT} --allow-empty; git checkout -q main`,
      "touch a; git merge -q other",
    );
    expect([end.changed, end.task.commits]).toEqual([[], 0]);
  });

  test("does not take a name in another case for a new file, where the disk has one file for both", async () => {
    const { end } = await played(`echo a > Readme; ${COMMIT}`, "ln Readme README || git mv Readme README");
    expect(end.changed).toEqual([]);
  });

  test("leaves out its own folder and the host's, where those lie in the tree", async () => {
    const { root, sh } = repository();
    const tree = await openGitTree({ cwd: root, store: `${root}/agent/record`, leftOut: [`${root}/sessions`] });
    const { changed } = await taskOn(tree).run(() => sh("mkdir sessions; echo s > sessions/s; echo a > a"));
    expect(changed).toEqual(["added a"]);
  });

  test("is refused, with the reason, outside a repository and in a folder that it ignores", async () => {
    const { open, root, sh } = repository("echo out > .gitignore; mkdir out");
    expect(await open(`${root}/out`)).toMatch(/ignores this folder/);
    sh("echo 'gitdir: nowhere' > out/.git");
    expect(await open(`${root}/out`)).toMatch(/not a git repository/);
  });
});

test("a copy of a recorded file is shown and undone, though its times are old", async () => {
  const before = `echo dist > .gitignore; echo a > a; echo b > b; echo TEMPLATE > c; ${COMMIT}; echo built > dist`;
  const { task, sh } = await played(before, "rm dist; cp -p c a; sed -i.bak s/x/y/ b");
  expect(await task.diff()).toContain("+TEMPLATE");
  expect([(await task.undo()).left, sh("git status --porcelain")]).toEqual([{}, ""]);
});
