import type { LlmHost, Model, Notice, Outgoing } from "../../ports/llm-host.ts";
import type { ModelRef } from "../../ports/transcript.ts";
import { type ModelOffer, refOf, type SdkModel } from "./models.ts";
import { askSdkModel, canRepeat, type SideBasis } from "./side-requests.ts";

export type Route = ModelOffer & { model: SdkModel };

/** What the host answers from. The run keeps it up to date. */
export interface HostState extends SideBasis {
  /** The caller's own model, and then the fallbacks. */
  routes: [Route, ...Route[]];
  selected: number;
  /** The model that the caller's `prepareStep` chose last, in place of the first route's. */
  chosen?: SdkModel;
  preambleChars: number;
  /** The names of the tools that the call has left active. */
  tools: readonly string[];
  /** The tools of the latest step, where `prepareStep` has chosen others or the model has rejected ours. */
  stepTools?: readonly string[];
  /** What the caller's `prepareStep` has made of the context. Absent when there is no `prepareStep`. */
  outgoing?: () => readonly Outgoing[];
  abort(): void;
}

export function routeOf({ routes, selected, chosen }: HostState): Route {
  const route = routes[selected] ?? routes[0];
  return selected === 0 && chosen ? { ...route, model: chosen } : route;
}

export function sdkHost(state: HostState, notify: (notice: Notice) => void): LlmHost {
  const indexOf = ({ provider, id }: ModelRef): number =>
    state.routes.findIndex(({ model }) => model.provider === provider && model.modelId === id);

  return {
    model(): Model {
      const { model, window, price } = state.routes[state.selected] ?? state.routes[0];
      return { ...refOf(model), window, hasPrice: price !== undefined };
    },
    notify,
    audience: () => "supervised",
    preambleChars: () => state.preambleChars,
    hasTool: (name) => (state.stepTools ?? state.tools).includes(name),
    holdsLastRequest: () => state.last?.model === routeOf(state).model && canRepeat(state),
    // Taken from the request, as `prepareStep` may have changed those that the caller gave.
    instructions: () =>
      (state.last?.request.prompt ?? [])
        .flatMap(({ role, content }) => (role === "system" ? content : []))
        .join("\n\n"),
    windowOf: (model) => state.routes[indexOf(model)]?.window,
    abort: () => state.abort(),

    async switchModel(choice) {
      const index = indexOf(choice);
      if (index >= 0) state.selected = index;
      return index >= 0;
    },

    get outgoing() {
      return state.outgoing;
    },

    complete: (request, signal) => askSdkModel(request, { ...routeOf(state), basis: state }, signal),
  };
}
