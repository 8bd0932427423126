import type { Draft } from "../../ports/transcript.ts";
import { shownOf, withPending } from "../session/context.ts";
import { onFirstUse } from "../support/on-first-use.ts";
import { describeStreak } from "../policies/loop.ts";
import type { Evidence, Inquiry, Situation } from "../policies/policy.ts";
import { WORK_FINDERS } from "../work/finders.ts";
import type { KeeperPorts } from "./parts.ts";

const opinions = onFirstUse(() => import("./opinions.ts"));
const prober = onFirstUse(() => import("../side-requests/send.ts"));

export interface InquiryScope {
  signal: AbortSignal;
  /** Entries that the host is about to append. */
  pending: readonly Draft[];
}

type Finder<Topic extends Inquiry["ask"]> = (
  ports: KeeperPorts,
  situation: Situation,
  scope: InquiryScope,
) => Evidence[Topic] | Promise<Evidence[Topic]>;

/** How each kind of evidence is found. What few runs need is loaded on first use. */
export const FINDERS: { [Topic in Inquiry["ask"]]: Finder<Topic> } = {
  async verdict(ports, { journal }, { signal }) {
    const { askOpinion, verdictQuestion } = await opinions();
    return askOpinion("verdict", verdictQuestion(journal.step.reply?.text ?? ""), ports, signal);
  },

  async closing(ports, { journal, evidence }, { signal }) {
    const { askOpinion, closingQuestion } = await opinions();
    const words = journal.step.reply?.text.trim() || (journal.sinceWork.answer ?? "");
    return askOpinion("closing", closingQuestion(words, evidence.work?.hasChanged), ports, signal);
  },

  async loop(ports, { journal }, { signal }) {
    const { askOpinion, loopQuestion } = await opinions();
    const { streak } = journal.calls;
    return askOpinion("loop", loopQuestion(describeStreak(streak), streak.calls), ports, signal);
  },

  probe: async (ports, _situation, { signal }) => (await prober()).sendProbe(ports, signal),

  ...WORK_FINDERS,

  openWork: ({ recovery, report }, { event }) =>
    (event.type === "stop" && event.isUnattended ? recovery.pendingWork() : recovery.openWork()).catch(
      (error: unknown) => {
        report("list the running agents", error);
        return [];
      },
    ),

  limitedWork: async ({ recovery, report }) =>
    (await recovery.limitedThreads().catch((error: unknown) => report("list the stopped agents", error))) ?? null,

  iteration: ({ watchdog }) => watchdog.openIteration(),
  room: ({ compactor }, _situation, { pending }) => compactor.room(pending),
  sizes: ({ compactor }) => compactor.sizes(),
  context: ({ session }, _situation, { pending }) => shownOf(withPending(session.branch(), pending)),
};
