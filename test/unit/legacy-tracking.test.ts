import { expect, test } from "vitest";
import { legacyTracker } from "../../adapters/legacy/index.ts";
import { genericProfile } from "../../adapters/system/profile.ts";
import { createHarness, PLACES, say, user } from "../sim/harness.ts";

const LOG = "/home/.cache/pi-compaction-continue/session.jsonl";
const PROMISE = say("I'll now run the tests.");

function tracking(files = {}, env = {}) {
  const profile = { ...genericProfile };
  const harness = createHarness({ profile, files });
  const warnings = [];
  profile.tracker = legacyTracker({ ...harness, places: { ...PLACES, env }, warn: (text) => warnings.push(text) });
  harness.session.append(user("Fix the parser."));
  const tracked = () => harness.session.branch().flatMap((entry) => (entry.kind === "record" && entry.data.kind) || []);
  return { harness, warnings, tracked };
}

test("tracking is off by default", async () => {
  const { harness, tracked } = tracking();
  expect((await harness.stop(PROMISE)).action).toBe("nudge");
  expect([tracked(), [...harness.files.contents]]).toEqual([[], []]);
});

test("it records candidates, nudges, skips and answers, and keeps notes out of the log", async () => {
  const { harness, tracked } = tracking({
    "/project/.pi/compaction-continue.json": '{"enabled":true,"maxRecentEvents":2}',
  });
  await harness.stop(PROMISE);
  await harness.watchdog.answer({ done: false, note: "a secret" });
  await harness.stop(PROMISE, { continuing: true });

  expect(tracked()).toEqual(["candidate", "nudge", "answer", "candidate", "skip"].map((kind) => `watchdog_${kind}`));
  const log = harness.files.contents.get(LOG);
  expect(JSON.parse(log.split("\n")[2])).toMatchObject({
    version: 1,
    sessionId: "session",
    noteLength: 8,
    noteHash: expect.stringMatching(/^[0-9a-f]{16}$/),
  });
  expect(log).not.toContain("secret");
  expect((await harness.watchdog.state()).recentEvents).toHaveLength(2);
});

test("it reads its files in order, and names what it leaves out", async () => {
  const files = {
    "/extra.json": '{"enabled":true,"log":false}',
    "/agent/compaction-continue.json": '{"tracking":{"log":true,"logPath":"/etc/x"}}',
  };
  const { harness, warnings } = tracking(files, { PI_COMPACTION_CONTINUE_CONFIG: "/extra.json" });
  expect((await harness.watchdog.state()).tracking).toMatchObject({
    enabled: true,
    log: true,
    logPath: LOG,
    loadedPaths: Object.keys(files),
    diagnostics: warnings,
  });
  expect(warnings).toEqual([expect.stringMatching(/compaction-continue.json.*logPath/)]);
});

test("a full disk is reported once, and the nudges go on", async () => {
  const { harness } = tracking({ "/agent/compaction-continue.json": '{"enabled":true}' });
  harness.files.writeFailure = "no space left";
  expect([(await harness.stop(PROMISE)).action, (await harness.stop(PROMISE)).action]).toEqual(["nudge", "nudge"]);
  expect(harness.notices().match(/no space left/g)).toHaveLength(1);
});
