import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { piSessionFiles } from "../../../adapters/pi/session-files/index.ts";
import { findSession, newestSession } from "../../../core/recovery/saved/find.ts";
import { piLines, PLACES, saved, scratchFolder } from "./builders.ts";

describe("finding sessions", () => {
  test("Pi's order holds: the option, the variable, the project's settings, the user's", async () => {
    const home = scratchFolder();
    for (const id of ["option", "variable", "project", "user"]) saved(piLines({ id, cwd: home })[0], `${home}/${id}`);
    const found = async (env = {}, sessionDir?: string) =>
      (
        await newestSession(
          piSessionFiles({ ...PLACES, home, agentDir: `${home}/agent`, env }, { cwd: home, sessionDir }),
          home,
        )
      )?.id;
    saved('\uFEFF{"sessionDir":"~/user"}', `${home}/agent`, "settings.json");
    expect(await found()).toBe("user");
    saved('{"sessionDir":"project"}', `${home}/.pi`, "settings.json");
    expect(await found()).toBe("project");
    expect(await found({ PI_CODING_AGENT_SESSION_DIR: "~/variable" })).toBe("variable");
    expect(await found({ PI_CODING_AGENT_SESSION_DIR: "~/variable" }, "option")).toBe("option");
  });

  test("the newest session is not a subagent's, though it may be a fork", async () => {
    const sessionDir = scratchFolder();
    const child = piLines(
      { id: "abc-child", parentSession: "/parent" },
      { type: "session_info", name: "Explore#1a2b3c4d" },
    );
    fs.utimesSync(
      saved(
        piLines({ id: "abc", parentSession: "/parent" }, { role: "user", content: "Go." }).join("\n"),
        sessionDir,
        "fork.jsonl",
      ),
      1,
      1,
    );
    saved(child.join("\n"), sessionDir, "child.jsonl");
    saved("not a session", sessionDir, "other.jsonl");
    const files = piSessionFiles(PLACES, { sessionDir });
    expect((await newestSession(files, "/project"))?.id).toBe("abc");
    expect((await findSession(files, "abc")).id).toBe("abc");
    expect((await findSession(files, "abc-")).spawnedBy).toBe("/parent");
    expect((await findSession(files, "-child")).id, "by its end").toBe("abc-child");
    await expect(findSession(files, "ab")).rejects.toThrow(
      /matches 2 sessions: abc-child in .*child.jsonl, abc in .*fork.jsonl/,
    );
    await expect(findSession(files, "zz")).rejects.toThrow('No session has the path or id "zz"');
  });
});
