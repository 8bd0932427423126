import { end, goOn, type Ruling } from "../decision.ts";
import { answeringModel } from "../../journal/lessons.ts";
import type { Trouble } from "../../journal/trouble.ts";
import type { ProviderFault } from "../../reading/errors/index.ts";
import type { Room, Situation, StopEvent } from "../policy.ts";

/** A request that carries less conversation than this was not rejected for its size, unless the provider says so. */
const LEAST_SUSPECT_TOKENS = 4000;
/** With no figure to go by, the window is taken to end at this share of the rejected request. */
const GUESSED_SHARE = 0.85;
/** A guessed window always leaves this much for the conversation, or one stray rejection would end all work. */
const LEAST_GUESSED_ROOM = 16_000;
const MOST_GAINLESS_TRIES = 2;
const MOST_TRIES = 6;
export const SMALLER = "smaller";

/** Whether a rejection with no reason may be about size: nothing this large has passed. */
export function maySeemTooLarge(situation: Situation, room: Room): boolean {
  return room.tokens > largestAccepted(situation) && room.tokens - room.fixed >= LEAST_SUSPECT_TOKENS;
}

/** Asks for a smaller request. The room is made before the next one, on trial, where the user can interrupt it. */
export function makeRoom(situation: Situation<StopEvent>, fault: ProviderFault, trouble: Trouble, room: Room): Ruling {
  const { tokens, fixed } = room;
  const tries = trouble.decisions.filter(({ rule }) => rule === SMALLER);
  const sizes = [...tries.map(({ requestTokens = 0 }) => requestTokens), tokens];
  const gainless = sizes.filter((size, index) => index > 0 && size >= (sizes[index - 1] ?? 0)).length;
  if (tries.length >= MOST_TRIES || gainless >= MOST_GAINLESS_TRIES) return noRoom(situation, fault.gist, room);

  const model = answeringModel(situation.journal, situation.model);
  const { windowTokens } = fault;
  const accepted = largestAccepted(situation);
  const isExplained = windowTokens !== undefined && tries.length === 0 && tokens >= windowTokens * 0.97;
  // A rejection with no reason gets few tries, so they are no larger than what is known to pass.
  const proven = fault.kind === "overflow" || accepted === 0 ? Infinity : accepted - fixed;
  const conversation = Math.max(LEAST_SUSPECT_TOKENS, Math.min(proven, (tokens - fixed) / 2));
  const guess = Math.floor(Math.max(accepted, tokens * GUESSED_SHARE, fixed + LEAST_GUESSED_ROOM));
  const isWindowInDoubt = windowTokens === undefined && maySeemTooLarge(situation, room);

  const reason =
    fault.kind === "overflow"
      ? "the request did not fit; making room"
      : `the provider keeps rejecting this request (${fault.gist}); trying a smaller one`;
  return goOn("make-room", reason, {
    rule: SMALLER,
    requestTokens: tokens,
    isGuess: fault.kind !== "overflow",
    squeezeTo: isExplained ? undefined : Math.floor(fixed + conversation),
    lesson: windowTokens === undefined ? undefined : { model, windowTokens },
    lessonIfPassed: isWindowInDoubt ? { model, windowTokens: guess } : tries.at(-1)?.lessonIfPassed,
  });
}

export function noRoom({ event }: Situation<StopEvent>, detail: string, { standingDown }: Room): Ruling {
  const compact = event.commands.compact ? `run ${event.commands.compact}` : "compact it yourself";
  const cure = standingDown
    ? `No summary was made, as ${standingDown}: ${compact}, or switch to a larger model`
    : "Nothing more can be left out: switch to a larger model, or load fewer tools and context files";
  return end("give-up", `the context does not fit (${detail}). ${cure}`, { rule: "no-room", giveUpCause: "provider" });
}

function largestAccepted({ journal, model }: Situation): number {
  const { accepted } = journal;
  return accepted.model === undefined || accepted.model === answeringModel(journal, model) ? accepted.tokens : 0;
}
