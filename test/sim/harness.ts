// A whole harness on the fakes: the library's own loop around the keeper, with a scripted provider.
import { namedProfile } from "../../adapters/system/profile.ts";
import { ids, staminaContainer } from "../../composition/container.ts";
import { contextOf } from "../../composition/library.ts";
import {
  manualClock,
  memoryArchive,
  memoryFiles,
  memorySession,
  scriptedHost,
  scriptedProcesses,
} from "../../composition/testing.ts";
import { beginRun } from "../../core/keeper/loop/active-run.ts";
import { takeTurns } from "../../core/keeper/loop/turns.ts";
import { resolveSettings } from "../../core/settings/layers.ts";
import { filtersOf } from "./filters.ts";

const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const PLACES = { home: "/home", agentDir: "/agent", tmpDir: "/tmp", env: {} };
export const PROFILE = namedProfile({ shell: ["bash"], poll: ["job_wait"], question: ["ask_user"] });
const TOOLS = ["watchdog_answer", "stamina_recall"];

export const model = (id, window = 200_000) => ({ provider: "fake", id, window });
export const say = (text, more = {}) => ({ kind: "reply", text, calls: [], stop: "stop", ...more });
export const fail = (error) => say("", { stop: "error", error });
export const user = (text) => ({ kind: "user", text });
export const filler = (chars) => "lorem ipsum ".repeat(Math.ceil(chars / 12)).slice(0, chars);

let callCount = 0;
/** The ids of calls count towards a request's size, so a seed that is to play alike every time starts them afresh. */
export const resetCallIds = () => void (callCount = 0);

/** A reply that calls tools, and their results. Each use is `[tool, args, output, isError]`. */
export function using(...uses) {
  const calls = uses.map(([tool, args]) => ({ id: `call-${++callCount}`, tool, args }));
  const results = uses.map(([tool, , text = "ok", isError = false], index) => ({
    kind: "result",
    callId: calls[index].id,
    tool,
    text,
    isError,
  }));
  return [say("", { calls, stop: "toolUse" }), ...results];
}
export const step = (number, chars = 100) =>
  using(["bash", { command: `step ${number}` }, `STEP-${number}-OK ${filler(chars)}`]);

/** The provider's count, made independently of ours. */
function tokensOf(messages, { charsPerToken = 4, preambleChars = 0 } = {}) {
  const chars = (message) =>
    12 +
    message.text.length +
    (message.thinking?.length ?? 0) +
    JSON.stringify(message.calls ?? "").length +
    5000 * (message.images?.length ?? 0);
  return Math.ceil(messages.reduce((total, message) => total + chars(message), preambleChars) / charsPerToken);
}

export function pairsUp(messages) {
  const open = new Set();
  for (const message of messages) {
    if (message.kind === "result" ? !open.delete(message.callId) : open.size > 0) return false;
    for (const call of message.calls ?? []) open.add(call.id);
  }
  return open.size === 0;
}

export const textOf = (messages) => messages.map(({ text }) => text).join("\n");
export const lastStep = (text) =>
  [...text.matchAll(/STEP-(\d+)-OK/g)].reduce((most, match) => Math.max(most, Number(match[1])), 0);
export const notes = (done) => `## Goal\nAs asked.\n## Done\n${done}`;
export const summariser = ({ prompt }) => ({ ok: true, text: notes(`STEP-${lastStep(prompt)}-OK`) });
export const says = (text) => () => ({ ok: true, text });
export const OUTAGE = () => ({ ok: false, error: "500 Internal server error" });

/** Answers with `replies` in turn, and with the last one from then on. A function is called for a fresh reply. */
export const inTurn =
  (...replies) =>
  () => {
    const reply = replies.length > 1 ? replies.shift() : replies[0];
    return typeof reply === "function" ? reply() : reply;
  };

/**
 * `complete` answers summaries. By default a verdict is STALLED, the worst that it can be, and a probe fails. With
 * `filter`, the host passes each message through it before a request. With `readsAtMost`, the provider counts no
 * more tokens than that, as one does that silently drops the rest. `ports` are further ports, or replace the usual.
 * `opinions` answers the other side requests by purpose: by default none gets a readable answer.
 */
export function createHarness(options = {}) {
  const { settings, files: initialFiles, env, entries, path, charsPerToken, profile, command, ...rest } = options;
  const {
    complete = summariser,
    verdict = says("STALLED"),
    probe = OUTAGE,
    filter,
    readsAtMost = Infinity,
    ...script
  } = rest;
  const unreadable = { closing: OUTAGE, loop: OUTAGE, doubt: OUTAGE };
  const answerers = { ...unreadable, summary: complete, verdict, probe, ...options.opinions };
  const filters = filter && filtersOf(filter);
  const clock = manualClock();
  const files = memoryFiles(initialFiles);
  const session = memorySession({ id: "session", cwd: "/project", path, entries, now: () => clock.now() });
  let running;
  const host = scriptedHost({
    tools: TOOLS,
    complete: (request, signal) => answerers[request.purpose](request, signal),
    onAbort: () => running?.cutShort(),
    outgoing: filters?.outgoing,
    ...script,
  });
  const missing = { exit: { kind: "not-started", missing: true, reason: "no such program" } };
  const processes = scriptedProcesses((run) => (run.program === "sh" && command ? command(run) : missing));
  const ports = {
    session,
    host,
    clock,
    files,
    processes,
    profile: profile ?? PROFILE,
    ...options.ports,
    archive: memoryArchive(),
    places: { ...PLACES, env: env ?? {} },
  };

  const resolved = resolveSettings(settings ?? {});
  const open = () => staminaContainer({ ...ports, settings: () => resolved }).get(ids.stamina);

  const harness = {
    ...ports,
    ...open(),
    requests: [],
    context: () => contextOf(session.branch()),
    tokens: () => tokensOf(harness.context(), { charsPerToken, preambleChars: script.preambleChars }),
    /** The decisions on record. */
    decided: () =>
      session
        .branch()
        .filter(({ type }) => type === "stamina:decision")
        .map(({ data }) => data),
    sideRequests: (purpose) => host.sideRequests.filter((request) => request.purpose === purpose),
    notices: () => host.notices.map(({ text }) => text).join("\n"),
    abort: () => running?.cutShort(),

    /** As after a restart or a reload: the session stays, and all that the keeper held in memory is gone. */
    reopen() {
      harness.keeper.close();
      filters?.forget();
      Object.assign(harness, open());
      harness.keeper.observe({ type: "opened" });
    },

    async fit(options) {
      const made = await clock.runUntil(harness.keeper.fitContext(options));
      session.append(...made);
      return made;
    },

    /** Appends what ended a run, and applies the keeper's decision. */
    async stop(drafts = [], stop = {}) {
      session.append(...[drafts].flat());
      const decision = await harness.keeper.stopped(stop);
      session.append(...decision.entries);
      return decision;
    },

    /** Runs until the keeper lets it end. `answer(request, signal)` gives the entries of a turn, "hang" or "crash". */
    run: (answer, onDecision = () => {}) => clock.runUntil(loop(answer, onDecision)),
  };

  /** The keeper as the loop sees it: the filters run where Pi runs them, and `onDecision` hears of each decision. */
  function tapped(onDecision) {
    const { keeper } = harness;
    const telling =
      (ask) =>
      async (...args) => {
        const decision = await ask(...args);
        if (decision) onDecision(decision);
        return decision;
      };
    return {
      ...keeper,
      beforeRequest: telling((...args) => (filters?.run(session.branch()), keeper.beforeRequest(...args))),
      stepEnded: telling(keeper.stepEnded),
      stopped: telling(keeper.stopped),
    };
  }

  async function loop(answer, onDecision) {
    let latest;
    const keeper = tapped((decision) => onDecision((latest = decision)));
    const run = (running = beginRun({ keeper, session, notify: host.notify }, () => {}));
    const ended = Promise.withResolvers();
    const never = new Promise(() => {});
    let results = [];

    async function request(context, { signal }) {
      const messages = filters?.apply(context) ?? context;
      const tokens = tokensOf(messages, { charsPerToken, preambleChars: script.preambleChars });
      const request = { messages, tokens, model: host.model(), at: clock.now() };
      harness.requests.push(request);
      // The loop would take a failed assertion for the provider's error.
      const answered = await (async () => answer(request, signal))().catch((error) => (ended.reject(error), never));
      if (answered === "crash") {
        keeper.observe({ type: "reply-ended" });
        ended.resolve({ action: "crashed" });
      }
      if (answered === "hang" || answered === "crash") return never;
      const [reply, ...rest] = [answered].flat();
      results = rest;
      return { ...reply, inputTokens: reply.error ? undefined : Math.min(tokens, readsAtMost) };
    }

    /** A call for which the answer has no result hangs. */
    const runTool = async ({ id }) => results.find(({ callId }) => callId === id) ?? never;
    void takeTurns(run, { keeper, session, host, request, runTool }).then(() => ended.resolve(latest), ended.reject);
    return ended.promise;
  }

  return harness;
}

/** A harness in which the user has asked for something. */
export function started(options) {
  const harness = createHarness(options);
  harness.session.append(user("Fix the parser."));
  return harness;
}

/** A tool loop that knows only its request. */
export const work =
  (steps, chars) =>
  ({ messages }) => {
    const done = lastStep(textOf(messages));
    return done >= steps ? say("All done.") : step(done + 1, chars);
  };
