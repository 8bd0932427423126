import * as v from "valibot";
import type { LlmHost } from "../../../ports/llm-host.ts";
import type { SessionStore, WritableSession } from "../../../ports/session-store.ts";
import type { ReadJournal } from "../../journal/reader.ts";
import type { Report } from "../../journal/report.ts";
import { checked, CommandLine } from "../../support/checked.ts";
import { isObject } from "../../support/unknown.ts";
import type { Stamina } from "../stamina.ts";
import { staminaTools } from "../tools.ts";
import { type ActiveRun, beginRun, failedWith } from "./active-run.ts";
import { Images } from "./answers.ts";
import { claimSession, whenFreed } from "./claim.ts";
import type { TaskOptions } from "./contract.ts";
import {
  appendGiven,
  hasAnswered,
  noteInterruptedCalls,
  noteResumption,
  recordResumption,
  type SessionView,
} from "./intake.ts";
import { type LoopHost, loopHostOf } from "./host.ts";
import { takeTurns, type TurnPorts } from "./turns.ts";

export interface LoopPorts {
  stamina: Stamina;
  session: SessionStore;
  host: LlmHost;
  journal: ReadJournal;
  /** Has the keeper's host answer with these, until the function returned is called. */
  lend: (parts: LoopHost) => () => void;
}

const Options = v.strictObject({
  prompt: v.optional(
    v.lazy((given) => (isObject(given) ? v.looseObject({ text: v.string(), images: Images }) : v.string())),
  ),
  request: v.function(),
  runTool: v.optional(v.function()),
  until: v.optional(CommandLine),
  signal: v.optional(v.instance(AbortSignal)),
});

const Model = v.object({ provider: v.string(), id: v.string(), window: v.pipe(v.number(), v.gtValue(0)) });

/**
 * Runs a task to its outcome, and reports on it. Rejects on bad options, when another run has the session, when the
 * session cannot be saved, and when one of the two functions returns something of the wrong shape.
 */
export async function runTask(options: TaskOptions, ports: LoopPorts): Promise<Report> {
  checked(Options, options, "The options of run");
  const { stamina, host, journal } = ports;
  checked(Model, host.model(), "What host.model returned");
  const { keeper } = stamina;
  const session = writable(ports.session);
  const freed = whenFreed(session);
  if (freed) await freed;
  const run = beginRun(
    { keeper, session, notify: (notice) => host.notify(notice), abortSignal: options.signal },
    claimSession(session),
  );
  const lent = loopHostOf(run, { ...options, host, session });
  const takeBack = ports.lend(lent.host);
  try {
    takeIn(options.prompt, run, { session, journal });
    if (options.until) keeper.setCheck(options.until, { hasBegun: true });
    const request: TurnPorts["request"] = (messages, scope) =>
      options.request(messages, { ...scope, ownTools: lent.ownTools() });
    const runTool = toolRunner(options, ports);
    await takeTurns(run, { keeper, session, host, request, runTool, onAnswered: lent.keep });
    await session.saved?.();
    return keeper.report();
  } catch (error) {
    if (journal().request) run.halt(failedWith(error));
    // The outcome is saved before the caller hears of it. Should that fail too, the first error is the one to report.
    await Promise.allSettled([session.saved?.()]);
    throw error;
  } finally {
    if (options.until) keeper.setCheck(undefined);
    stamina.compactor.dropBackground();
    run.close();
    takeBack();
  }
}

function takeIn(prompt: TaskOptions["prompt"], run: ActiveRun, view: SessionView): void {
  if (prompt !== undefined) {
    noteInterruptedCalls(view);
    return appendGiven([{ ...(typeof prompt === "string" ? { text: prompt } : prompt), kind: "user" }], view);
  }
  if (!view.journal().request)
    throw new Error("There is nothing to resume: the session holds no message. Give a prompt.");
  run.isOver = hasAnswered(view.journal());
  if (run.isOver) return;
  recordResumption(view);
  noteResumption(view);
}

/** Runs those of our own tools that the host offers, and hands every other call to the harness. */
function toolRunner({ runTool }: TaskOptions, { stamina, host }: LoopPorts): TurnPorts["runTool"] {
  return async (call, scope) => {
    const own = staminaTools.find(({ name }) => name === call.tool && host.hasTool?.(name));
    if (own) return own.run(call.args, stamina);
    // A copy, so that a tool which adds to its arguments, such as a token, does not change what the model is sent.
    return runTool ? runTool(structuredClone(call), scope) : { text: "There are no tools to call.", isError: true };
  };
}

function writable(session: SessionStore): WritableSession {
  if (typeof (session as Partial<WritableSession>).append === "function") return session as WritableSession;
  throw new TypeError("run needs a session with append, as memorySession and fileSession make.");
}
