import type { LlmHost } from "../../ports/llm-host.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import { nameOf } from "../model-names.ts";

/** A request that carries less conversation than this was not rejected for its size, whatever the provider says. */
const LEAST_SUSPECT_TOKENS = 4000;
/** With no figure to go by, the window is taken to end this far below the rejected request. */
const GUESS = 0.85;
/** A guess always leaves this much for the conversation and the reply, or one stray rejection would end all work. */
const LEAST_GUESSED_ROOM = 16_000;
/** A rejected request that ought to have fitted keeps this share of its conversation. */
const SQUEEZE = 0.5;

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
  /** Until the next good reply, holds requests well below this one. */
  squeeze(fault: ProviderFault, request: Rejected): void;
  squeezedTo(): number;
}

export function createWindowSense(host: LlmHost): WindowSense {
  const models = new Map<string, Knowledge>();
  let squeezed: { model: string; tokens: number } | undefined;

  function knowledge(): Knowledge {
    const name = nameOf(host.model());
    const known = models.get(name) ?? { largestAccepted: 0, learnt: Infinity, unexplained: [] };
    models.set(name, known);
    return known;
  }

  const isLargest = ({ tokens, fixed }: Rejected): boolean =>
    tokens > knowledge().largestAccepted && tokens - fixed >= LEAST_SUSPECT_TOKENS;

  return {
    squeezedTo: () => (squeezed?.model === nameOf(host.model()) ? squeezed.tokens : Infinity),

    squeeze(fault, { tokens, fixed }) {
      // A rejection with no reason gets only one try, so that try is no larger than what is known to pass.
      const proven = fault.kind === "overflow" ? Infinity : knowledge().largestAccepted - fixed;
      const conversation = Math.max(LEAST_SUSPECT_TOKENS, Math.min(proven, (tokens - fixed) * SQUEEZE));
      squeezed = { model: nameOf(host.model()), tokens: fixed + conversation };
    },

    current() {
      const { window } = host.model();
      return Math.floor(Math.min(window > 0 ? window : Infinity, knowledge().learnt));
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
      const guess = Math.max(known.largestAccepted, request.tokens * GUESS, request.fixed + LEAST_GUESSED_ROOM);
      known.learnt = Math.min(
        known.learnt,
        fault.windowTokens ?? (isOverflow && isLargest(request) ? guess : Infinity),
      );
    },
  };
}
