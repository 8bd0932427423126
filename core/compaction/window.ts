import type { LlmHost } from "../../ports/llm-host.ts";
import type { ProviderFault } from "../waits/errors/index.ts";
import { nameOf } from "../waits/fallback.ts";

/** A request that carries less conversation than this was not rejected for its size, whatever the provider says. */
const LEAST_SUSPECT_TOKENS = 4000;
/** With no figure to go by, the window is taken to end this far below the rejected request. */
const GUESS = 0.85;
/** A rejected request that ought to have fitted is cut down as if the window were this share of it. */
const SQUEEZE = 0.7;

interface Knowledge {
  largestAccepted: number;
  learnt: number;
  /** Rejections that gave no reason, since the last request of that size was accepted. */
  unexplained: number[];
}

export interface Rejected {
  tokens: number;
  /** Of those, the system prompt and the tools. */
  fixed: number;
}

/** What each model really takes, which may be less than it declares. */
export interface WindowSense {
  current(): number;
  accepted(tokens: number): void;
  /** Whether a bad request with no reason given may have been too large. */
  suspects(fault: ProviderFault, request: Rejected): boolean;
  learn(fault: ProviderFault, request: Rejected): void;
  /** Until the next good reply, takes the window to be well below a request of this size. */
  squeeze(tokens: number): void;
}

export function createWindowSense(host: LlmHost): WindowSense {
  const models = new Map<string, Knowledge>();
  let squeezed: { model: string; window: number } | undefined;

  function knowledge(): Knowledge {
    const name = nameOf(host.model());
    const known = models.get(name) ?? { largestAccepted: 0, learnt: Infinity, unexplained: [] };
    models.set(name, known);
    return known;
  }

  const isLargest = ({ tokens, fixed }: Rejected): boolean =>
    tokens > knowledge().largestAccepted && tokens - fixed >= LEAST_SUSPECT_TOKENS;

  return {
    squeeze: (tokens) => void (squeezed = { model: nameOf(host.model()), window: tokens * SQUEEZE }),

    current() {
      const model = host.model();
      const temporary = squeezed?.model === nameOf(model) ? squeezed.window : Infinity;
      return Math.floor(Math.min(model.window > 0 ? model.window : Infinity, knowledge().learnt, temporary));
    },

    accepted(tokens) {
      const known = knowledge();
      known.largestAccepted = Math.max(known.largestAccepted, tokens);
      known.unexplained = known.unexplained.filter((rejected) => rejected > tokens);
      if (tokens > known.learnt) known.learnt = Infinity;
      squeezed = undefined;
    },

    suspects: (fault, request) =>
      fault.kind === "other" && (fault.status === 400 || fault.status === 413) && isLargest(request),

    learn(fault, request) {
      const known = knowledge();
      // One unexplained rejection may have had any cause, and a window learnt wrongly would cramp the whole session.
      const isOverflow = fault.kind === "overflow" || known.unexplained.push(request.tokens) > 1;
      const guess =
        isOverflow && isLargest(request) ? Math.max(known.largestAccepted, request.tokens * GUESS) : Infinity;
      known.learnt = Math.min(known.learnt, fault.windowTokens ?? guess);
    },
  };
}
