// One seed's host, settings and provider, and all that the simulation knows to be true of them.
import { followJournal } from "../../core/journal/reader.ts";
import { resolveSettings } from "../../core/settings/layers.ts";
import { createHarness, filler, model, OUTAGE, PROFILE, resetCallIds, summariser, textOf } from "./harness.ts";
import { newStop, oversightOf } from "./gates.ts";
import { checkSideRequest } from "./promises.ts";
import { QUESTION, redact, SECRET } from "./words.ts";

const PLAIN_MODELS = [model("large", 128_000), model("medium", 64_000), model("small", 32_000)];
const OUTSIDE_AGENT = { ...model("agent", 200_000), isAgent: true };

function diceOf(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  return {
    chance: (p) => next() < p,
    upTo: (n) => Math.floor(next() * n),
    pick: (items) => items[Math.floor(next() * items.length)],
  };
}

/** What is true of one request of the user's, from when it is made until the run ends. */
export const newRound = () => ({
  userAborted: false,
  lastAnswer: undefined,
  /** What has been found out since the model last replied. */
  stop: newStop(),
  standingAnswers: 0,
  answersSinceCall: 0,
  /** How often each policy has sent the model back. */
  sentBack: {},
  /** The model has given its final answer, and has said and done nothing since. */
  hasSaidFinal: false,
  /** When a summary first failed, and whether one has since the agent's last request. */
  summaryTrouble: undefined,
  /** The message that the user has queued for afterwards. */
  queued: undefined,
});

export function createWorld(seed) {
  resetCallIds();
  const dice = diceOf(seed);
  const { chance, upTo, pick } = dice;
  const models = [...PLAIN_MODELS, ...PLAIN_MODELS, OUTSIDE_AGENT];
  const settings = {
    waits: { fallbackModels: pick([[], ["fake/medium"], ["fake/gone", "fake/small", "fake/large"]]) },
    compaction: { strategy: pick(["keep-recent", "keep-bookends", "summarize-all"]), background: chance(0.8) },
    watchdog: { closingQuestion: pick([null, null, true, true, false]) },
    budget: pick([{}, {}, {}, { maxTurns: 1 + upTo(20) }, { maxHours: 0.5 + upTo(4) }]),
  };
  const world = {
    ...dice,
    ...newRound(),
    settings,
    /** The provider rejects a request above the first, and reads one only as far as the second. */
    ...pick([{}, {}, {}, { realWindow: 40_000 }, { realWindow: 40_000 }, { readsAtMost: 20_000 }]),
    faultRate: pick([0.05, 0.2, 0.5]),
    audience: pick(["interactive", "script", "supervised", "child"]),
    isFiltered: chance(0.7),
    goal: 0,
    /** The check that the user has given, until a run finishes with it. */
    check: undefined,
    standingAnswer: pick([undefined, "Use your own judgement."]),
    isOverseen: chance(0.5),
    wantsReview: chance(0.5),
    /** The reviewer always objects, and the model needs an answer to each question, so that their caps are reached. */
    isStubborn: chance(0.2),
    /** The ids of the subagents that are at work. */
    agents: [],
    /** The latest request that got a good reply, for a host that can send it again. */
    lastPassed: undefined,
    /** Broken promises found inside a port, where the keeper would swallow what is thrown. */
    broken: [],
  };
  const keepsRequests = chance(0.6);

  const summaryFaults = [
    OUTAGE,
    () => ({ ok: true, text: " " }),
    () => ({ ok: true, text: filler(400_000) }),
    (signal) => clock.sleepUntil(Infinity, signal).then(() => ({ ok: false, error: "aborted" })),
  ];
  function summarise(request, signal) {
    if (chance(world.faultRate)) {
      world.summaryTrouble = { since: clock.now(), ...world.summaryTrouble, isFresh: true };
      return pick(summaryFaults)(signal);
    }
    const before = request.followsLastRequest ? textOf(world.lastPassed.messages) : "";
    return summariser({ prompt: before + request.prompt });
  }
  /** Answers with one of `words`, or fails on "none", and notes which. */
  const opinion = (purpose, ...words) =>
    checked(() => {
      const word = (world.stop[purpose] = pick(words));
      return word === "none" ? OUTAGE() : { ok: true, text: word };
    });
  const checked = (answer) => (request, signal) => {
    try {
      checkSideRequest(world, request);
    } catch (error) {
      world.broken.push(error);
    }
    return answer(request, signal);
  };
  const anyClosing = opinion(
    "closing",
    "DONE",
    "DONE",
    "DONE",
    "MORE",
    "FAILED",
    "ASKING",
    "ASKING",
    "CONSENT",
    "none",
  );
  const needsAnswer = opinion("closing", "ASKING");
  function check() {
    world.stop.checkExit = pick([0, 0, 0, 1, 1, 127]);
    const stdout = `denied: ${SECRET}\n`.repeat(upTo(400)) + filler(upTo(40));
    return { stdout, exit: { kind: "exited", code: world.stop.checkExit } };
  }

  const harness = createHarness({
    models: [pick(models), ...models],
    preambleChars: pick([0, 6000, 20_000]),
    audience: world.audience,
    // Without our tools, a nudge has no self-check and a failed check is quoted.
    ...(seed % 4 === 0 && { tools: [] }),
    path: pick([undefined, "/sessions/session.jsonl"]),
    settings,
    filter: world.isFiltered ? redact : undefined,
    readsAtMost: world.readsAtMost,
    holdsLastRequest: () => keepsRequests && world.lastPassed?.model.id === host.model().id && !host.model().isAgent,
    complete: checked(summarise),
    verdict: opinion("verdict", "STALLED", "STALLED", "LEAVE", "none"),
    opinions: {
      closing: (request, signal) =>
        (world.isStubborn && world.lastAnswer?.text === QUESTION ? needsAnswer : anyClosing)(request, signal),
      loop: opinion("loop", "STUCK", "WORKING", "none"),
      doubt: opinion("doubt", "ASKED", "UNASKED", "none"),
    },
    ports: { oversight: world.isOverseen ? oversightOf(world) : undefined },
    probe: checked(() => (chance(0.5) ? { ok: true, text: "OK" } : OUTAGE())),
    command: check,
  });
  const { host, clock } = harness;
  harness.keeper.setStandingAnswer(world.standingAnswer);
  const journalOf = (session) =>
    followJournal({ session, profile: PROFILE, settings: () => resolveSettings(settings) });

  return Object.assign(world, {
    harness,
    journalOf,
    journal: journalOf(harness.session),
    async switchModel() {
      await host.switchModel(pick(models));
      harness.keeper.observe({ type: "model-selected" });
    },
    /** The process ends, and its subagents with it. */
    restart() {
      world.agents = [];
      world.lastPassed = undefined;
      world.check = undefined;
      harness.reopen();
      harness.keeper.setStandingAnswer(world.standingAnswer);
    },
  });
}
