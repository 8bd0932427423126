import type { HostProfile } from "../../ports/host-profile.ts";
import type { Audience, Model } from "../../ports/llm-host.ts";
import type { ModelRef, Reply } from "../../ports/transcript.ts";
import type { Message } from "../session/context.ts";
import type { Ruling } from "./decision.ts";
import type { Journal } from "../journal/journal.ts";
import type { Trouble } from "../journal/trouble.ts";
import type { EndingReading } from "../reading/endings/index.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import type { Settings } from "../settings/schema.ts";
import type { WorkEvidence } from "../work/evidence.ts";

export type { CheckResult } from "../work/evidence.ts";

/** One reason to act on a run. The keeper asks the policies in order, and the first that answers decides. */
export interface Policy {
  name: string;
  /** It is still asked after `/stamina off`. */
  isAlwaysOn?: boolean;
  /**
   * Asking at the end of a step slows some hosts down, so a policy may say when it need not be asked: never (`false`),
   * or when this function, given the reply before its calls have run, returns false. By default it is asked at every step.
   */
  actsOnStep?: false | ((reply: Reply, situation: Situation) => boolean);
  /**
   * Pure: it changes nothing, and the same situation gets the same answer. Where it needs something found out first,
   * it returns an inquiry, and is asked again with the result in `evidence`.
   */
  decide(situation: Situation): Ruling | Inquiry | undefined;
}

export interface Situation<Event extends RunEvent = RunEvent> {
  journal: Journal;
  event: Event;
  settings: Settings;
  /** Epoch ms. */
  now: number;
  model: Model;
  audience: Audience;
  evidence: Partial<Evidence>;
}

/** A request is about to go out; a reply's calls have all ended; the run has stopped. */
export type RunEvent = { type: "request" } | { type: "step" } | StopEvent;

export interface StopEvent {
  type: "stop";
  aborted: boolean;
  /** It was aborted by us. */
  cut?: Cut;
  /** A message is on its way to the model, or another extension continues the run. */
  continuing: boolean;
  /** The request failed. `trouble` holds the failures up to and including this one. */
  failure?: {
    fault: ProviderFault;
    trouble: Trouble;
    /** The reply ended normally, and only reads like an error, as some gateways send one. */
    restsOnWording?: boolean;
  };
  /**
   * How the model's latest words end. For an empty reply, those are its words before it, if it has not worked since.
   * `question` is the part of them to show a user, should they turn out to ask something.
   */
  ending?: EndingReading & { question?: string };
  /** The reply is the same few words over and over. */
  isBabble?: boolean;
  /** What caused the latest compaction in this process. */
  compactedBy?: CompactionCause;
  /** Why no nudge may be sent, as a clause. */
  noNudges?: string;
  /** The model has the tool with which to answer a nudge. */
  canAnswer: boolean;
  /** The host says that it is supervised, so nothing but the run's own agents and jobs can wake the model. */
  isUnattended: boolean;
  /** The user's check. `taskRequest` is the number of the user's message that began the task. */
  check?: { command: string; taskRequest: number };
  /** What the user has written beforehand, as the answer to any question. */
  standingAnswer?: string;
  /** Why the host cannot use this ending, in words for the user. */
  unusable?: string;
  /** The fallback models that the host can switch to, with their windows where it knows them. */
  fallbacks: (ModelRef & { window?: number })[];
  commands: HostProfile["commands"];
}

export type CompactionCause = "manual" | "threshold" | "overflow";

/** Why we aborted a run. With `unqueued`, the abort took back a message with which the user meant to steer it. */
export type Cut = { unqueued?: boolean } & (
  | { kind: "silent-stream"; afterMs: number }
  | { kind: "silent-tool"; afterMs: number; tool: string }
  | { kind: "babble" }
  | { kind: "deadline" }
);

/** What a policy can have found out. */
export interface Evidence extends WorkEvidence {
  /** A second opinion on whether the user wants the run to go on. "none" when there is no readable one. */
  verdict: "stalled" | "leave" | "none";
  /** The model's opinion on how the user's request stands. */
  closing: "done" | "more" | "failed" | "asking" | "consent" | "none";
  /** Its opinion on calls that repeat or keep failing. */
  loop: "stuck" | "working" | "none";
  /** Whether a request of a few tokens gets through. */
  probe: "passed" | "failed";
  /** One line for each agent or job that is still running. With nobody at hand, only those that will report back. */
  openWork: readonly string[];
  /** The subagents that a limit has stopped, and when it lifts, in epoch ms. */
  limitedWork: { resetAt: number; names: readonly string[] } | null;
  /** The iteration of a companion's loop that is open, if any. `isActive` is false when the loop is paused or over. */
  iteration: { loop: string; iteration: number; name: string; reminder: string; isActive: boolean } | null;
  room: Room;
  /** The latest requests, oldest first. Empty while the provider's counts keep up with them. */
  sizes: readonly RequestSize[];
  /** The context as it is saved, without what is on trial. */
  context: readonly Message[];
  /** Models to which the host has refused to switch. The keeper adds to this when a switch fails. */
  unavailable: readonly string[];
}

export interface Inquiry {
  ask: Exclude<keyof Evidence, "unavailable">;
}

/** The size of the next request, in tokens. */
export interface Room {
  tokens: number;
  /** Of those, the system prompt and the tools. */
  fixed: number;
  /** It leaves room for a reply, or can be made to. */
  canFit: boolean;
  /** Why no summaries are made, if none are. */
  standingDown?: string;
}

/** One request, in tokens: as the provider counted it, and as we estimate it before and after the host's filters. */
export interface RequestSize {
  reported: number;
  stored: number;
  sent: number;
}

/** Any request to an outside agent starts a whole run of that agent, so none is asked for an opinion. */
export function mayAskOpinion({ settings, model }: Situation): boolean {
  return settings.watchdog.secondOpinion && !model.isAgent;
}

/** How often a rule stands in a list of those that have fired. */
export function timesFired(rules: readonly (string | undefined)[], rule: string): number {
  return rules.filter((fired) => fired === rule).length;
}
