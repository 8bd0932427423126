import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { piProfile } from "../../adapters/pi/profile.ts";
import { genericProfile, namedProfile } from "../../adapters/system/profile.ts";
import { fakeProfile, hostProfileContract, type HostProfileSubject } from "../../composition/testing.ts";
import { PLACES, saved, scratchFolder } from "../unit/recovery/builders.ts";

const tools = (shell: string, read: string, change: string, pathKey = "path") => ({
  shell: (command: string) => ({ tool: shell, args: { command } }),
  read: (path: string) => ({ tool: read, args: { [pathKey]: path } }),
  change: (path: string) => ({ tool: change, args: { [pathKey]: path } }),
});

const SUBJECTS: Record<string, () => HostProfileSubject> = {
  "the fake profile": () => ({ profile: fakeProfile(), ...tools("shell", "read", "change"), abortedError: "aborted" }),
  "the generic profile": () => ({
    profile: namedProfile({ shell: ["runCommand"] }),
    ...tools("runCommand", "readFile", "write_file", "file_path"),
    abortedError: "This operation was aborted",
  }),
  "Pi's profile": () => ({
    profile: piProfile(genericProfile, { ...PLACES, agentDir: scratchFolder() }),
    ...tools("bash", "read", "edit"),
    abortedError: "Request was aborted.",
  }),
};

describe.for(Object.entries(SUBJECTS))("%s", ([, make]) => {
  for (const { name, run } of hostProfileContract(make)) test(name, run);
});

test.runIf(process.platform === "linux")("a later process with a holder's id does not hold its session", () => {
  const agentDir = scratchFolder();
  const { holders } = piProfile(genericProfile, { ...PLACES, agentDir });
  const holderIf = (mark: object) => {
    saved(JSON.stringify({ pid: process.ppid, boundary: 3, ...mark }), `${agentDir}/stamina-open`, "s.json");
    return holders!.holderOf("s")?.pid;
  };
  const birth = fs.readFileSync(`/proc/${process.ppid}/stat`, "utf8").split(" ").at(-31);
  expect(holderIf({ birth })).toBe(process.ppid);
  expect(holderIf({ birth: `${birth}0` })).toBeUndefined();
  expect(holderIf({}), "the first release's mark").toBe(process.ppid);
});
