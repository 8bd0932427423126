// Random faults in random order. SIM_SEEDS=20000 is the long mode, and SIM_FIRST_SEED picks where it starts.
import assert from "node:assert/strict";
import { expect, test } from "vitest";
import { POLICIES } from "../../composition/policies.ts";
import { ends, notifies } from "../unit/recovery/builders.ts";
import { newStop, treeAfterReply } from "./gates.ts";
import { filler, HOUR, MINUTE, user } from "./harness.ts";
import { checkClosed, checkDecision, checkRequest, checkRestart, isDone } from "./promises.ts";
import { providerOf } from "./provider.ts";
import { FINAL, QUESTION, SECRET } from "./words.ts";
import { createWorld, newRound } from "./world.ts";

const FIRST_SEED = Number(process.env.SIM_FIRST_SEED ?? 1);
const USUAL_SEEDS = 300;
const SEEDS = Number(process.env.SIM_SEEDS ?? USUAL_SEEDS);
const ROUNDS = 5;
const ACTIONS = "allow answer ask done fall-back give-up leave make-room nudge repair retry wait warn".split(" ");
const EVENTS = ["compacted", "recovered", "queued message sent", "queued message held"];
const PURPOSES = ["summary", "verdict", "closing", "loop", "doubt", "probe"];
const AGENT_LIMIT = { error: "429 Usage limit reached. Resets in 2h.", result: undefined };

/** Plays one session. `seen` collects what happened in it. */
async function simulate(seed, seen) {
  const world = createWorld(seed);
  const { chance, upTo, pick, harness } = world;
  const { session, clock } = harness;
  const provider = providerOf(world);

  function requestFor(round) {
    const middle = chance(0.15) ? filler(upTo(300_000)) : `Mind ticket ${upTo(1e6)}.`;
    return `RULE-${round}. Never touch file ${round}.\nLog in with ${SECRET}.\n${middle}\nThen write report ${round}.`;
  }

  async function runToEnd(round) {
    async function answer(request) {
      checkRequest(world, request);
      if (!world.queued && round < ROUNDS && chance(0.05)) {
        world.queued = requestFor(round + 1);
        harness.keeper.observe({ type: "queued", text: world.queued });
      }
      world.stop = newStop(treeAfterReply(world));
      if (world.summaryTrouble) world.summaryTrouble.isFresh = false;
      world.lastAnswer = await provider(request);
      const [reply] = [world.lastAnswer].flat();
      if (reply.kind === "reply" && !reply.error) world.lastPassed = request;
      if (reply.calls?.length) world.answersSinceCall = 0;
      if (reply.text || reply.calls?.length) world.hasSaidFinal = reply.text === FINAL;
      return world.lastAnswer;
    }
    function onDecision(decision) {
      seen.add(decision.action).add(`${decision.policy} policy`);
      checkDecision(world, decision);
      if (decision.outcome === "finished") world.check = undefined;
      if (decision.continue && [FINAL, QUESTION].includes(world.lastAnswer?.text)) world.lastAnswer = undefined;
      if (decision.waitUntil && chance(0.2)) harness.keeper.observe({ type: "user-input" });
    }

    for (;;) {
      const { action, outcome } = await harness.run(answer, onDecision);
      const wake = action === "crashed" ? await recover() : outcome === "waiting" ? await agentsReport() : [];
      if (wake.length === 0) return outcome;
      session.append(...wake);
      world.lastAnswer = undefined;
    }
  }

  async function recover() {
    world.restart();
    if (world.queued) assert.ok(harness.notices().includes(world.queued), "a crash lost a queued message in silence");
    // To recover is the user's request, so the caps start afresh.
    Object.assign(world, { queued: undefined, standingAnswers: 0, answersSinceCall: 0, sentBack: {} });
    const prompt = (await harness.recovery.recover())?.prompt;
    if (prompt) seen.add("recovered");
    return prompt ? [user(prompt)] : [];
  }

  async function agentsReport() {
    await clock.advance(upTo(10 * MINUTE));
    return world.agents
      .splice(0)
      .flatMap((id) =>
        chance(0.5) ? [ends(id), notifies(id)] : [ends(id, "error", AGENT_LIMIT), notifies(id, "error")],
      );
  }

  async function timePasses() {
    harness.keeper.observe({ type: "idle" });
    checkRestart(world);
    if (chance(0.2)) world.restart();
    if (chance(0.2)) await world.switchModel();
    if (chance(0.2) && world.agents.length === 0) {
      session.moveTo(pick(session.branch().filter(({ kind }) => kind === "user")).parentId);
      world.lastPassed = undefined;
    }
    await clock.advance(upTo(2 * HOUR));
  }

  let released;
  for (let round = 1; round <= ROUNDS; round++) {
    Object.assign(world, newRound());
    world.goal += upTo(12);
    harness.requests.length = 0;
    if (chance(0.3)) harness.keeper.setCheck((world.check = "npm test"));
    session.append(user(released ?? requestFor(round)));
    if (released) assert.ok(!world.journal().queued.includes(released), "a message that was sent is still queued");

    // As any host must, this one lets a queued message go on the outcome "finished", and on no other.
    released = (await runToEnd(round)) === "finished" ? world.queued : undefined;
    if (world.queued) seen.add(released ? "queued message sent" : "queued message held");
    if (released) assert.ok(isDone(world), "a queued message overtook its task");
    else await timePasses();
  }

  harness.keeper.close();
  await clock.advance(0);
  checkClosed(world);
  for (const { purpose } of harness.host.sideRequests) seen.add(purpose);
  if (session.entries().some(({ kind }) => kind === "summary")) seen.add("compacted");
}

test(
  `the keeper's promises hold under random faults, for ${SEEDS} seeds`,
  { timeout: 5000 + 400 * SEEDS },
  async () => {
    // Code that loads on first use lets simulated time pass, so a seed that is played alone would take another course.
    for (let rehearsal = 0; rehearsal < 3; rehearsal++) await Promise.allSettled([simulate(FIRST_SEED, new Set())]);
    const seen = new Set();
    const failures = [];
    for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS && failures.length < 30; seed++) {
      await simulate(seed, seen).catch((error) => failures.push(`seed ${seed}: ${error.message}`));
    }
    expect(failures).toEqual([]);
    // Fewer seeds, as when one is played again, need not meet every rule.
    if (SEEDS < USUAL_SEEDS) return;
    expect([...seen].sort()).toEqual(
      [...ACTIONS, ...EVENTS, ...PURPOSES, ...new Set(POLICIES.map(({ name }) => `${name} policy`))].sort(),
    );
  },
);
