import { type AssistantMessageEventStream, getCurrentSystemPrompt, getCurrentTools } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { createHandoff, sidePrompt } from "../../../core/handoff.ts";
import { type Filtered, isObject, messageOf, oneLine, redactorFor, textsOf } from "../../../core/index.ts";
import type { AgentCli, AgentEvent, AgentTurn, Permissions } from "../../../ports/agent-cli.ts";
import { contentOf } from "../session/entries.ts";
import type { OutsideAgent, PiRequest, Runs, SessionContext } from "./agent.ts";
import { type ReplyWriter, startReply, toPiUsage } from "./reply.ts";
import { instructionsIn, type PiMessage, toDraft } from "../requests/outgoing.ts";
import { viewOf } from "./view.ts";

const LONGEST_PULSE_MS = 5000;

export interface AgentSession extends SessionContext {
  pi: Pick<ExtensionAPI, "appendUsage">;
  agent: OutsideAgent;
  cli: AgentCli;
  runs: Runs;
  permissions: () => Permissions;
}

/** Answers the requests that carry one session's id. */
export function sessionRequests(attached: AgentSession): (request: PiRequest) => AssistantMessageEventStream {
  const { session, host, pi, agent, cli, runs } = attached;
  const handoff = createHandoff(cli, session);
  let inTurn = false;
  /** The prompts of this session that a `before_provider_request` handler has changed. */
  const changed: Filtered[] = [];

  async function takeTurn(request: PiRequest, reply: ReplyWriter, signal: AbortSignal): Promise<void> {
    const { model, context, options } = request;
    const silenceMs = attached.settings().watchdog.streamSilenceSeconds * 1000;
    host.requests.addWholeBody(() => {
      const texts = (context.messages as PiMessage[]).map(toDraft).map(textsOf);
      return redactorFor(changed)(JSON.stringify([texts, instructionsIn(context.messages)]));
    });
    const { ending, usage, toolRuns } = await handoff(
      {
        model: model.id,
        effort: options.reasoning ?? "minimal",
        pulseMs: Math.min(LONGEST_PULSE_MS, silenceMs / 4),
        signal,
        permissions: attached.permissions(),
        instructions: () => instructionsIn(context.messages),
        view: viewOf(context.messages, attached),
        sentForm: attached.sentForm,
        run: observed(cli, request, (prompts) => changed.push(prompts)),
      },
      (event) => {
        reply.show(event);
        if (event.kind === "progress") host.status?.(agent.id, oneLine(`${agent.name}: ${event.text}`, 80));
        if (event.kind === "warning") host.notify({ level: "warning", text: event.text });
      },
    );
    // On the message, Pi would take these sums for the size of its context, and compact after every turn.
    for (const used of usage) {
      pi.appendUsage({ kind: "outside-agent", provider: agent.id, model: used.model, usage: toPiUsage(model, [used]) });
    }
    reply.end(signal.aborted && ending.kind !== "completed" ? { kind: "aborted" } : ending, { ownToolRuns: toolRuns });
  }

  return (request) => {
    // Other extensions borrow the session's id for their own questions, to share its prompt cache.
    if (!host.requests.awaitsProvider() || inTurn) return sideRequest(cli, request, runs);
    return respond(request, runs, async (reply, signal) => {
      inTurn = true;
      try {
        return await takeTurn(request, reply, signal);
      } finally {
        inTurn = false;
        host.status?.(agent.id, undefined);
      }
    });
  };
}

/** Answers a request whose session has not loaded pi-stamina, or that names no session. */
export function unattachedRequest(
  { cli, name }: { cli: AgentCli; name: string },
  request: PiRequest,
  runs: Runs,
): AssistantMessageEventStream {
  const hasWorkToDo = request.options.sessionId !== undefined && getCurrentTools(request.context.messages).length > 0;
  if (!hasWorkToDo) return sideRequest(cli, request, runs);
  // Its folder and its settings are unknown. An answer made without looking at any file would pass for finished work.
  const error = `${name} cannot work for an agent that does not load pi-stamina. Load it there, or use another model.`;
  return respond(request, runs, async (reply) => reply.end({ kind: "failed", error }));
}

/** Answers a summary or any other request outside a conversation, in a run that changes and remembers nothing. */
function sideRequest(cli: AgentCli, request: PiRequest, runs: Runs): AssistantMessageEventStream {
  const { model, context, options } = request;
  return respond(request, runs, async (reply, signal) => {
    const messages = context.messages
      .filter(({ role }) => role !== "system")
      .map(({ role, content }) => ({ role, ...contentOf(content) }));
    const turn: AgentTurn = {
      prompt: sidePrompt(getCurrentSystemPrompt(context.messages), messages),
      images: messages.at(-1)?.images ?? [],
      model: model.id,
      effort: options.reasoning ?? "minimal",
      pulseMs: LONGEST_PULSE_MS,
      signal,
    };
    const { ending, usage } = await observed(cli, request)(turn, (event) => reply.show(event));
    reply.end(ending, { usage: toPiUsage(model, usage) });
  });
}

/** The stream always ends, and `runs` can stop the work and wait for it. */
function respond(
  { model, options }: PiRequest,
  runs: Runs,
  work: (reply: ReplyWriter, signal: AbortSignal) => Promise<void>,
): AssistantMessageEventStream {
  const reply = startReply(model);
  const signal = AbortSignal.any([runs.stop.signal, ...(options.signal ? [options.signal] : [])]);
  const running = work(reply, signal)
    .catch((error: unknown) =>
      reply.end(signal.aborted ? { kind: "aborted" } : { kind: "failed", error: messageOf(error) }),
    )
    .finally(() => runs.running.delete(running));
  runs.running.add(running);
  return reply.stream;
}

/** Lets Pi's request hooks see a run, and change its prompt, as they can with any provider. */
function observed(
  cli: AgentCli,
  { model, options }: PiRequest,
  onChange?: (prompts: Filtered) => void,
): AgentCli["run"] {
  async function tell(event: AgentEvent): Promise<void> {
    if (event.kind === "accepted") await options.onResponse?.({ status: 200, headers: {} }, model);
    if (event.kind !== "alive") await options.onProviderStreamEvent?.(event, model);
  }
  return async (turn, onEvent) => {
    const changed = await options.onPayload?.({ model: turn.model, prompt: turn.prompt }, model);
    const prompt = isObject(changed) && typeof changed.prompt === "string" ? changed.prompt : turn.prompt;
    if (prompt !== turn.prompt) onChange?.({ given: turn.prompt, sent: prompt });
    let told = Promise.resolve();
    const outcome = await cli.run({ ...turn, prompt }, (event) => {
      onEvent(event);
      // An observer's failure is not the turn's.
      told = told.then(() => tell(event)).catch(() => undefined);
    });
    await told;
    return outcome;
  };
}
