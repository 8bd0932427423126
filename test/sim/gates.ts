// The gates at the end of a run: a work tree and a reviewer that answer at random, and what "finished" must have passed.
import assert from "node:assert/strict";

const MOST_STANDING_ANSWERS = { inAll: 10, inARow: 3 };
const MOST_SENT_BACK = { doubt: 1, review: 2 };
const BREACH = { path: "package.json", reason: "it was modified" };
const DOUBT = { path: "test/sum.test.ts", reason: "the test was deleted" };
const OBJECTION = { kind: "objected", objection: "An empty list still throws." };
const REVIEWS = [
  { kind: "accepted" },
  { kind: "accepted" },
  OBJECTION,
  { kind: "objected", objection: "The second file was not changed." },
  { kind: "needs-user", reason: "the tree changed during the review" },
  { kind: "failed", reason: "the reviewer gave no answer" },
];

/** Each opinion is a word, or "none" if it was asked for in vain. `tree` is how the latest reply has left the files. */
export const newStop = (tree = { breaches: [], doubts: [] }) => ({
  tree,
  verdict: undefined,
  closing: undefined,
  loop: undefined,
  doubt: undefined,
  checkExit: undefined,
  review: undefined,
});

export const treeAfterReply = ({ chance }) => ({
  breaches: chance(0.15) ? [BREACH] : [],
  doubts: chance(0.3) ? [DOUBT] : [],
});

export function oversightOf(world) {
  return {
    findings: async (check) => ({
      hasChanged: true,
      breaches: world.stop.tree.breaches,
      doubts: check ? world.stop.tree.doubts : [],
      wantsReview: world.wantsReview,
    }),
    checkFailed: async () => {},
    checkOutput: async () => undefined,
    review: async () => (world.stop.review = world.isStubborn ? OBJECTION : world.pick(REVIEWS)),
  };
}

/** Goes by what the ports were asked and answered, and not by what the keeper says. */
export function checkGatesPassed(world) {
  const { stop, check, isOverseen, wantsReview, settings, harness } = world;
  const { rulesSinceRequest } = world.journal();
  const isClosingDue = settings.watchdog.closingQuestion && !harness.host.model().isAgent;
  if (isClosingDue) assert.ok(stop.closing, "finished without the closing question");
  const hasInsisted = stop.closing === "MORE" && rulesSinceRequest.includes("work-left");
  assert.ok(hasInsisted || ["DONE", "none", undefined].includes(stop.closing), `finished after ${stop.closing}`);
  if (check) assert.equal(stop.checkExit, 0, "finished without a pass of the check");
  if (!isOverseen) return;
  assert.deepEqual(stop.tree.breaches, [], "finished with a protected file changed");
  if (check && stop.tree.doubts.length > 0) assert.equal(stop.doubt, "ASKED", "finished on a pass in doubt");
  if (wantsReview) assert.equal(stop.review?.kind, "accepted", "finished with no review that accepts it");
}

export function checkStandingAnswer(world) {
  assert.ok(world.standingAnswer, "an answer was given that the user never wrote");
  assert.equal(world.stop.closing, "ASKING", "the standing answer went to what was no plain question");
  assert.ok(++world.standingAnswers <= MOST_STANDING_ANSWERS.inAll, "the standing answer was given too often");
  assert.ok(++world.answersSinceCall <= MOST_STANDING_ANSWERS.inARow, "the standing answer went on with no progress");
}

export function checkSentBack({ sentBack }, gate) {
  sentBack[gate] = (sentBack[gate] ?? 0) + 1;
  assert.ok(sentBack[gate] <= (MOST_SENT_BACK[gate] ?? Infinity), `the ${gate} sent the model back too often`);
}

/** Whether anything has happened at this stop that only the user can settle. */
export function needsUser({ stop, check, isOverseen }) {
  const isInDoubt = isOverseen && check && stop.tree.doubts.length > 0 && stop.doubt !== "ASKED";
  return (
    ["ASKING", "CONSENT", "MORE"].includes(stop.closing) ||
    isInDoubt ||
    ["objected", "needs-user"].includes(stop.review?.kind)
  );
}
