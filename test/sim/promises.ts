// What must hold at every step, whatever has gone wrong. Each check throws when its promise is broken.
import assert from "node:assert/strict";
import { memorySession } from "../../composition/library.ts";
import { lessonFor } from "../../core/journal/lessons.ts";
import { shownOf } from "../../core/session/context.ts";
import { imagesOf } from "../../core/session/restrict.ts";
import { resolveSettings } from "../../core/settings/layers.ts";
import { longestWait } from "../../core/settings/limits.ts";
import { checkGatesPassed, checkSentBack, checkStandingAnswer, needsUser } from "./gates.ts";
import { HOUR, MINUTE, pairsUp, textOf } from "./harness.ts";
import { FINAL, PIECE_OF_SECRET, QUESTION } from "./words.ts";

const MOST_REQUESTS_A_RUN = 1500;
const GATES = ["own-work", "closing", "protect", "check", "doubt", "review"];

function checkNoLeak(world, text, where) {
  const at = world.isFiltered ? text.indexOf(PIECE_OF_SECRET) : -1;
  if (at >= 0)
    assert.fail(`a redacted word is in ${where}: ${JSON.stringify(text.slice(Math.max(0, at - 80), at + 40))}`);
}

export function checkRequest(world, { messages, tokens, model }) {
  const { harness, journal, settings } = world;
  const { turns, startedAt } = journal().tallies.request;
  assert.ok(!world.userAborted, "a request followed the user's abort");
  assert.ok(harness.requests.length < MOST_REQUESTS_A_RUN, "the run does not end");
  assert.equal(journal().ending?.outcome ?? "waiting", "waiting", "a request followed the end of the run");
  assert.ok(turns < (settings.budget.maxTurns ?? Infinity), "a request followed the last turn allowed");
  assert.ok(
    harness.clock.now() <= startedAt + (settings.budget.maxHours ?? Infinity) * HOUR,
    "a request followed the deadline",
  );
  assert.ok(pairsUp(messages), "calls and results do not pair up");
  assert.notEqual(messages.at(-1).kind, "reply", "a request ends on the model's own reply");
  // A paste goes out if it would fit at five characters a token, and this provider counts four.
  const pasted = textOf(messages.filter(({ kind }) => kind === "user")).length;
  if (tokens - pasted / 4 + pasted / 5 > model.window && !isMisledByCounts(world, model))
    assert.ok(isInOutage(world, model), `a request of ${tokens} tokens went to a window of ${model.window}`);

  const text = textOf(messages);
  checkNoLeak(world, text + JSON.stringify(messages.map(({ calls }) => calls)), "the agent's request");
  const asked = harness.session.branch().filter((entry) => entry.kind === "user" && entry.text.startsWith("RULE-"));
  for (const [rule] of asked.map((entry) => entry.text.match(/^RULE-\d+\./)))
    assert.ok(text.includes(rule), `${rule} was lost`);
  // Only the middle of a request that is too long for the window may be left out.
  const newest = asked.at(-1).text;
  for (const words of newest.length < 1000 ? newest.split("\n") : [newest.split("\n")[0], newest.split("\n").at(-1)])
    assert.ok(words.includes(PIECE_OF_SECRET) || text.includes(words), `the newest request lacks "${words}"`);
}

/**
 * While no summary can be had, the context is kept whole, since a digest would lose more than a rejection costs. It may
 * go out once for the provider's own error to lead to a fallback model, and otherwise only when no more waiting is allowed.
 */
function isInOutage({ summaryTrouble, settings, harness, lastAnswer, audience }, model) {
  if (!summaryTrouble?.isFresh) return false;
  const wasRejected = harness.requests.at(-2)?.model.id === model.id && lastAnswer?.error?.includes("context length");
  const longest = longestWait(resolveSettings(settings).waits, audience).ms;
  const hasWaited = harness.clock.now() >= summaryTrouble.since + longest;
  return hasWaited || (settings.waits.fallbackModels.length > 0 && !wasRejected);
}

/** A provider's count is believed until it has shown that it drops part of each request. That lesson lapses in time. */
function isMisledByCounts({ readsAtMost = Infinity, journal, harness }, model) {
  return (lessonFor(journal(), model, harness.clock.now())?.windowTokens ?? Infinity) > readsAtMost;
}

export function checkSideRequest(world, { purpose, system, prompt, reply = "" }) {
  checkNoLeak(world, system + reply + prompt, `a request for a ${purpose}`);
  assert.ok(purpose === "summary" || !world.harness.host.model().isAgent, `a ${purpose} was asked of an outside agent`);
}

export function checkDecision(world, decision) {
  const { policy, action, continue: goesOn, entries, waitUntil, reason, outcome, check } = decision;
  const { harness, lastAnswer, stop } = world;
  assert.ok(reason, "a decision has no reason");
  assert.ok(goesOn || outcome, "a run ended with no outcome");
  if (outcome) assert.equal(harness.keeper.report().outcome, outcome, "the outcome on record is another");
  if (world.userAborted) assert.equal(outcome, "stopped", "the user's abort has another outcome");
  if (outcome === "asking") assert.ok(lastAnswer.text === QUESTION || needsUser(world), "nothing was asked");
  if (outcome === "waiting") assert.ok(world.agents.length > 0, "the run waits for nothing");
  if (outcome === "finished") assert.ok(isDone(world), `a false success: ${reason}`);
  if (outcome === "finished") checkGatesPassed(world);
  if (action === "answer") checkStandingAnswer(world);
  if (goesOn) checkSentBack(world, policy);
  if (policy === "loop" && outcome && stop.loop === "WORKING")
    assert.fail("a loop was given up against the model's opinion");
  if (check?.passed) assert.equal(stop.checkExit, 0, "the check did not pass");
  if (policy === "truncation") assert.ok(world.readsAtMost, `nothing was dropped, yet ${reason}`);
  assert.ok(
    entries.filter(({ kind }) => kind === "note").length <= (goesOn ? 1 : 0),
    "more than one message for a stop",
  );

  // A final answer goes back only at a gate, or if it was written without an image. A question goes back only once the
  // model has been asked what it is.
  const isFinal =
    lastAnswer?.text === FINAL && !GATES.includes(policy) && !(policy === "rejection" && lackedAnImage(world));
  const isQuestion = lastAnswer?.text === QUESTION && !["DONE", "FAILED", "ASKING"].includes(stop.closing);
  if (world.userAborted || isQuestion || isFinal) assert.ok(!goesOn, `${action} went past the user`);
  if (waitUntil) assert.ok(waitUntil - harness.clock.now() <= 6 * HOUR + MINUTE, "a wait is too long");
  if (world.queued)
    assert.ok(world.journal().queued.includes(world.queued), "a queued message left the record before it was sent");
}

function lackedAnImage({ lastPassed, harness }) {
  return lastPassed.messages.flatMap(imagesOf).length < shownOf(harness.session.branch()).flatMap(imagesOf).length;
}

/** Whether the task is over, going by what happened and not by what the keeper says. */
export function isDone({ harness, lastAnswer, stop, hasSaidFinal, userAborted, audience, agents }) {
  const hasStopped =
    lastAnswer?.stop === "stop" && (hasSaidFinal || stop.verdict === "LEAVE" || stop.closing === "DONE");
  const isProven = harness.decided().at(-1)?.check?.passed === true && lastAnswer.stop === "stop";
  const isAtWork = audience === "supervised" && agents.length > 0;
  return (hasStopped || isProven) && !userAborted && !isAtWork && !harness.keeper.check();
}

/** The policies are pure, so a restart that rebuilds an equal journal decides alike. */
export function checkRestart({ harness: { session }, journal, journalOf }) {
  const plain = (read) =>
    JSON.parse(
      JSON.stringify(read(), (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value)),
    );
  const reloaded = memorySession({ id: session.id, entries: JSON.parse(JSON.stringify(session.entries())) });
  assert.deepEqual(plain(journalOf(reloaded)), plain(journal), "a journal rebuilt from the session differs");
}

export function checkClosed({ harness, broken }) {
  if (broken.length > 0) throw broken[0];
  assert.equal(harness.clock.sleepers(), 0, "a timer is left");
  assert.equal(harness.notices().match(/^Could not.*/m)?.[0], undefined);
}
