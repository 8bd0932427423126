import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { call, extension, nudges, resultsOf, say, shown } from "../fixtures/extensions/index.ts";
import { at, FINAL, firstOf, openLab, ROOT, runLab, selfCheck, STALL, task, view } from "../lab/index.ts";

const SUBAGENTS = path.join(ROOT, "node_modules/@tintinweb/pi-subagents");
const delegate = (prompt: string) =>
  call("Agent", { prompt, description: "Do it", subagent_type: "general-purpose", run_in_background: false });

describe.concurrent("beside other extensions", () => {
  test("a subagent that stalls is nudged, and one that gives up sets no exit code, writes no stderr and saves no checkpoint", async (t) => {
    const parent = [delegate(task(3)), delegate("HOPELESS"), { text: FINAL }];
    const childStalls = at(1, STALL);
    const lab = await runLab(t, {
      // A child loads what is installed, not what its parent was given with -e.
      stamina: false,
      piSettings: { packages: [ROOT, SUBAGENTS] },
      extensions: [extension("tool-probe")],
      prompt: "Delegate.",
      agent(seen, running, request) {
        if (request.tools.includes("Agent")) return parent.shift();
        return seen.all.includes("HOPELESS") ? selfCheck(seen, false) || STALL : childStalls(seen, running, request);
      },
    });

    await lab.expectClean();
    expect(lab.stepsRun()).toEqual([1, 2, 3]);
    expect(lab.requests().filter((request) => view(request).last.includes("<watchdog_nudge"))).toHaveLength(1 + 3);
    expect([lab.exit, lab.notices(), lab.read("project/exit-codes")]).toEqual([0, [], "0\n0\n"]);
    expect(fs.existsSync(lab.path("project/.ai-work"))).toBe(false);
  });

  test("a stop that another extension continues is left to it, and an unrelated /recover is not taken for an old extension", async (t) => {
    const extensions = [extension("continuer"), extension("undelete"), ROOT];
    const lab = await runLab(t, { stamina: false, extensions, agent: at(1, STALL) });

    await lab.expectFinished();
    expect(lab.entries("custom_message").map(({ customType }) => customType)).toEqual(["continuer"]);
    expect(lab.stderr).not.toMatch(/pi-recover|remove/);
  });

  test("once another extension has supplied a summary, every later one is left to it", async (t) => {
    const lab = await openLab(t, {
      mode: "rpc",
      stamina: false,
      extensions: [extension("compactor"), ROOT],
      model: "medium",
      steps: 2,
      bytes: 32_000,
      piSettings: { compaction: { keepRecentTokens: 8000 } },
    });
    await (await lab.start()).settle();
    await lab.rpc({ type: "compact" });
    await say(lab, task(10));

    await lab.expectClean();
    expect(lab.stepsRun()).toHaveLength(10);
    expect(lab.entries("compaction").map(({ summary }) => summary.split(" ")[0])).toEqual([
      "THEIR-SUMMARY",
      "THEIR-SUMMARY",
    ]);
    expect([lab.requests("summary"), shown(lab)]).toEqual([[], []]);
  });

  test("what an extension redacts stays out of the agent's requests through clips and compactions", async (t) => {
    const filler = (words: number) => " lorem".repeat(words);
    const lab = await openLab(t, {
      mode: "rpc",
      stamina: false,
      extensions: [extension("redactor"), ROOT],
      model: "small",
      bytes: 12_000,
      prompt: `${task(3)} The password is PASSWORD-hunter2.${filler(30_000)}`,
    });
    await (await lab.start()).settle();
    // This prompt needs room made just before its request, after the other extension has seen that request.
    await say(lab, `${task(4)}${filler(7000)}`);

    await lab.expectClean();
    expect(shown(lab).join()).toMatch(/Clipped.*Compacted/);
    expect(lab.requests("agent").flatMap((request) => view(request).all.match(/.{0,30}hunter2/) ?? [])).toEqual([]);
  });

  test("a second copy of pi-stamina from another folder is inert", async (t) => {
    const lab = await openLab(t, { mode: "rpc", agent: at(1, STALL) });
    for (const name of ["package.json", "ports", "core", "adapters", "composition"])
      fs.cpSync(path.join(ROOT, name), lab.path(`copy/${name}`), { recursive: true });
    fs.symlinkSync(path.join(ROOT, "node_modules"), lab.path("copy/node_modules"));
    await lab.start({ extensions: [lab.path("copy")] });
    const { commands } = (await lab.rpc({ type: "get_commands" })).data;

    await lab.expectFinished();
    expect(
      commands.map(({ name }: { name: string }) => name).filter((name: string) => name.startsWith("stamina")),
    ).toEqual(["stamina"]);
    expect([nudges(lab).length, shown(lab).length, lab.stderr]).toEqual([1, 1, ""]);
  });

  test("a replaced watchdog that is still installed gets one message with the command that removes it, and no stall two nudges", async (t) => {
    const lab = await openLab(t, { mode: "rpc", agent: firstOf(at(1, STALL), at(3, STALL)) });
    lab.write("old/package.json", { name: "pi-compaction-continue", pi: { extensions: ["./index.ts"] } });
    fs.copyFileSync(extension("old-watchdog"), lab.path("old/index.ts"));
    lab.write("agent/settings.json", { packages: [lab.path("old")] });
    await lab.start();

    await lab.expectFinished();
    expect(shown(lab)).toEqual([expect.stringContaining(`pi remove ${lab.path("old")}`)]);
    expect([nudges(lab).length, resultsOf(lab, "watchdog_answer").length]).toEqual([2, 2]);
  });
});
