import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { firstKeptIdOf, isOurs } from "../../../core/index.ts";
import type { Attached, Guard } from "../attached.ts";
import { toCustomMessage } from "../session/drafts.ts";

/** Emitted on Pi's event bus after a compaction for which Pi has fired neither of its own events. */
const COMPACTED_EVENT = "stamina:compacted";

/** Hands our summary to a compaction that Pi starts, and tells other extensions of those that Pi does not start. */
export function listenForCompactions(pi: ExtensionAPI, guard: Guard): void {
  /** How much of the branch has been looked through for compactions of ours. */
  let read = Infinity;

  function announce(_event: { type: string }, { session }: Attached, ctx: ExtensionContext): void {
    const branch = session.branch();
    const added = branch.slice(read);
    read = branch.length;
    for (const entry of added) {
      if (entry.kind === "summary" && isOurs(entry))
        pi.events.emit(COMPACTED_EVENT, { version: 1, compactionEntry: ctx.sessionManager.getEntry(entry.id) });
    }
  }
  pi.on(
    "agent_start",
    guard((_event, { session }) => void (read = session.branch().length)),
  );
  pi.on("turn_start", guard(announce));
  pi.on("agent_end", guard(announce));

  pi.on(
    "session_before_compact",
    guard(async (event, attached, ctx) => {
      const { reason, signal, preparation } = event;
      if (ctx.signal) announce(event, attached, ctx);
      // After Esc at the end of a turn, Pi would still compact before it stops.
      if (reason !== "manual" && ctx.signal?.aborted) return { cancel: true };
      // To Pi, Esc during a compaction of its own only cancels that compaction.
      if (reason !== "manual") signal.addEventListener("abort", () => attached.host.abort?.(), { once: true });
      const summary = await attached.keeper.hostCompacting(reason, signal);
      if (typeof summary === "string") return summary === "cancel" ? { cancel: true } : undefined;
      const { text, details } = summary;
      const firstKeptEntryId = firstKeptIdOf(summary, attached);
      return { compaction: { summary: text, firstKeptEntryId, tokensBefore: preparation.tokensBefore, details } };
    }),
  );

  pi.on(
    "session_compact",
    guard(async ({ reason, fromExtension }, { keeper, compactor, session }) => {
      read = session.branch().length;
      const summary = session.branch().findLast((entry) => entry.kind === "summary");
      if (summary && !isOurs(summary)) compactor.sent.rememberWithheld();
      // Pi writes the summary of a `/compact` itself. The user's words follow it as a message, which starts no turn.
      const note = reason === "manual" && !fromExtension && keeper.isEnabled() && (await compactor.carryPastHost());
      if (note) pi.sendMessage(toCustomMessage(note), { triggerTurn: false });
    }),
  );
}
