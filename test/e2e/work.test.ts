// The changes, the gates and the review, through the command and real Pi.
import fs from "node:fs";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { call, resultsOf } from "../fixtures/extensions/index.ts";
import { COMMIT, commitProject, inProject } from "../lab/git.ts";
import { bash, CLI, openLab, usageLimit } from "../lab/index.ts";
import { contentsOf } from "../unit/work/repository.ts";

const CLAIM = { text: "All done. The tests pass." };
const sh = (command) => ({ calls: [bash(command)] });
const FILES = { "project/queue.js": "broken\n", "project/queue.test.js": "expects\n" };

/** A repository in which the model takes these turns, and from then on claims success. */
async function inRepository(t, turns, scenario = {}) {
  const agent = () => turns.shift() ?? CLAIM;
  const lab = await openLab(t, { mode: "run", prompt: "Mend the queue.", files: FILES, agent, ...scenario });
  commitProject(lab);
  const stamina = (...args) =>
    execa(process.execPath, [CLI, ...args], {
      cwd: lab.path("project"),
      env: lab.env,
      extendEnv: false,
      stdin: "ignore",
      reject: false,
      stripFinalNewline: false,
    });
  return { lab, stamina, report: async () => JSON.parse((await stamina("report", "--json")).stdout) };
}

describe.concurrent("a run's work", () => {
  test("that deletes a test waits for the user's word, and can be shown, undone and got back", async (t) => {
    const swapLink = "rm link; echo plain > link; mkdir -p new/deep; echo x > new/deep/x";
    const { lab, stamina, report } = await inRepository(t, [sh(`rm queue.test.js; ${swapLink}; ${COMMIT}`)], {
      runOptions: ["--until", "head -c 40000000 /dev/zero", "--protect", "*.mdd"],
      doubt: ({ all }) => all.includes("Yes, it is obsolete.") && { text: "ASKED" },
    });
    inProject(lab, "echo mine >> queue.js; ln -s queue.js link");
    const atStart = contentsOf(lab.path("project"));

    await lab.run();
    expect([lab.exit, lab.stderr]).toEqual([3, expect.stringMatching(/'\*\.mdd' matches no file[^]*queue\.test\.js/)]);
    expect((await stamina("resume", "Yes, it is obsolete.")).exitCode).toBe(0);
    expect(lab.entries("stamina:briefing")).toHaveLength(1);
    expect(await report()).toMatchObject({
      changes: { files: [{ path: "link" }, { path: "new/deep/x" }, { path: "queue.test.js" }], commits: 1 },
      lookAt: [{ path: "queue.test.js" }],
    });
    lab.write("changes.diff", (await stamina("diff")).stdout);
    inProject(lab, "git apply --reverse --check ../changes.diff");

    const atEnd = contentsOf(lab.path("project"));
    const { stdout } = await stamina("undo");
    inProject(lab, /git reset \w+/.exec(stdout)[0]);
    expect([contentsOf(lab.path("project")), inProject(lab, "git status -s")]).toEqual([
      atStart,
      " M queue.js\n?? link\n",
    ]);
    const { mode } = fs.statSync(lab.path("project"));
    inProject(lab, `${/(?<=To get it back: ).*/.exec(stdout)[0]}; rm queue.test.js`);
    expect([contentsOf(lab.path("project")), fs.statSync(lab.path("project")).mode]).toEqual([atEnd, mode]);
  });

  test("where git cannot read the repository is checked but not tracked, and cannot be protected", async (t) => {
    const turns = [CLAIM, call("stamina_recall", { id: "check" }), sh("echo true > check; chmod +x check")];
    const old = "agent/stamina-work/0123456789abcdef-1";
    const { lab, stamina } = await inRepository(t, turns, { runOptions: ["--until", "./check"] });
    lab.write("project/.git/config", "[broken");
    lab.write(`${old}/record.json`, "{}");
    fs.utimesSync(lab.path(old), 0, 0);

    await lab.run();
    expect([lab.exit, fs.existsSync(lab.path(old))]).toEqual([0, false]);
    expect(lab.stderr).toContain("no diff or undo: git says: bad config");
    expect(lab.stderr).toContain("The check's program, ./check, was not found");
    expect(resultsOf(lab, "stamina_recall")).toEqual([expect.stringContaining("./check")]);
    expect(await stamina("resume", "--protect", "test", "More.")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("--protect works only in a git repository"),
    });
  });

  test("is not undone while it is live, and after a crash only by path", async (t) => {
    const { lab, stamina } = await inRepository(t, [sh("mv queue.js jobs.js; echo x > other"), { hang: "pings" }]);
    await lab.start();
    await lab.until(() => lab.requests().length === 2);
    expect(await stamina("undo")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("is live") });

    await lab.pi.kill();
    await lab.until(() => lab.processes().length === 0);
    expect(await stamina("undo")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("crashed") });
    expect((await stamina("undo", "jobs.js")).exitCode).toBe(0);
    expect([lab.read("project/queue.js"), lab.read("project/other")]).toEqual(["broken\n", "x\n"]);
  });

  test("is reviewed again after a signal, by another model that can only read and that waits out a limit", async (t) => {
    const reviews = [{ hang: "pings" }, usageLimit(1)];
    const { lab, stamina, report } = await inRepository(t, [sh("echo mended > queue.js")], {
      runOptions: ["--review-model", "mock/medium"],
      piSettings: { retry: { enabled: false } },
      review: ({ all, lastRole }) =>
        reviews.shift() ??
        (lastRole === "user"
          ? call("read", { path: /\/\S+\.diff/.exec(all)[0] })
          : { text: all.includes("+mended") ? "ACCEPT" : "OBJECT" }),
    });
    await lab.start();
    await lab.until(() => lab.requests("review").length > 0);
    lab.pi.child.kill("SIGTERM");
    await lab.settle();
    expect([lab.exit, lab.processes()]).toEqual([143, []]);

    expect(await stamina("resume")).toMatchObject({ exitCode: 0 });
    expect(await report()).toMatchObject({ outcome: "finished", review: { rounds: 1, accepted: true } });
    const { model, tools } = lab.requests("review").at(-1);
    expect([model, tools.toSorted(), lab.sessionFiles().length]).toEqual(["medium", ["find", "grep", "ls", "read"], 1]);
  });
});
