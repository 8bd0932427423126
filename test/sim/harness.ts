// A whole harness on the fakes: the loop that any host runs around the keeper, with a scripted provider.
import { namedProfile } from "../../adapters/system/profile.ts";
import { contextOf, createStamina } from "../../composition/library.ts";
import {
  manualClock,
  memoryArchive,
  memoryFiles,
  memorySession,
  scriptedHost,
  scriptedProcesses,
} from "../../composition/testing.ts";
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
  let running = new AbortController();
  const host = scriptedHost({
    tools: TOOLS,
    complete: (request, signal) => answerers[request.purpose](request, signal),
    onAbort: () => running.abort(),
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

  const harness = {
    ...ports,
    ...createStamina(ports, settings),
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
    abort: () => running.abort(),

    /** As after a restart or a reload: the session stays, and all that the keeper held in memory is gone. */
    reopen() {
      harness.keeper.close();
      filters?.forget();
      Object.assign(harness, createStamina(ports, settings));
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

    /** Runs until the keeper lets it end. `answer(request)` gives the entries of a turn, "hang" or "crash". */
    run: (answer, onDecision = () => {}) => clock.runUntil(loop(answer, onDecision)),
  };

  async function turn(answer, onDecision, signal) {
    await harness.keeper.beforeTurn(signal);
    if (!signal.aborted) filters?.run(session.branch());
    const barred = !signal.aborted && (await harness.keeper.beforeRequest());
    if (barred && !barred.continue) return { barred };
    if (barred) onDecision(barred);
    if (!signal.aborted) session.append(...(await harness.keeper.fitContext({ signal })));
    if (signal.aborted) return [say("", { stop: "aborted" })];
    const messages = filters?.apply(harness.context()) ?? harness.context();
    const tokens = tokensOf(messages, { charsPerToken, preambleChars: script.preambleChars });
    const request = { messages, tokens, model: host.model(), at: clock.now() };
    harness.requests.push(request);
    harness.keeper.observe({ type: "request-sent" });
    const answered = await answer(request);
    if (answered === "hang") await clock.sleepUntil(Infinity, signal);
    harness.keeper.observe({ type: "reply-ended" });
    if (answered === "crash") return undefined;
    const [reply, ...results] = signal.aborted ? [say("", { stop: "aborted" })] : [answered].flat();
    const counted = Math.min(tokens, readsAtMost);
    return [{ ...reply, model: request.model, inputTokens: reply.error ? undefined : counted }, ...results];
  }

  async function loop(answer, onDecision) {
    for (;;) {
      running = new AbortController();
      const drafts = await turn(answer, onDecision, running.signal);
      if (!drafts) return { action: "crashed" };
      if (drafts.barred) return (onDecision(drafts.barred), drafts.barred);
      session.append(...drafts);
      if (drafts[0].calls.length > 0) {
        const warning = await harness.keeper.stepEnded();
        session.append(...(warning?.entries ?? []));
        if (warning) onDecision(warning);
        continue;
      }
      const decision = await harness.stop([], { aborted: running.signal.aborted, signal: running.signal });
      onDecision(decision);
      if (!decision.continue) return decision;
    }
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
