import { describe, expect, test } from "vitest";
import { genericProfile } from "../../../adapters/system/profile.ts";
import { manualClock, memorySession } from "../../../composition/testing.ts";
import { followJournal } from "../../../core/journal/reader.ts";
import { defaultSettings } from "../../../core/settings/schema.ts";
import { promptsLeft } from "../../../core/supervisor/job.ts";
import { supervise } from "../../../core/supervisor/supervise.ts";
import { HOUR, say, step, user, using } from "../../sim/harness.ts";

const KILLED = { kind: "killed", signal: "SIGKILL" };
const exits = (code) => ({ kind: "exited", code });
const record = (type, data) => ({ kind: "record", type, data });
const decided = (more) => record("stamina:decision", { policy: "p", action: "done", reason: "why", ...more });
const ends = (outcome) => [say("Words."), decided({ outcome })];

/** Each act is one launch: `[what follows the prompt, or null if it is never saved, the exit, the status]`. The last act repeats. */
async function night(
  acts,
  { prompts = ["Port it."], hours = Infinity, maxRestarts = 100, check = "", before = [], late = [] } = {},
) {
  const clock = manualClock();
  const session = memorySession({ now: () => clock.now() });
  session.append(...before);
  await clock.advance(1);
  const journal = followJournal({ session, profile: genericProfile, settings: defaultSettings });
  const stop = new AbortController();
  const startedAt = clock.now();
  const job = {
    prompts: prompts.map((text) => ({ text })),
    startedAt,
    deadline: startedAt + hours * HOUR,
    maxRestarts,
    check,
  };
  const seen = { launches: [], order: [], told: [] };

  const host = {
    name: "Pi",
    canFollow: ({ text }) => !text.startsWith("/"),
    journal: async () => journal(),
    endCommands: async () => void seen.order.push("end commands"),
    isStopAsked: async () => false,
    takeLateMessages: async () => late.shift(),
    restartPrompt: async () => "[pi-stamina restart]",
    async launch({ number, isRestart, firstPrompt, prompts: sent, automatic }, signal) {
      seen.order.push("launch");
      seen.launches.push(sent.map(({ text }) => text));
      const begin = (offset) => [
        record("stamina:launch", {
          runStartedAt: startedAt,
          number,
          prompt: firstPrompt + offset,
          isRestart: isRestart && offset === 0,
          isAutomatic: Boolean(automatic) && offset === 0,
        }),
        user(sent[offset].text),
      ];
      const act = acts[Math.min(number, acts.length - 1)];
      const [entries, exit, status] =
        typeof act === "function" ? await act({ begin, signal, clock, stop, number }) : act;
      if (entries) session.append(...begin(0), ...entries.flat(2));
      return { exit, status };
    },
  };
  const end = await clock.runUntil(supervise(job, { host, clock, tell: (text) => seen.told.push(text) }, stop.signal));
  return { ...seen, end, job, session, journal, clock, unsent: end.unsent.map(({ text }) => text) };
}

describe("restarts", () => {
  test.for([KILLED, exits(137), exits(1), exits(0)])("%j in mid-turn is restarted", async (exit) => {
    const { launches, end, order } = await night([
      [step(1), exit],
      [ends("finished"), exits(0)],
    ]);
    expect([launches, end]).toEqual([[["Port it."], ["[pi-stamina restart]"]], { unsent: [] }]);
    expect(order.slice(0, 4)).toEqual(["end commands", "launch", "end commands", "launch"]);
  });

  test.for(["finished", "gave-up", "asking", "over-budget", "stopped"])(
    "a run that is on record as %s is not restarted, even if it is then killed",
    async (outcome) => {
      const { launches, end } = await night([[[step(1), decided({ outcome })], KILLED]]);
      expect([launches.length, end.verdict]).toEqual([1, undefined]);
    },
  );

  test("a run that exits while it waits for its agents is restarted", async () => {
    expect(
      (
        await night([
          [ends("waiting"), exits(0)],
          [ends("finished"), exits(0)],
        ])
      ).launches,
    ).toHaveLength(2);
  });

  test("an earlier run's outcome does not count for a launch that saved nothing", async () => {
    const before = [user("Earlier."), ...ends("finished")];
    const { launches } = await night(
      [
        [null, KILLED],
        [ends("finished"), exits(0)],
      ],
      { before },
    );
    expect(launches).toEqual([["Port it."], ["Port it."]]);
  });

  test.for([0, 1])("a host that exits %i without taking the prompt has failed, and is not restarted", async (code) => {
    const { launches, end, unsent } = await night([[null, exits(code)]]);
    expect([launches.length, end.verdict.outcome, unsent]).toEqual([1, "gave-up", ["Port it."]]);
  });

  test.for([
    ["the same call and result", () => using(["bash", { command: "ls" }, "same"]), 4],
    ["a call that fails", (n) => using(["bash", { command: `try ${n}` }, "no", true]), 4],
    ["one of our own tools", (n) => using(["stamina_recall", { query: `${n}` }, `${n}`]), 4],
    ["new work", (n) => step(n), 11],
  ])("with %s before each kill, the cap falls as it should", async ([, work, launches]) => {
    const ended = await night([({ number }) => [work(number), KILLED]], { maxRestarts: 10 });
    expect([ended.launches.length, ended.end.verdict.outcome]).toEqual([launches, "gave-up"]);
  });

  test("a host that is stuck after its outcome is not restarted, and the user hears why it ended", async () => {
    const { launches, told } = await night([[ends("finished"), exits(1), { stuck: "a handler hung" }]]);
    expect([launches.length, told]).toEqual([1, [expect.stringContaining("a handler hung")]]);
  });

  test("the restart prompt names a tool that would not stop", async () => {
    const [call] = using(["lookup", {}]);
    const { launches } = await night([
      [[call], exits(1), { stuck: "the tool lookup gave no sign of life" }],
      [ends("finished"), exits(0)],
    ]);
    expect(launches[1][0]).toMatch(/^\[pi-stamina restart\][^]*the tool lookup/);
  });
});

describe("stops", () => {
  test.for([0, 1, 143])("an extension that exits with %i on purpose is not gone past", async (code) => {
    const { launches, end } = await night([[step(1), exits(code), { exitedWith: code }]]);
    expect([launches.length, end.verdict]).toMatchObject([1, { outcome: "gave-up", cause: "exited" }]);
  });

  test.for([
    [exits(143), "SIGTERM"],
    [{ kind: "killed", signal: "SIGINT" }, "SIGINT"],
  ])("%j is somebody's wish", async ([exit, signal]) => {
    const { launches, end } = await night([[step(1), exit]]);
    expect([launches.length, end.signal, end.verdict.outcome]).toEqual([1, signal, "stopped"]);
  });

  test("a signal to the supervisor ends the run, however the host then dies", async () => {
    const { launches, end } = await night([({ stop }) => (stop.abort("SIGHUP"), [step(1), KILLED])]);
    expect([launches.length, end.signal]).toEqual([1, "SIGHUP"]);
  });

  test("a host that overruns its time is ended from outside", async () => {
    const hangs = async ({ clock, signal }) => (await clock.sleepUntil(Infinity, signal), [[], { kind: "cancelled" }]);
    const { end, clock, job } = await night([hangs], { hours: 2 });
    expect([end.verdict.outcome, clock.now() - job.deadline, clock.sleepers()]).toEqual(["over-budget", 5000, 0]);
  });
});

test.for([
  [undefined, "gave-up"],
  [{ command: "npm test", passed: true }, undefined],
])("a run with a check that finishes with %j on record gets the verdict %s", async ([check, verdict]) => {
  const { end } = await night([[[say("Done."), decided({ outcome: "finished", check })], exits(0)]], {
    check: "npm test",
  });
  expect(end.verdict?.outcome).toBe(verdict);
});

describe("several prompts", () => {
  const prompts = ["One.", "Two.", "Three."];

  test.for(["gave-up", "asking", "over-budget"])("those after one that ends %s are not sent", async (outcome) => {
    const act = ({ begin }) => [[ends("finished"), begin(1), ends(outcome)], exits(0)];
    const { launches, unsent, job, journal, session } = await night([act], { prompts });
    expect([launches.length, unsent]).toEqual([1, ["Three."]]);

    expect(promptsLeft(job, journal()).left).toEqual([{ text: "Three." }]);
    session.append(user("An answer."));
    expect(promptsLeft(job, journal()).left).toEqual([{ text: "Three." }]);
  });

  test("a restart goes on from the prompt in hand, and a kill between two loses none", async () => {
    const acts = [
      ({ begin }) => [[ends("finished"), begin(1)], KILLED],
      [ends("finished"), KILLED],
      [ends("finished"), exits(0)],
    ];
    expect((await night(acts, { prompts })).launches).toEqual([
      prompts,
      ["[pi-stamina restart]", "Three."],
      ["Three."],
    ]);
  });

  test("a message that came as the last one finished gets a launch of its own", async () => {
    const { launches } = await night([[ends("finished"), exits(0)]], { late: [{ text: "Also docs." }] });
    expect(launches).toEqual([["Port it."], ["Also docs."]]);
  });

  test("a command gets a launch of its own, and need not start a turn", async () => {
    const { launches, end } = await night(
      [
        [ends("finished"), exits(0)],
        [null, exits(0)],
      ],
      { prompts: ["One.", "/export"] },
    );
    expect([launches, end]).toEqual([[["One."], ["/export"]], { unsent: [] }]);
  });
});
