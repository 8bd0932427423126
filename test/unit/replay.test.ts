import fs from "node:fs";
import { expect, test } from "vitest";
import { memoryArchive } from "../../adapters/fake/session-archive.ts";
import { piSessionFiles } from "../../adapters/pi/session-files/index.ts";
import { genericProfile } from "../../adapters/system/profile.ts";
import { POLICIES } from "../../composition/policies.ts";
import { DECISION } from "../../core/journal/records.ts";
import { NUDGE } from "../../core/session/own-names.ts";
import { replaySession } from "../../core/report/replay/index.ts";
import { replayLines } from "../../core/report/replay/render.ts";
import { resolveSettings } from "../../core/settings/layers.ts";
import { bash, calls, fails, note, PLACES, record, says, scratchFolder, step, user } from "./recovery/builders.ts";

const STALL = says("I'll now run the tests.");
const LIMIT = fails("429 rate limit exceeded");
const rulesWith = (settings = {}, policies = POLICIES) => ({
  policies,
  settings: resolveSettings(settings),
  profile: genericProfile,
});
const times = (amount: number, make) => Array.from({ length: amount }, (_, index) => make(index)).flat();

/** Entries are named e0, e1 and so on, and come a second apart, unless they bring their own place. */
function replay(drafts, rules = rulesWith()) {
  const entries = drafts.map((draft, index) => ({
    id: `e${index}`,
    parentId: index ? `e${index - 1}` : null,
    at: 1e12 + index * 1000,
    ...draft,
  }));
  return replaySession(memoryArchive([{ path: "/s", id: "s", cwd: "/", entries }]), "/s", rules);
}
const actions = async (drafts, rules?) =>
  (await replay(drafts, rules)).decisions.map(({ entryId, action }) => `${entryId} ${action}`);

test.for([
  ["a batch that goes on is no stop", [user(), ...step(bash("ls"), "a"), says()], ["e3 done"]],
  ["nor is one that a crash ended", [user(), calls(bash("ls"))], []],
  ["a failure that Pi retried is no stop", [user(), LIMIT, LIMIT, says()], ["e3 done"]],
  ["the failure that it stopped at is one", [user(), LIMIT, LIMIT, user("continue"), says()], ["e2 wait", "e4 done"]],
  ["so is one that was retried hours later", [user(), LIMIT, { ...says(), at: 1e12 + 1e7 }], ["e1 wait", "e2 done"]],
  ["a question is left for the user", [user(), says("Which database should I use?")], ["e1 ask"]],
  ["Esc is left alone", [user(), { ...STALL, stop: "aborted" }], ["e1 leave"]],
  [
    "a stall that another extension continued is left alone",
    [user(), STALL, note("loop", "Go on."), says()],
    ["e3 done"],
  ],
  ["an abandoned branch is passed over", [user(), STALL, { ...says(), parentId: "e0" }], ["e2 done"]],
] as const)("%s", async ([, drafts, expected]) => {
  expect(await actions(drafts)).toEqual(expected);
});

test("saved decisions do not count beside the replay's own, and after giving up it is quiet until the user speaks", async () => {
  const saved = [record(DECISION, { policy: "stall", action: "nudge", reason: "" }), note(NUDGE, "Go on.")];
  const drafts = [user(), ...times(5, () => [STALL, ...saved]), user("Try again."), STALL];

  expect(await actions(drafts)).toEqual(["e1 nudge", "e4 nudge", "e7 nudge", "e10 give-up", "e17 nudge"]);
  expect(await actions(drafts, rulesWith({ watchdog: { maxNudges: 1 } }))).toEqual([
    "e1 nudge",
    "e4 give-up",
    "e17 nudge",
  ]);
});

test("a reason says what a live run would have found out first", async () => {
  expect((await replay([user(), STALL])).decisions[0].reason).toMatch(/nudged it.*no second opinion/);
});

test("a loop is warned of, and with no opinion ends at the last cap, unless that is switched off", async () => {
  const drafts = [user(), ...times(220, () => step(bash("grep x y"), "none"))];
  const acts = await actions(drafts);

  expect([acts[0], acts.at(-1)]).toEqual(["e8 warn", expect.stringMatching(/^e40\d give-up/)]);
  expect(await actions(drafts, rulesWith({ watchdog: { loops: false } }))).toEqual([]);
});

test("a result that thirty edits have not changed gets one warning, and never ends the run", async () => {
  const cycle = (others: number) => (index) => [
    ...times(others, (other) => step(bash(`edit ${index} ${other}`), "ok")),
    ...step(bash("./reproduce"), "Still wrong"),
  ];

  expect(await actions([user(), ...times(29, cycle(1))])).toEqual([]);
  expect(await actions([user(), ...times(70, cycle(1))])).toEqual(["e120 warn"]);
  expect(await actions([user(), ...times(40, cycle(3))]), "a run that mostly does other things").toEqual([]);
});

test("a policy that throws fails the replay", async () => {
  const broken = { name: "broken", decide: () => JSON.parse("{") };
  await expect(replay([user(), says(), user(), says()], rulesWith({}, [broken]))).rejects.toThrow(SyntaxError);
});

test("the text names each intervention, counts the rest, and holds nothing that a terminal obeys", async () => {
  const replayed = await replay([
    user(),
    { ...fails("401 \u001b[2Jinvalid api key"), id: "\u001b]0;x" },
    { ...user(), parentId: "\u001b]0;x" },
    says(),
  ]);
  const text = replayLines(replayed, 0).join("\n");

  expect(text).toMatch(/give-up \(limit\)[^]*In 2 replies.*stepped in 1 time: 1 give-up\.\n.*1 finished\.$/);
  expect(text).not.toMatch(/[^\P{Cc}\n]/u);
});

test.for([
  ["differ only in their times are a loop", (index) => `took ${index}ms`, ["warn"]],
  ["differ in a word are none", (index) => `row ${index}`, []],
] as const)("in a file of format 1 with CRLF and a BOM, long results that %s", async ([, ending, expected]) => {
  const line = (message) =>
    JSON.stringify({ type: "message", timestamp: new Date(), message: { ...message, timestamp: 1 } });
  const turn = (index) => [
    line({
      role: "assistant",
      stopReason: "toolUse",
      content: [{ type: "toolCall", id: "c", name: "bash", arguments: { command: "make" } }],
    }),
    line({
      role: "toolResult",
      toolCallId: "c",
      toolName: "bash",
      content: [{ type: "text", text: `${"größe ".repeat(40_000)}${ending(index)}` }],
      isError: false,
    }),
  ];
  const file = `${scratchFolder()}/old.jsonl`;
  const lines = [
    '\uFEFF{"type":"session","id":"old"}',
    "",
    line({ role: "user", content: "Build it." }),
    ...times(9, turn),
  ];
  fs.writeFileSync(file, lines.join("\r\n"));

  const { decisions } = await replaySession(piSessionFiles(PLACES), file, rulesWith());
  expect(decisions.map(({ action }) => action)).toEqual(expected);
});

test("a result whose text must be fetched is not looked at, unless its call comes again", async () => {
  const fetched = [];
  const entries = [user(), ...step(bash("ls"), "a"), ...step(bash("pwd"), "b"), ...step(bash("ls"), "a"), says()].map(
    (draft, index) => ({ ...draft, id: `e${index}`, parentId: index ? `e${index - 1}` : null, at: 1e12 }),
  );
  for (const entry of entries.filter(({ kind }) => kind === "result")) {
    const { text } = entry;
    Object.defineProperties(entry, { mostChars: { value: 1 }, text: { get: () => (fetched.push(text), text) } });
  }
  const archive = { read: async (_path, { onEntry }) => (entries.forEach(onEntry), { malformedLines: 0 }) };
  await replaySession(archive, "/s", rulesWith());
  expect([...new Set(fetched)]).toEqual(["a"]);
});

test("a policy that asks for something with no stand-in is passed over", async () => {
  const rules = rulesWith();
  const curious = { name: "curious", decide: () => ({ ask: "the weather" }) };
  const policies = [curious, ...rules.policies];
  expect(await actions([user(), STALL], { ...rules, policies } as never)).toEqual(["e1 nudge"]);
});
