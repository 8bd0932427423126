import type { Draft } from "../../../ports/transcript.ts";
import { answeringModel, knownRestrictions } from "../../journal/lessons.ts";
import type { Trouble } from "../../journal/trouble.ts";
import type { ProviderFault, RejectionCause } from "../../reading/errors/index.ts";
import { type Message, messagesOf, withPending } from "../../session/context.ts";
import { withRestrictionsOf } from "../../session/restrictions.ts";
import { goOn, type Ruling } from "../decision.ts";
import type { Inquiry, Situation, StopEvent } from "../policy.ts";
import {
  type RejectedRequest,
  withFewerImageBytes,
  withFewerImages,
  withoutAnyImages,
  withoutImagesOf,
  withoutOwnNotes,
  withoutOwnTools,
  withThinkingOnEveryCall,
} from "./leave-out.ts";
import {
  hasThinking,
  type Repair,
  unprovenFrom,
  withoutBrokenCalls,
  withoutEmptyBlocks,
  withoutThinking,
} from "./repairs.ts";

export type Remedy = Ruling | Inquiry | undefined;

export interface Rejection extends Situation<StopEvent> {
  fault: ProviderFault;
  trouble: Trouble;
  /** The rules that have been tried on it. */
  tried: (string | undefined)[];
}

type Experiment = (request: RejectedRequest, rejection: Rejection) => Repair | undefined;

const unproven = (context: readonly Message[]): readonly Message[] => context.slice(unprovenFrom(context));

/** By the name of its rule. Each is tried once in a run of failures, and only if it has something to change. */
const EXPERIMENTS = {
  "own-notes": withoutOwnNotes,
  "own-tools": (request, { event }) => (event.canAnswer ? withoutOwnTools(request) : undefined),
  "new-images": (request) => withoutImagesOf(unproven(request.context), request),
  "all-images": (request) => withoutImagesOf(request.context, request),
  "no-images": withoutAnyImages,
  "fewer-images": (request, { fault }) => withFewerImages(request, 0.5, fault.maxImages),
  "far-fewer-images": (request) => withFewerImages(request, 0.15),
  "fewer-bytes": (request) => withFewerImageBytes(request, 0.7),
  "far-fewer-bytes": (request) => withFewerImageBytes(request, 0.25),
  "empty-thinking": (request, { fault }) =>
    fault.cause || request.context.some(hasThinking)
      ? withThinkingOnEveryCall(request, fault.wantsThinking === true)
      : undefined,
  // A summary invalidates the signatures of all the thinking that it kept, so the newest is no likelier than the rest.
  "new-thinking": ({ context }) => (isJustCompacted(context) ? undefined : withoutThinking(unproven(context))),
  "all-thinking": ({ context }) => withoutThinking(context),
  "nameless-calls": ({ context }) => withoutBrokenCalls(context, () => false),
  "new-failed-calls": ({ context }) => withoutBrokenCalls(unproven(context), ({ isError }) => isError),
  "all-failed-calls": ({ context }) => withoutBrokenCalls(context, ({ isError }) => isError),
  "empty-blocks": ({ context }) => withoutEmptyBlocks(context, () => false),
  "new-blocks": ({ context }) => {
    const suspects = new Set(unproven(context));
    return withoutEmptyBlocks(context, (message) => suspects.has(message));
  },
} satisfies Record<string, Experiment>;

export type ExperimentName = keyof typeof EXPERIMENTS;

/** In each list, an experiment takes away more than the one before it. */
const BY_CAUSE: Partial<Record<RejectionCause, ExperimentName[]>> = {
  image: ["new-images", "all-images", "no-images"],
  "image-count": ["fewer-images", "far-fewer-images", "no-images"],
  bytes: ["fewer-bytes", "far-fewer-bytes"],
  thinking: ["new-thinking", "all-thinking", "empty-thinking"],
  call: ["nameless-calls", "new-failed-calls", "all-failed-calls"],
  "empty-block": ["empty-blocks", "nameless-calls", "new-blocks"],
};

/** With no reason given, the likeliest culprits are tried: what is plainly broken, then what is new, then what is ours. */
const GUESSES: ExperimentName[] = [
  "nameless-calls",
  "empty-blocks",
  "new-images",
  "fewer-images",
  "empty-thinking",
  "new-thinking",
  "own-tools",
  "all-images",
  "all-thinking",
];

/** The experiments that the error's own words point to, mildest first. */
export function namedExperiments(fault: ProviderFault): ExperimentName[] {
  if (fault.cause === "image" && fault.maxImages === 0) return ["no-images"];
  return [...losslessExperiments(fault), ...((fault.cause && BY_CAUSE[fault.cause]) || [])];
}

/** Those among them that take nothing from the user's conversation. */
export function losslessExperiments({ wantsThinking, namesTools, curable }: ProviderFault): ExperimentName[] {
  if (wantsThinking) return ["empty-thinking"];
  // After a server error, a probe must first show that the fault is in our request.
  return namesTools && !curable ? ["own-tools"] : [];
}

/** The next experiment for an error that does not say what to change. What it changes is saved only if it helps twice. */
export function guess(rejection: Rejection): Remedy {
  const { cause, namesTools } = rejection.fault;
  const answer = experiment(rejection, cause ? (namesTools ? ["own-tools"] : []) : GUESSES);
  return answer && !("ask" in answer) ? { ...answer, isGuess: true } : answer;
}

/** Puts the first of `names` on trial that has not been tried, and has something to change. */
export function experiment(rejection: Rejection, names: readonly ExperimentName[]): Remedy {
  const { fault, trouble, tried, evidence, journal, model, now } = rejection;
  const untried = names.filter((name) => !tried.includes(name));
  if (untried.length === 0) return undefined;
  if (!evidence.context) return { ask: "context" };
  const kept = helpfulPart(trouble, fault);
  const request = {
    model: answeringModel(journal, model),
    context: withEdits(evidence.context, kept),
    restrictions: withRestrictionsOf(kept, knownRestrictions(journal, model, now)),
  };
  for (const rule of untried) {
    const repair = (EXPERIMENTS[rule] as Experiment)(request, rejection);
    if (!repair) continue;
    return goOn("repair", `the provider rejected the request (${fault.gist}); trying ${repair.what}`, {
      rule,
      cause: fault.cause,
      // This model has taken those images before, so the error may be chance, whatever it names.
      isGuess: (rule === "all-images" && journal.accepted.model === request.model) || undefined,
      draftsKept: kept.length,
      trial: [...kept, ...repair.drafts],
    });
  }
  return undefined;
}

/** What stays on trial. The latest repair stays only if it has changed the error, as it then cured one fault of two. */
export function helpfulPart({ decisions, trial }: Trouble, { cause }: ProviderFault): Draft[] {
  const lastRepair = decisions.findLast(({ action }) => action === "repair");
  const hasHelped = cause !== undefined && lastRepair?.cause !== cause;
  return hasHelped ? trial : trial.slice(0, lastRepair?.draftsKept ?? 0);
}

function withEdits(context: readonly Message[], drafts: readonly Draft[]): Message[] {
  const summary = context.filter(({ kind }) => kind === "summary");
  return [...summary, ...messagesOf(withPending(context, drafts))];
}

function isJustCompacted(context: readonly Message[]): boolean {
  const [first] = context;
  return first?.kind === "summary" && first.at >= (context[unprovenFrom(context)]?.at ?? 0);
}
