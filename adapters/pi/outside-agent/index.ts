import {
  type Api,
  type AssistantMessageEventStream,
  lazyStream,
  type Model,
  type SimpleStreamOptions,
  type TranscriptContext,
} from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { onFirstUse } from "../../../core/index.ts";
import type { AgentModel, Permissions } from "../../../ports/agent-cli.ts";
import { processWide } from "../process/role.ts";
import type { OutsideAgent, PiRequest, Runs, SessionContext } from "./agent.ts";

/** The `api` of every outside agent's models. They cannot call Pi's tools. */
export const OUTSIDE_API = "stamina-outside-agent";

const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

export interface OutsideProvider {
  /** At session_start. Returns what to call at session_shutdown; that ends this session's runs. */
  attach(context: SessionContext): () => Promise<void>;
}

type AnswerRequest = (request: PiRequest) => Promise<AssistantMessageEventStream>;

/**
 * A subagent's session registers the provider again, and its registration then gets the parent's requests too. Pi loads
 * our modules anew for each session, so only the global object can hold what they share.
 */
interface Switchboard {
  sessions: Map<string, { demandsSandbox: boolean; answer: AnswerRequest }>;
  /** Side requests name no session, so they are ended with the last one. */
  side: Runs;
}

/** Registers an outside agent as a Pi provider. All that a request needs is imported by the first one. */
export function registerOutsideAgent(pi: ExtensionAPI, agent: OutsideAgent): OutsideProvider {
  const board = processWide<Switchboard>(`pi-stamina.outside-agent.v1.${agent.id}`, () => ({
    sessions: new Map(),
    side: newRuns(),
  }));
  const models = agent.models.map((model) => toPiModel(model, agent.id));
  const unlisted = new Set(agent.models.filter((model) => model.unlisted).map(({ id }) => id));
  const load = onFirstUse(async () => [await import("./requests.ts"), await agent.load()] as const);

  async function answerAside(request: PiRequest): Promise<AssistantMessageEventStream> {
    const { side } = board;
    const [{ unattachedRequest }, cli] = await load();
    return unattachedRequest({ cli, name: agent.name }, request, side);
  }

  function stream(model: Model<Api>, context: TranscriptContext, options: SimpleStreamOptions = {}) {
    const answer = board.sessions.get(options.sessionId ?? "")?.answer ?? answerAside;
    return lazyStream(model, () => answer({ model, context, options }), undefined, options.signal);
  }

  // While Pi chooses its first model, a missing agent counts as not configured. Later it must pass Pi's check for
  // credentials, so that a user who asked for it is told what is really wrong.
  const isUsable = (): boolean => board.sessions.size > 0 || agent.isInstalled();
  pi.registerProvider({
    id: agent.id,
    name: agent.name,
    auth: {
      apiKey: {
        name: `${agent.name} login`,
        check: async () => (isUsable() ? { type: "api_key", source: agent.name } : undefined),
        resolve: async () => ({ auth: {}, source: agent.name }),
      },
    },
    getModels: () => models,
    filterModels: (all) => (agent.isInstalled() ? all.filter(({ id }) => !unlisted.has(id)) : []),
    stream: (model, context, options) => stream(model, context, options as SimpleStreamOptions),
    streamSimple: stream,
  });

  return {
    attach(context) {
      const runs = newRuns();
      let turns: ((request: PiRequest) => AssistantMessageEventStream) | undefined;
      const permissions = (): Permissions => {
        const own = agent.permissions(context.settings());
        return { ...own, sandbox: own.sandbox || [...board.sessions.values()].some((one) => one.demandsSandbox) };
      };
      const line = {
        demandsSandbox: agent.demandsSandbox(),
        async answer(request: PiRequest) {
          const [{ sessionRequests }, cli] = await load();
          return (turns ??= sessionRequests({ ...context, pi, agent, cli, runs, permissions }))(request);
        },
      };
      board.sessions.set(context.session.id, line);

      return async () => {
        if (board.sessions.get(context.session.id) === line) board.sessions.delete(context.session.id);
        const ending = board.sessions.size > 0 ? [runs] : [runs, board.side];
        if (board.sessions.size === 0) board.side = newRuns();
        for (const { stop } of ending) stop.abort();
        await Promise.allSettled(ending.flatMap(({ running }) => [...running]));
      };
    },
  };
}

function newRuns(): Runs {
  return { stop: new AbortController(), running: new Set() };
}

function toPiModel(model: AgentModel, provider: string): Model<Api> {
  const efforts: readonly string[] = model.efforts;
  return {
    id: model.id,
    name: model.sharesContent ? `${model.name} (shares content for training)` : model.name,
    // The rank keeps a loose `--model` pattern from choosing it over its private twin.
    ...(model.sharesContent && { label: "shares content for training", rank: 1 }),
    api: OUTSIDE_API,
    provider,
    baseUrl: "",
    input: ["text", "image"],
    reasoning: true,
    thinkingLevelMap: Object.fromEntries(LEVELS.map((level) => [level, efforts.includes(level) ? level : null])),
    cost: { input: model.price.input, output: model.price.output, cacheRead: model.price.cached, cacheWrite: 0 },
    contextWindow: model.window,
    maxTokens: model.maxOutputTokens,
  };
}
