import type { ModelMessage, PrepareStepFunction, ToolSet } from "ai";
import type { Conversation } from "./conversation.ts";
import { textOf } from "./drafts.ts";
import type { HostState } from "./host.ts";

export type PrepareStep = PrepareStepFunction<ToolSet>;
export type StepRequest = Parameters<PrepareStep>[0];
export type Prepared = NonNullable<Awaited<ReturnType<PrepareStep>>> & { messages: ModelMessage[] };

/** The caller's `prepareStep`, given the session's messages. */
export interface Preparation {
  prepare(step: StepRequest): Promise<Prepared>;
  /** The step has had its reply. As in the SDK, the messages that the caller gave it are what the next step adds to. */
  keep(): void;
}

interface Rewrite {
  from: ModelMessage[];
  to: ModelMessage[];
}

export function preparationFor(own: PrepareStep | undefined, conversation: Conversation, host: HostState): Preparation {
  let kept: Rewrite | undefined;
  let latest: Rewrite | undefined;
  let hasWithheld = false;
  host.withholdsText = own !== undefined;

  return {
    keep: () => void (kept = latest),

    async prepare(step) {
      // The session holds no system messages: like the instructions, they come with each call.
      const from = step.initialMessages.filter(({ role }) => role === "system").concat(conversation.messages());
      if (!own) return { messages: from };

      const isUnchanged = kept?.from.every((message, index) => message === from[index]);
      const given = kept && isUnchanged ? [...kept.to, ...from.slice(kept.from.length)] : from;
      // A copy, for a caller that changes the list in place.
      const messages = [...given];
      const prepared = await own({ ...step, messages });
      const to = prepared?.messages ?? messages;
      latest = { from, to };
      host.withholdsText = hasWithheld ||= lacksText(to, given);
      return { ...prepared, messages: to };
    },
  };
}

function lacksText(sent: ModelMessage[], given: ModelMessage[]): boolean {
  const same = new Set(sent);
  const replaced = given.filter((message) => !same.has(message));
  if (replaced.length === 0) return false;
  const texts = new Set(sent.map(textOf));
  return replaced.some((message) => !texts.has(textOf(message)));
}
