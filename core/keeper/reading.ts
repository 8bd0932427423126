import { succeeded } from "../session/context.ts";
import type { Journal } from "../journal/journal.ts";
import { troubleIfReplyFailed } from "../journal/trouble.ts";
import type { StopEvent } from "../policies/policy.ts";
import { isBabble } from "../reading/babble.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import { endingReader, errorReader } from "../reading/readers.ts";
import type { HttpResponse } from "./happenings.ts";

export const LOST_REQUEST: ProviderFault = {
  kind: "other",
  cause: "sample",
  curable: false,
  gist: "no reply was recorded",
};

/** No gateway's error is longer, and a reply without these signs is none. This spares most runs the error reader. */
const LONGEST_ERROR_REPLY = 8000;
const SIGN_OF_ERROR = /\b[45]\d\d\b|error|limit|quota/i;

export type StopReading = Pick<StopEvent, "failure" | "ending" | "isBabble">;

/** What the latest reply means. */
export async function readStop(journal: Journal, now: number, response: HttpResponse = {}): Promise<StopReading> {
  const { reply } = journal.step;
  if (!reply || reply.stop === "aborted") return {};
  const provider = reply.model?.provider;

  if (!succeeded(reply)) {
    const { classifyProviderError } = await errorReader();
    // An error that arrives inside a stream follows a 200, which says nothing about it.
    const { status, headers } = (response.status ?? 400) >= 400 ? response : {};
    const message = [reply.error, response.body].filter(Boolean).join("\n");
    const read = classifyProviderError({ message, now, provider, status, headers });
    const fault: ProviderFault =
      reply.stop === "refusal" ? { kind: "other", cause: "content", curable: false, gist: read.gist } : read;
    return { failure: { fault, trouble: journal.trouble } };
  }

  const { text } = reply;
  if (
    reply.stop === "stop" &&
    reply.calls.length === 0 &&
    text.length < LONGEST_ERROR_REPLY &&
    SIGN_OF_ERROR.test(text)
  ) {
    const { classifyProviderError, isErrorAsReply } = await errorReader();
    const trouble = troubleIfReplyFailed(journal);
    if (isErrorAsReply(text))
      return {
        failure: { fault: classifyProviderError({ message: text, now, provider }), trouble, restsOnWording: true },
      };
  }
  return readWords(journal);
}

/** How the latest reply ends, taken as the model's own words. */
export async function readWords({ step, sinceWork }: Journal): Promise<StopReading> {
  const { text = "", thinking = "", calls = [], stop } = step.reply ?? {};
  const endings = await endingReader();
  const words = text.trim() || calls.length > 0 ? text : (sinceWork.answer ?? "");
  return {
    ending: {
      ...endings.readEnding(words),
      // Few endings turn out to ask anything, and finding the question takes the reply apart again.
      get question() {
        return endings.questionIn(words);
      },
    },
    isBabble: stop === "length" && calls.length === 0 && (isBabble(text) || isBabble(thinking)),
  };
}
