import type { ModelMessage, PrepareStepFunction, ToolSet } from "ai";
import type { SdkConversation } from "./conversation.ts";
import { partsOf, textOf } from "./drafts.ts";

export type PrepareStep = PrepareStepFunction<ToolSet>;
export type StepRequest = Parameters<PrepareStep>[0];
export type Prepared = NonNullable<Awaited<ReturnType<PrepareStep>>> & { messages: ModelMessage[] };

/** The caller's `prepareStep`, given the session's messages. */
export interface Preparation {
  prepare(step: StepRequest): Promise<Prepared>;
  /** Whether it has kept any of the session's text from the provider so far. */
  hasWithheld(): boolean;
  /** Also tries it on the messages as they are now, some of which it may not have seen. */
  wouldWithhold(step: StepRequest): Promise<boolean>;
  /** The step has had its reply. As in the SDK, the messages that the caller gave it are what the next step adds to. */
  keep(): void;
}

interface Rewrite {
  from: ModelMessage[];
  to: ModelMessage[];
}

export function preparationFor(own: PrepareStep | undefined, conversation: SdkConversation): Preparation {
  let kept: Rewrite | undefined;
  let latest: Rewrite | undefined;
  let isWithholding = false;
  /** What each message said before the caller first had it, and the latest list that the caller was given. */
  const wordsAtFirst = new WeakMap<ModelMessage, string>();
  let handed: ModelMessage[] = [];

  /** A message that was changed in place looks untouched. To find one takes reading them all, so not on every step. */
  function hasWithheld(): boolean {
    return isWithholding || handed.some((message) => wordsAtFirst.get(message) !== quotableIn(message));
  }

  async function apply(step: StepRequest, given: ModelMessage[]): Promise<Prepared> {
    // A copy, for a caller that changes the list in place.
    const messages = [...given];
    for (const message of given) if (!wordsAtFirst.has(message)) wordsAtFirst.set(message, quotableIn(message));
    handed = given;
    const prepared = await own?.({ ...step, messages });
    const sent = prepared?.messages ?? messages;
    isWithholding ||= lacksText(sent, given);
    return { ...prepared, messages: sent };
  }

  /** The session holds no system messages: like the instructions, they come with each call. */
  const messagesFor = ({ initialMessages }: StepRequest): ModelMessage[] =>
    initialMessages.filter(({ role }) => role === "system").concat(conversation.messages());

  return {
    keep: () => void (kept = latest),
    hasWithheld,

    async wouldWithhold(step) {
      if (own && !hasWithheld()) await apply(step, messagesFor(step));
      return hasWithheld();
    },

    async prepare(step) {
      const from = messagesFor(step);
      if (!own) return { messages: from };
      const isUnchanged = kept?.from.every((message, index) => message === from[index]);
      const prepared = await apply(step, kept && isUnchanged ? [...kept.to, ...from.slice(kept.from.length)] : from);
      latest = { from, to: prepared.messages };
      return prepared;
    },
  };
}

function lacksText(sent: ModelMessage[], given: ModelMessage[]): boolean {
  const same = new Set(sent);
  const replaced = given.filter((message) => !same.has(message));
  if (replaced.length === 0) return false;
  const texts = new Set(sent.map(quotableIn));
  return replaced.some((message) => !texts.has(quotableIn(message)));
}

/** All that a side request may quote of a message: its text, and the inputs of its calls. */
function quotableIn(message: ModelMessage): string {
  const inputs = partsOf(message).flatMap((part) => (part.type === "tool-call" ? [JSON.stringify(part.input)] : []));
  return [textOf(message), ...inputs].join("\n");
}
