import fs from "node:fs";
import { parseArgs } from "@earendil-works/pi-coding-agent";
import { describe, expect, test } from "vitest";
import { parsePiArguments } from "../../../adapters/cli/pi-arguments.ts";
import { runOptionsFrom } from "../../../adapters/cli/run-options.ts";
import { promptArguments } from "../../../adapters/cli/supervised-pi.ts";
import { memoryFiles } from "../../../composition/testing.ts";
import { piSettings } from "../../../composition/pi-stamina/settings.ts";
import { ROOT } from "../../lab/index.ts";
import { PLACES } from "../../sim/harness.ts";

describe("Pi's flags", () => {
  const source = fs.readFileSync(`${ROOT}/node_modules/@earendil-works/pi-coding-agent/dist/cli/args.js`, "utf8");
  const flags = [...new Set(source.match(/(?<=arg === ")--?\w[\w-]*/g))];
  const refused = ["--help", "-h", "--version", "-v", "--resume", "-r", "--no-session", "--export", "--list-models"];

  test("are found in its parser", () => expect(flags.length).toBeGreaterThan(50));

  test("take the next argument for us exactly when they do for Pi", () => {
    for (const flag of flags.filter((each) => !refused.includes(each))) {
      const args = [flag, "text", "@file", "prompt"];
      const { messages, fileArgs } = parseArgs(args);
      const ours = parsePiArguments(args);
      expect([flag, ours.messages, ours.files]).toEqual([flag, messages, fileArgs.map((file) => `@${file}`)]);
    }
  });

  test("that send no prompt, or save no session, are refused", () => {
    for (const flag of refused) expect(() => parsePiArguments([flag, "x"])).toThrow(`cannot use ${flag}`);
  });

  test("include --agent-dir, which Pi takes out before its parser runs", () => {
    expect(parsePiArguments(["--agent-dir", "/a", "hi"])).toMatchObject({
      agentDir: "/a",
      options: [],
      messages: ["hi"],
    });
  });
});

describe("the first prompt", () => {
  test.for([
    [{ text: "a\nb" }, "win32", "a\nb", [""]],
    [{ text: "@me", piped: "log\n" }, "linux", "log@me", [""]],
    [{ text: "a\nb", files: ["@f"] }, "linux", "", ["@f", "a\nb"]],
    [{ text: "a\nb", files: ["@f"] }, "win32", "a\nb", ["@f", ""]],
  ])("%j on %s reaches Pi whole", ([prompt, platform, input, texts]) => {
    expect(promptArguments([prompt], platform)).toEqual({ input, texts: [texts, "/stamina-hold"].flat() });
  });
});

describe("a budget", () => {
  test.for([
    [{ "max-time": "1h30m" }, { maxHours: 1.5 }],
    [{ "max-time": "0.5d" }, { maxHours: 12 }],
    [
      { "max-cost": "$2.50", "max-turns": "7" },
      { maxCost: 2.5, maxTurns: 7 },
    ],
  ])("%j is read", ([flags, options]) => expect(runOptionsFrom(flags, "/")).toEqual(options));

  test.for([
    ["max-time", "8"],
    ["max-time", "8hours"],
    ["max-time", "0s"],
    ["max-time", "999d"],
    ["max-cost", "1,50"],
    ["max-cost", "0"],
    ["max-cost", ""],
    ["max-turns", "2.5"],
    ["until", " "],
  ])("--%s '%s' is refused by name", ([flag, value]) => {
    expect(() => runOptionsFrom({ [flag]: value }, "/")).toThrow(`--${flag}`);
  });

  test.for([
    ["/agent/stamina.json", '{"budget": {', 1],
    ["/agent/stamina.json", '{"budget": {"maxCots": 5}}', 1],
    ["/agent/stamina.json", '{"budgets": {"turns": 3}}', 1],
    ["/agent/stamina.json", '{"maxTurns": 3, "max_cost": 1}', 2],
    ["/agent/stamina.json", '{"bugdet": {"maxCost": 3}, "watchdog": {"maxTurns": 3}}', 2],
    ["/agent/stamina.json", '{"waits": {"maxHours": 3}, "comment": "mine"}', 0],
    ["/project/.pi/stamina.json", '{"budget": {"maxCost": "5"}}', 1],
    ["/project/.pi/stamina.json", '{"budget": {"maxTurns": 99}}', 0],
    ["/agent/stamina.json", '{"budget": {"maxTurns": 99}, /* a slip: */ "waits": 3,}', 0],
  ])("beside %s holding %s may be lost in %i ways", async ([path, text, lost]) => {
    const store = piSettings(memoryFiles({ [path]: text }), PLACES, "/project", { budget: { maxTurns: 5 } });
    await store.load();
    expect([store.budgetProblems().length, store.current().budget.maxTurns]).toEqual([lost, 5]);
  });
});

test("a settings file with comments is not saved over", async () => {
  const text = '{\n  // Keep it cheap.\n  "budget": { "maxCost": 5 }\n}';
  const files = memoryFiles({ "/agent/stamina.json": text });
  await expect(piSettings(files, PLACES, "/project").saveCompaction({ debug: true })).rejects.toThrow("has comments");
  expect(await files.readText("/agent/stamina.json", 1000)).toBe(text);
});
