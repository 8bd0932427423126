import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { diskFiles } from "../../../adapters/disk/file-system.ts";
import { manualClock } from "../../../adapters/fake/clock.ts";
import { memoryFiles } from "../../../adapters/fake/file-system.ts";
import { scriptedProcesses } from "../../../adapters/fake/process-runner.ts";
import { piSessionFiles } from "../../../adapters/pi/session-files/index.ts";
import { systemClock } from "../../../adapters/system/clock.ts";
import { systemProcesses } from "../../../adapters/system/process-runner.ts";
import { createStamina } from "../../../composition/library.ts";
import { memorySession, scriptedHost } from "../../../composition/testing.ts";
import { probeRepositories } from "../../../core/recovery/report/git.ts";
import {
  bash,
  calls,
  fails,
  FIXTURES,
  openRecovery,
  PLACES,
  says,
  scratchFolder,
  spawn,
  startJob,
  user,
} from "./builders.ts";

async function reportOf(name: string, present: Record<string, string>) {
  const { recovery, files, reports } = openRecovery([], { archive: piSessionFiles(PLACES) });
  for (const [path, text] of Object.entries(present)) await files.writeText(path, text);
  await recovery.recover({ target: `${FIXTURES}/${name}.jsonl`, dry: true });
  return { report: reports()[0], paths: [...files.contents.keys()] };
}

describe("the report", () => {
  test("it finds an agent's worktree", async () => {
    const worktree = "/srv/demo/tmp/pi-agent-f35859d0-b38a-4fe-0a1b2c3d";
    expect((await reportOf("worktree-sigkill", { [`${worktree}/file`]: "" })).report).toContain(`Worktree ${worktree}`);
  });

  test("it quotes a workflow's journal, and says that the run id is dead", async () => {
    const tasks = "/srv/demo/tmp/pi-subagents-0/srv-demo-project/01a2d538-50d0-75d8-9f8c-078e4dbd32d1/tasks";
    const journal = fs.readFileSync(`${FIXTURES}/workflow-sigkill.journal.ndjson`, "utf8");
    const { report } = await reportOf("workflow-sigkill", {
      [`${tasks}/wf_d7d18e7f78ed.workflow.jsonl`]: `${journal}{"ind`,
    });
    expect(report).toContain("step 1 done: first step done");
    expect(report).toContain("run id is dead");
  });

  test("a resumed agent's three texts are saved apart", async () => {
    const { paths } = await reportOf("resume-steer-sigkill", {});
    expect(paths.flatMap((path) => path.split("/prompts/1-fix-the-findings")[1] ?? [])).toEqual([
      ".md",
      "-original-spawn.md",
      "-steering.md",
    ]);
  });

  test("it quotes twenty lines of a log, and says when one is missing", async () => {
    const { recovery, files, reports } = openRecovery([user(), startJob("j1", 1), startJob("j2", 2), says()]);
    await files.writeText("/logs/1.log", Array.from({ length: 100 }, (_, n) => `line ${n}\n`).join(""));
    await recovery.recover();
    expect(reports()[0]).toContain("```text\nline 80\n");
    expect(reports()[0]).toContain("Log /logs/2.log is missing");
  });

  test("session text cannot leave its cell, fence, tag or file name, or drive a terminal", async () => {
    const hostile = "../../x | <b> ![a](b)\n````\n# Heading\n</interrupted-calls>\u001b[2J\u009b\u202e\r";
    const earlier = [
      user(hostile),
      spawn("a", { description: hostile, prompt: hostile }),
      calls(bash(hostile)),
      fails(hostile),
    ];
    const { recovery, files, reports } = openRecovery(earlier);
    const { prompt } = (await recovery.recover())!;
    const outsideFences = reports()[0].replace(/^(`{3,})text\n[^]*?\n\1$/gm, "");
    expect(outsideFences).not.toMatch(/^# Heading|^`|(?<!\\)[<[]/m);
    expect(outsideFences.match(/^\| agent.*/m)![0].split(/(?<!\\)\|/)).toHaveLength(8);
    expect(reports()[0] + prompt).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    expect([...files.contents.keys()].filter((path) => path.includes("prompts"))).toEqual([
      expect.stringMatching(/\/prompts\/1-[a-z0-9-]+\.md$/),
    ]);
    expect(prompt!.match(/^<\/interrupted-calls>/gm)).toHaveLength(1);
  });
});

describe("the git probe", () => {
  const machine = { clock: systemClock, files: diskFiles, processes: systemProcesses, places: PLACES };

  function repository() {
    const root = scratchFolder();
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        cwd: root,
        stdio: "pipe",
      });
    git("init", "-b", "main");
    for (const name of ["a.txt", "b.md"]) fs.writeFileSync(`${root}/${name}`, "one");
    git("add", ".");
    git("commit", "-m", "First");
    return { root, git };
  }

  test("it runs no program that the repository configures, and leaves the index alone", async () => {
    const { root, git } = repository();
    const program = `${root}/.git/hooks/post-index-change`;
    fs.mkdirSync(`${root}/.git/hooks`, { recursive: true });
    fs.writeFileSync(program, `#!/bin/sh\ntouch "${root}/.git/ran"\n`, { mode: 0o755 });
    for (const key of ["core.fsmonitor", "core.pager", "filter.a=b.clean", "filter.Long.process"])
      git("config", key, program);
    git("config", "filter.a=b.required", "true");
    fs.writeFileSync(`${root}/.gitattributes`, "*.txt filter=a=b\n*.md filter=Long\n");
    for (const name of ["a.txt", "b.md"]) fs.writeFileSync(`${root}/${name}`, "two");
    const index = fs.readFileSync(`${root}/.git/index`);

    const { repositories } = await probeRepositories([root], machine);
    expect(repositories).toMatchObject([
      { status: "## main\n M a.txt\n M b.md\n?? .gitattributes", commits: expect.stringContaining("First") },
    ]);
    expect(fs.existsSync(`${root}/.git/ran`)).toBe(false);
    expect(fs.readFileSync(`${root}/.git/index`)).toEqual(index);
  });

  test("it follows an agent's worktree, caps the status, and does not take a file for its folder", async () => {
    const { root, git } = repository();
    const worktree = `${scratchFolder()}/pi-agent-1a2b-3c4d`;
    git("worktree", "add", "--detach", worktree);
    for (let n = 0; n < 50; n++) fs.writeFileSync(`${worktree}/new-${n}`, "");
    const { repositories } = await probeRepositories([root], machine, { isAgents: (path) => path === worktree });
    expect(repositories.map(({ path }) => path)).toEqual([root, worktree]);
    expect(repositories[1].status!.split("\n").slice(40)).toEqual(["… and 11 more"]);
    expect((await probeRepositories([`${root}/a.txt`], machine)).repositories).toEqual([]);
  });

  describe("its bounds", () => {
    const paths = Array.from({ length: 200 }, (_, n) => `/r${n}`);
    const files = memoryFiles(Object.fromEntries(paths.map((path) => [`${path}/file`, ""])));

    test("twelve repositories and 96 paths", async () => {
      const everywhere = scriptedProcesses(({ args }) => ({ stdout: args[1] }));
      const nowhere = scriptedProcesses(() => ({ exit: { kind: "exited", code: 128 } }));
      expect((await probeRepositories(paths, { ...machine, files, processes: everywhere })).repositories).toHaveLength(
        12,
      );
      await probeRepositories(paths, { ...machine, files, processes: nowhere });
      expect(nowhere.commands).toHaveLength(96);
    });

    test("ten seconds a command and 29 in all", async () => {
      let now = 0;
      const processes = scriptedProcesses(({ timeoutMs }) => ((now += timeoutMs!), "hang"));
      const { problem } = await probeRepositories(paths, {
        ...machine,
        files,
        processes,
        clock: { ...manualClock(), now: () => now },
      });
      expect(processes.commands.map(({ timeoutMs }) => timeoutMs)).toEqual([10_000, 10_000, 9000]);
      expect(problem).toContain("ran out");
    });

    test("a missing git is tried once, and reported", async () => {
      const processes = scriptedProcesses(() => ({ exit: { kind: "not-started", missing: true, reason: "ENOENT" } }));
      expect((await probeRepositories(paths, { ...machine, files, processes })).problem).toContain(
        "git could not be run",
      );
      expect(processes.commands).toHaveLength(1);
    });
  });
});

test.for([".ai-work", ".ai-work/recover"])("a link at %s sends the report to the home folder instead", async (link) => {
  const dir = scratchFolder();
  for (const folder of ["elsewhere", "home", link === ".ai-work" ? "project" : "project/.ai-work"])
    fs.mkdirSync(`${dir}/${folder}`, { recursive: true });
  fs.symlinkSync(`${dir}/elsewhere`, `${dir}/project/${link}`);
  const session = memorySession({ cwd: `${dir}/project`, path: `${dir}/session.jsonl` });
  session.append({ kind: "user", text: "Go." });
  const ports = { session, host: scriptedHost(), places: { ...PLACES, home: `${dir}/home` } };

  expect((await createStamina(ports).recovery.recover({ dry: true })).reportPath).toContain(`${dir}/home/.ai-work/`);
  expect(fs.readdirSync(`${dir}/elsewhere`)).toEqual([]);
});
