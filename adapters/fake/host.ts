import type { Audience, Completion, LlmHost, Model, Notice, SideRequest } from "../../ports/llm-host.ts";

export interface HostScript {
  /** The first is selected at the start. */
  models?: readonly [Model, ...Model[]];
  /** Answers side requests. Without it, a side request throws. */
  complete?: (request: SideRequest, signal: AbortSignal) => Completion | Promise<Completion>;
  /** The host has these five only where the script does. */
  holdsLastRequest?: LlmHost["holdsLastRequest"];
  outgoing?: LlmHost["outgoing"];
  requestGrowth?: LlmHost["requestGrowth"];
  lastBody?: LlmHost["lastBody"];
  instructions?: LlmHost["instructions"];
  audience?: Audience;
  tools?: readonly string[];
  preambleChars?: number;
  ownCompaction?: ReturnType<NonNullable<LlmHost["ownCompaction"]>>;
  onAbort?: () => void;
  onAbandon?: () => void;
}

type Scripted = "holdsLastRequest" | "outgoing" | "requestGrowth" | "lastBody" | "instructions";

export interface ScriptedHost extends Required<Omit<LlmHost, Scripted>>, Pick<LlmHost, Scripted> {
  readonly notices: Notice[];
  readonly sideRequests: SideRequest[];
  readonly statuses: Map<string, string>;
}

/** A harness that does as its script says, and records what it was asked. */
export function scriptedHost(script: HostScript = {}): ScriptedHost {
  const { models = [{ provider: "fake", id: "model", window: 200_000 }] } = script;
  let current: Model = models[0];

  const host: ScriptedHost = {
    notices: [],
    sideRequests: [],
    statuses: new Map(),

    model: () => current,
    notify: (notice) => void host.notices.push(notice),
    holdsLastRequest: script.holdsLastRequest,
    outgoing: script.outgoing,
    requestGrowth: script.requestGrowth,
    lastBody: script.lastBody,
    instructions: script.instructions,
    audience: () => script.audience ?? "interactive",
    preambleChars: () => script.preambleChars ?? 0,
    hasTool: (name) => script.tools?.includes(name) ?? false,
    ownCompaction: () => script.ownCompaction ?? { enabled: true, threshold: Infinity },
    windowOf: ({ provider, id }) => models.find((known) => known.provider === provider && known.id === id)?.window,
    abandon: () => script.onAbandon?.(),
    abort: () => script.onAbort?.(),
    status: (key, text) => void (text === undefined ? host.statuses.delete(key) : host.statuses.set(key, text)),

    async complete(request, signal) {
      if (!script.complete) throw new Error("Unscripted side request");
      host.sideRequests.push(request);
      const aborted = new Promise<Completion>((resolve) => {
        const end = (): void => resolve({ ok: false, error: "aborted" });
        if (signal.aborted) end();
        else signal.addEventListener("abort", end);
      });
      return Promise.race([aborted, script.complete(request, signal)]);
    },

    async switchModel({ provider, id, thinking }) {
      const model = models.find((known) => known.provider === provider && known.id === id);
      if (model) current = { ...model, thinking: thinking ?? model.thinking };
      return model !== undefined;
    },
  };
  return host;
}
