import { addressOf, newChronicle, type NextStep, nextStep, reportFrom } from "../../../core/report.ts";
import { reportScreen } from "../../../core/screen.ts";
import type { Invocation } from "./invocation.ts";
import { showSafeLines } from "../telling/notices.ts";
import { piSessionFiles } from "../session-files/index.ts";

/** `/stamina report`: the screen of `pi-stamina report`, for the open session. */
export async function reportCommand({ ctx, attached }: Invocation): Promise<void> {
  const { session, profile, companions, places } = attached;
  const chronicle = newChronicle(profile, companions);
  for (const [index, entry] of session.branch().entries()) chronicle.add(entry, index);
  const now = Date.now();
  // To have the session open is not to be at work on it: the run may have been cut off in an earlier process.
  const isLive =
    !ctx.isIdle() ||
    profile.holders?.holderOf(session.id) !== undefined ||
    (await attached.recovery.openWork()).length > 0;
  const report = await reportFrom(chronicle, { sessionId: session.id, cwd: session.cwd, isLive, now });

  const { id, path, cwd } = session;
  const address = path ? await addressOf({ id, path, cwd }, piSessionFiles(places, { cwd })) : { id };
  const step = nextStep(report.outcome, address);
  const needsMessage = report.outcome === "asking" || report.outcome === "finished" || report.outcome === "stopped";
  const here = needsMessage ? "To go on, type a message here." : "To go on, type a message or /recover here.";
  const saved: NextStep = { lead: `${here} Or, once Pi is closed:`, command: step.command };
  const next = step.command === undefined ? step : path ? saved : { lead: here };
  showSafeLines(ctx, reportScreen(report, chronicle, { next, now }));
}
