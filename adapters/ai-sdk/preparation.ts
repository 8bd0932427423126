import type { ModelMessage, PrepareStepFunction, ToolSet } from "ai";
import type { Outgoing } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { SdkConversation } from "./conversation.ts";
import { pairWithSent } from "./outgoing.ts";

export type PrepareStep = PrepareStepFunction<ToolSet>;
export type StepRequest = Parameters<PrepareStep>[0];
export type Prepared = NonNullable<Awaited<ReturnType<PrepareStep>>> & { messages: ModelMessage[] };

/** The caller's `prepareStep`, given the session's messages. */
export interface Preparation {
  /** Asks it again only if the step or the session has changed since it was last asked. */
  prepare(step: StepRequest): Promise<Prepared>;
  /** What it last made of each message. It may have redacted some, and a side request must not quote what it took out. */
  outgoing(): readonly Outgoing[];
  /** The step has had its reply. As in the SDK, the messages that the caller gave it are what the next step adds to. */
  keep(): void;
}

interface Rewrite {
  step: StepRequest;
  from: ModelMessage[];
  prepared: Prepared;
  /** The length of the branch that `from` was made of. */
  entries: number;
  outgoing?: Outgoing[];
}

const NOTHING_SENT: readonly Outgoing[] = [];

export function preparationFor(
  own: PrepareStep | undefined,
  conversation: SdkConversation,
  session: SessionStore,
): Preparation {
  let kept: Rewrite | undefined;
  let latest: Rewrite | undefined;

  return {
    keep: () => void (kept = latest),

    outgoing() {
      if (!latest) return NOTHING_SENT;
      return (latest.outgoing ??= pairWithSent(session.branch().slice(0, latest.entries), latest.prepared.messages));
    },

    async prepare(step) {
      const entries = session.branch().length;
      if (latest?.step === step && latest.entries === entries) return latest.prepared;
      // The session holds no system messages: like the instructions, they come with each call.
      const from = step.initialMessages.filter(({ role }) => role === "system").concat(conversation.messages());
      if (!own) return { messages: from };

      const isUnchanged = kept?.from.every((message, index) => message === from[index]);
      // Always a new list, for a caller that changes it in place.
      const messages = kept && isUnchanged ? [...kept.prepared.messages, ...from.slice(kept.from.length)] : [...from];
      const returned = await own({ ...step, messages });
      latest = { step, from, entries, prepared: { ...returned, messages: returned?.messages ?? messages } };
      return latest.prepared;
    },
  };
}
