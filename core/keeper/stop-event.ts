import type { HostProfile } from "../../ports/host-profile.ts";
import type { Journal } from "../journal/journal.ts";
import type { Cut, StopEvent } from "../policies/policy.ts";
import { parseModelName } from "../session/model-names.ts";
import { ANSWER_TOOL } from "../session/own-names.ts";
import type { Settings } from "../settings/schema.ts";
import type { Stop } from "./contract.ts";
import { usableFallbacks } from "./fallbacks.ts";
import type { HttpResponse } from "./happenings.ts";
import type { LiveState } from "./live.ts";
import type { KeeperPorts } from "./parts.ts";
import { LOST_REQUEST, readStop } from "./reading.ts";

/** What is known of a stop besides the journal. A replay knows only the first three. */
export interface StopCircumstances extends Pick<Stop, "aborted" | "isStructured"> {
  settings: Settings;
  profile: HostProfile;
  /** Epoch ms. */
  now: number;
  /** A request was begun, and no reply to it was recorded. */
  isLost?: boolean;
  response?: HttpResponse;
}

/** The stop that the journal's latest reply made, as for a user at hand who has set no check. */
export async function describeStop(journal: Journal, known: StopCircumstances): Promise<StopEvent> {
  const { settings, profile, isLost } = known;
  const { watchdog, waits } = settings;
  const aborted = Boolean(known.aborted) || (!isLost && journal.turn === "aborted");
  const lost = isLost && { failure: { fault: LOST_REQUEST, trouble: journal.trouble } };
  const reading: Partial<StopEvent> = aborted
    ? {}
    : lost || (known.isStructured ? {} : await readStop(journal, known.now, known.response));
  return {
    type: "stop",
    ...reading,
    isBabble: reading.isBabble && watchdog.loops,
    aborted,
    continuing: false,
    noNudges: watchdog.enabled ? undefined : "the watchdog is off",
    canAnswer: true,
    isUnattended: false,
    fallbacks: reading.failure ? waits.fallbackModels.map(parseModelName) : [],
    commands: profile.commands,
  };
}

/** The stop of a live run, with all that the host and the keeper know of it. */
export async function describeLiveStop(
  stop: Stop & { cut?: Cut },
  live: LiveState,
  ports: KeeperPorts,
): Promise<StopEvent> {
  const { host, watchdog, profile, clock } = ports;
  const journal = ports.journal();
  const { reply, followedBy } = journal.step;
  const isLost = followedBy !== undefined || (live.turn !== undefined && live.turn.after === reply);
  const known = { ...stop, settings: ports.settings(), profile, now: clock.now(), isLost, response: live.response };
  const event = await describeStop(journal, known);
  return {
    ...event,
    cut: event.aborted ? stop.cut : undefined,
    continuing: stop.continuing ?? false,
    unusable: stop.unusable,
    compactedBy: live.compactedBy,
    noNudges: watchdog.whyNoNudges(),
    canAnswer: host.hasTool?.(ANSWER_TOOL) ?? false,
    isUnattended: host.audience?.() === "supervised",
    check: live.check,
    standingAnswer: live.standingAnswer,
    fallbacks: event.failure ? usableFallbacks(ports, known.settings) : [],
  };
}
