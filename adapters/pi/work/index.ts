import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { nameOf, onFirstUse, type Orders, reportOnce } from "../../../core/index.ts";
import { BRIEFING_NOTE, createOversight, type Oversight, type Reviewer, type WorkOrders } from "../../../core/work.ts";
import type { SessionStore } from "../../../ports/session-store.ts";
import type { Note } from "../../../ports/transcript.ts";
import type { OpenWorkTree } from "../../../ports/work-tree.ts";
import { toCustomMessage } from "../session/drafts.ts";
import { supervisionOf } from "../supervised/state.ts";
import type { ReviewerPorts } from "./reviewer.ts";

const reviewerCode = onFirstUse(() => import("./reviewer.ts"));

export interface OverseenSession extends Omit<ReviewerPorts, "cwd"> {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  session: SessionStore;
  openWorkTree: OpenWorkTree;
}

/** Pi's side of a run's work: briefs the model, and gives the keeper its view of the changes and its reviewer. */
export function overseeWork(orders: Orders, work: WorkOrders, given: OverseenSession): Oversight {
  const ports = { ...given, cwd: given.session.cwd };
  const { folder, review, briefing } = work;
  if (briefing) briefOnce(briefing, given);
  if (review?.model && orders.number === 0) warnIfUnknown(review.model, given);

  const reviewer: Reviewer | undefined =
    review && folder
      ? async (request, signal) => (await reviewerCode()).piReviewer(review, folder, ports)(request, signal)
      : undefined;
  const isLastPrompt = (): boolean => supervisionOf(orders).prompt === orders.lastPrompt;
  return createOversight(work, { ...ports, reviewer, isLastPrompt, report: reportOnce(given.host) });
}

/** A restart or a resume on the same terms finds the briefing in the session, and does not repeat it. */
function briefOnce(briefing: Note, { pi, session }: OverseenSession): void {
  const stopListening = pi.on("input", () => {
    stopListening();
    const latest = session.branch().findLast((entry) => entry.kind === "note" && entry.type === BRIEFING_NOTE);
    if (latest?.kind !== "note" || latest.text !== briefing.text) pi.sendMessage(toCustomMessage(briefing));
  });
}

/** A typing error would otherwise show only in the morning. Pi takes part of a name, and a thinking level after a colon. */
function warnIfUnknown(model: string, { ctx, host }: OverseenSession): void {
  const wanted = model.replace(/:\w+$/, "").toLowerCase();
  if (ctx.modelRegistry.getAvailable().some((each) => `${nameOf(each)} ${each.name}`.toLowerCase().includes(wanted)))
    return;
  host.notify({ level: "warning", text: `--review-model ${model} names no model that Pi has credentials for.` });
}
