import assert from "node:assert/strict";
import type { HostProfile } from "../../../ports/host-profile.ts";
import type { ToolCall } from "../../../ports/transcript.ts";
import { casesOf, type ContractCase } from "./case.ts";

type SampleCall = Pick<ToolCall, "tool" | "args">;

export interface HostProfileSubject {
  profile: HostProfile;
  /** The calls with which the host's own tools run a command, read a file and change one. */
  shell(this: void, command: string): SampleCall;
  read(this: void, path: string): SampleCall;
  change(this: void, path: string): SampleCall;
  /** The error of a request that was aborted, if the host reports one so. */
  abortedError?: string;
}

export function hostProfileContract(make: () => HostProfileSubject | Promise<HostProfileSubject>): ContractCase[] {
  return casesOf(make, {
    "the host's own tools are told apart, with their command or path"({ profile, shell, read, change }) {
      assert.deepEqual(profile.useOf(shell("npm test")), { kind: "shell", command: "npm test" });
      assert.deepEqual(profile.useOf(read("a.ts")), { kind: "read", path: "a.ts" });
      assert.deepEqual(profile.useOf(change("b.ts")), { kind: "change", path: "b.ts" });
    },

    "a tool that it does not know, or one called with arguments of the wrong type, is of no known use"(subject) {
      const broken = [subject.shell("x"), subject.read("x"), subject.change("x")].map(({ tool, args }) => ({
        tool,
        args: Object.fromEntries(Object.keys(args).map((key) => [key, { nested: 1 }])),
      }));
      for (const call of [{ tool: "frobnicate", args: {} }, { tool: "", args: {} }, ...broken]) {
        assert.deepEqual(subject.profile.useOf(call), { kind: "other" }, JSON.stringify(call));
      }
    },

    "volatile text is a global pattern that leaves an ordinary result alone"({ profile: { volatileText } }) {
      if (!volatileText) return;
      const result = "FAIL src/parser.test.ts: expected 3, got 4";
      // `replaceAll` throws on a pattern that is not global.
      assert.equal(result.replaceAll(volatileText, "?"), result);
    },

    "an abort is told from a failure that only speaks of one"({ profile, abortedError }) {
      const wasAborted = (error: string): boolean =>
        profile.wasAborted?.({ kind: "reply", text: "", calls: [], stop: "error", error }) === true;
      assert.equal(wasAborted("502: the upstream aborted the connection"), false);
      if (abortedError !== undefined) assert.equal(wasAborted(abortedError), true);
    },

    "a process is not another holder of its own session, and can let go twice"({ profile: { holders } }) {
      if (!holders) return;
      const release = holders.hold("../an odd/id", 3);
      assert.equal(holders.holderOf("../an odd/id"), undefined);
      release();
      release();
      assert.equal(holders.holderOf("never held"), undefined);
    },
  });
}
