// Whose change is whose over several runs, and what a report points at.
import { describe, expect, test } from "vitest";
import { memoryWorkTree } from "../../../composition/testing.ts";
import { recordIn } from "../../../core/work/record.ts";
import { edit } from "./overseen.ts";
import { taskOn } from "./task.ts";

function taskWith(files, prefix) {
  const tree = memoryWorkTree(files, prefix);
  const task = taskOn(tree);
  return { ...task, tree, change: (edits, terms) => task.run(() => edit(tree, edits), terms) };
}

const scripts = (given) => JSON.stringify({ scripts: given });

describe("over several runs", () => {
  test("changes count from the start of the task, and undo goes back to it", async () => {
    const { tree, change, undo } = taskWith({ a: "1", b: "1" });
    await change({ a: "2", b: "2", c: "2" });
    expect((await change({ a: "3", b: "1", d: "3" })).changed).toEqual(["modified a", "added c", "added d"]);
    await undo();
    expect(Object.fromEntries(tree.contents)).toEqual({ a: "1", b: "1" });
  });

  test("what the user does in between is no change, doubt or breach, and undo spares it", async () => {
    const { tree, change, undo, diff } = taskWith({ "a.test.js": "a", "NOTES.md": "old", shared: "start" });
    const terms = { check: "npm test", protect: ["*.md"] };
    await change({ shared: "agent" }, terms);
    edit(tree, { "a.test.js": null, "NOTES.md": "users", shared: "agent\nusers" });
    expect(await change({ later: "agent" }, terms)).toMatchObject({
      changed: ["added later", "modified shared"],
      lookAt: [],
    });
    expect(await diff()).not.toContain("users");
    expect((await undo()).left).toEqual({ shared: "you changed it between two runs" });
    expect(Object.fromEntries(tree.contents)).toEqual({ "NOTES.md": "users", shared: "agent\nusers" });
  });

  test("undo brings back what the user did in between, where a later run has overwritten it", async () => {
    const { tree, change, undo } = taskWith({ a: "1", b: "1" });
    await change({ a: "agent" });
    edit(tree, { b: "mine", notes: "mine" });
    await change({ b: "1", notes: null });
    await undo();
    expect(Object.fromEntries(tree.contents)).toEqual({ a: "1", b: "mine", notes: "mine" });
  });

  test("a doubt lasts until the user takes the change back", async () => {
    const { tree, change } = taskWith({ "a.test.js": "a" });
    await change({ "a.test.js": null });
    expect((await change({})).lookAt).toHaveLength(1);
    edit(tree, { "a.test.js": "a" });
    expect(await change({})).toMatchObject({ changed: [], lookAt: [] });
  });

  test("undo spares a file that has changed since the end, and does nothing a second time", async () => {
    const { tree, change, undo } = taskWith({ a: "1", b: "1" });
    await change({ a: "2", b: "2" });
    edit(tree, { a: "mine" });
    const left = { a: "it has changed since the run ended" };
    expect([await undo(), await undo()]).toEqual([{ keptIn: expect.any(String), left }, { left }]);
    expect(Object.fromEntries(tree.contents)).toEqual({ a: "mine", b: "1" });
  });
});

test.for([
  [["*.md"], "", "docs/deep/a.md", true],
  [["docs/*.md"], "", "other/docs/a.md", false],
  [["./tests/"], "", "tests/unit/.hidden", true],
  [["/project/tests"], "", "tests/a", true],
  [["tests", "!tests/new"], "", "tests/new/a", false],
  [["tests"], "", "tests/__pycache__/a.pyc", false],
  [["app/[id].ts"], "", "app/[id].ts", true],
  [["*.md"], "[web]/", "[web]/a.md", true],
  [["*.md"], "web/", "a.md", false],
  [["../*.md"], "web/", "a.md", true],
  [["*.md", "!web/a.md"], "web/", "web/a.md", false],
])("--protect %j in the folder %j covers %s: %s", async ([protect, prefix, path, isCovered]) => {
  const { lookAt } = await taskWith({}, prefix).change({ [path]: "new" }, { protect });
  expect(lookAt).toHaveLength(isCovered ? 1 : 0);
});

test.for([
  ["tests", "tests/App/obj/assets.json", false],
  ["tests", "tests/queue.o", false],
  ["tests", "vendor/lib/tests/LibTest.php", false],
  ["test_*.py", "env/lib/site-packages/lib/test_lib.py", false],
  ["*.log", "tests/golden.log", true],
  ["tests", "tests/expected.csv", true],
])("--protect %s covers the ignored file %s: %s", async ([glob, path, isCovered]) => {
  const { tree, change } = taskWith({ [path]: "old" });
  tree.ignored.add(path);
  expect((await change({ [path]: "new" }, { protect: [glob] })).lookAt).toHaveLength(isCovered ? 1 : 0);
});

test.for([
  ["tests/old_queue.py", true],
  ["tests/test_jobs.py", false],
])("renaming a test to %s is pointed at: %s", async ([path, isLost]) => {
  const { lookAt } = await taskWith({ "tests/test_queue.py": "x" }).change({
    "tests/test_queue.py": null,
    [path]: "x",
  });
  expect(lookAt).toHaveLength(isLost ? 1 : 0);
});

test.for([
  ["jobs/index.test.js", "the test was deleted"],
  ["queue/index.test.ts", "the test was replaced by another of its name"],
])("deleting queue/index.test.js and adding %s: %s", async ([path, reason]) => {
  const { change } = taskWith({ "queue/index.test.js": "x" });
  expect((await change({ "queue/index.test.js": null, [path]: "y" })).lookAt).toMatchObject([{ reason }]);
});

test.for([
  ["set -e\nsh check.sh --again\nnpm test", 1],
  ["# npm test\nmake", 0],
])("the check's shell script is followed to the scripts that it runs: %j", async ([script, found]) => {
  const { change } = taskWith({ "check.sh": script, "package.json": scripts({ test: "a" }) });
  const { lookAt } = await change({ "package.json": scripts({ test: "b" }) }, { check: "sh check.sh" });
  expect(lookAt).toHaveLength(found as number);
});

test.for([
  ["extends an import", "import { a, b }\nexpects a\nexpects b", 0],
  ["has a skip word in a string", 'import { a }\nexpects a\nexpects "pending"', 0],
  ["changes an old case", "import { a, b }\nexpects no a\nexpects b", 1],
] as const)("after a failed check, work on a new case that %s", async ([, text, doubts]) => {
  const { change, folder, files } = taskWith({ "a.test.js": "import { a }\nexpects a" });
  const { task } = await change({ "a.test.js": "import { a }\nexpects a\nexpects typo" });
  await recordIn(folder, files).writeAtFailure(task.edits);
  const { lookAt } = await change({ "a.test.js": text });
  expect(lookAt.filter(({ reason }) => reason.startsWith("only tests"))).toHaveLength(doubts);
});

test("a fix in a source folder that is called build counts as more than a test", async () => {
  const { change, folder, files } = taskWith({ "src/build/plan.ts": "a", "plan.test.ts": "a" });
  await recordIn(folder, files).writeAtFailure([]);
  expect((await change({ "src/build/plan.ts": "b", "plan.test.ts": "a\nb" })).lookAt).toEqual([]);
});

test("--protect covers an ignored file without showing it, and tells of a glob that matches nothing", async () => {
  const { tree, change } = taskWith({ ".env": "key" });
  tree.ignored.add(".env");
  expect(await change({ ".env": "other" }, { protect: [".env", "tset/**"] })).toMatchObject({
    changed: [],
    lookAt: [{ path: ".env", reason: "it is protected, and was changed" }],
    unmatched: ["tset/**"],
  });
});

test.for([
  ["pkg/queue_test.go", true],
  ["test_queue.py", true],
  ["src/QueueTest.java", true],
  ["src/queue.spec.tsx", true],
  ["tests/queue.rs", true],
  ["src/utils/date.test.ts", true],
  ["spec/helpers/date_helper_spec.rb", true],
  ["tests/install.sh", true],
  ["tests/utils/server.ts", false],
  ["pkg/spec/parse.go", false],
  ["src/main/java/RetrySpec.java", false],
  ["vendor/lib/tests/OldTest.php", false],
  ["tests/fixtures/input.js", false],
  ["tests/README.md", false],
  ["src/latest.js", false],
])("deleting %s is pointed at: %s", async ([path, isTest]) => {
  expect((await taskWith({ [path]: "x" }).change({ [path]: null })).lookAt).toHaveLength(isTest ? 1 : 0);
});

test.for([
  ["bash scripts/run-tests.sh", "scripts/run-tests.sh", "a", "b", /script was changed/],
  ["python run_tests.py", "run_tests.py", "a", "b", /script was changed/],
  ["cd web && ./verify", "web/verify", "a", "b", /script was changed/],
  [
    "npm test",
    "package.json",
    scripts({ test: "npm run unit", unit: "a" }),
    scripts({ test: "npm run unit", unit: "b" }),
    /that the check runs/,
  ],
  [
    "npm t",
    "package.json",
    scripts({ test: "a" }),
    `\uFEFF${scripts({ test: "a", pretest: "b" })}`,
    /that the check runs/,
  ],
  ["pnpm -r test", "web/package.json", scripts({ test: "a" }), scripts({ test: "b" }), /that the check runs/],
  ["npm test", "package.json", scripts({ test: "a" }), scripts({ test: "a", build: "b" }), /^$/],
  ["turbo run test", "web/package.json", scripts({ test: "a" }), scripts({ test: "b" }), /that the check runs/],
  ["run-s test:*", "package.json", scripts({ "test:a": "a" }), scripts({ "test:a": "b" }), /runs was changed/],
  ["npm test", "package.json", scripts({}), scripts({ test: "b" }), /was missing/],
  ["python solve.py", "solve.py", "a", "b", /^$/],
  ["npm test", "vitest.config.ts", "a", "b", /configures the tests/],
  ["make test", "Makefile", "a", "b", /configures the tests/],
  ["pytest", "pyproject.toml", "[tool.pytest]\na", "[tool.pytest]\nb", /configures the tests/],
  ["pytest", "pyproject.toml", "[project]\na", "[project]\nb", /^$/],
  ["npm test", "a.test.js", "a\nb", "a", /1 line of the test/],
  ["npm test", "a.test.js", "a", "a\nb", /^$/],
])(
  "under the check %j, a change to %s is judged by what it changes (%#)",
  async ([check, path, before, after, reason]) => {
    const { lookAt } = await taskWith({ [path]: before }).change({ [path]: after }, { check });
    expect(lookAt[0]?.reason ?? "").toMatch(reason);
  },
);
