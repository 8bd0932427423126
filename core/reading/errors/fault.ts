import type { HttpHeaders } from "../../../ports/llm-host.ts";

/** A failed model request, as far as the host can see it. */
export interface ProviderError {
  /** The error text: a sentence, a JSON body, or both. Of a very long one, the first and last 16,000 characters count. */
  message?: string;
  /** What an SDK threw, as it is. It supplies the message, status and headers that are not given beside it. */
  error?: unknown;
  /** When the error arrived, in epoch ms. "In 5 minutes" and "at 3pm" count from here. */
  now: number;
  /** The provider's id, such as `zai`. It settles what the text leaves open, such as the zone of a time. */
  provider?: string;
  /** The response headers, with names in any case. */
  headers?: HttpHeaders;
  /** The HTTP status. Without it, or when a stream failed after a 200, the status is read from the message. */
  status?: number;
  /** The provider's own reason for ending the reply, such as `refusal`. It counts for more than the message. */
  stopReason?: string;
}

/**
 * - `usage-limit`: a quota for hours, days or a month is spent.
 * - `rate-limit`: a throttle that lifts in seconds or minutes.
 * - `overloaded`: the provider has no capacity, whoever asks.
 * - `overflow`: this request is too large, and only a smaller one can succeed.
 * - `billing`: somebody has to pay or change the plan.
 * - `auth`: the credentials are missing, expired or refused.
 * - `other`: anything else, from a cut stream to a bad request; `curable` tells them apart.
 */
export type ProviderErrorKind = "usage-limit" | "rate-limit" | "overloaded" | "overflow" | "billing" | "auth" | "other";

/**
 * What a rejection is about, where its words say so:
 * - `image`: one that the provider cannot read, or will not take.
 * - `image-count`: there are too many.
 * - `bytes`: the body is too large, in bytes and not in tokens.
 * - `thinking`: a thinking block, or its signature.
 * - `call`: a tool call with no name or with broken arguments.
 * - `empty-block`: a message or a block with nothing in it.
 * - `content`: a filter or a refusal.
 * - `sample`: this one attempt went wrong, as with a malformed call, a repetition stop or an expired token.
 * - `request`: a parameter, a tool's schema, the model's name or some other stated reason. Not the history or its size.
 */
export type RejectionCause =
  | "image"
  | "image-count"
  | "bytes"
  | "thinking"
  | "call"
  | "empty-block"
  | "content"
  | "sample"
  | "request";

/** What a provider error means for the run. */
export interface ProviderFault {
  kind: ProviderErrorKind;
  /** Absent when the words give no reason that is known. A server error may have a cause and still be curable. */
  cause?: RejectionCause;
  /** The most images that the message says a request may hold. Zero when it says that the model takes none. */
  maxImages?: number;
  /** The rejection speaks of the tools that the request offers: their number, their schemas, or that there are any. */
  namesTools?: boolean;
  /** With the cause `thinking`: the thinking of an earlier call is missing, so taking more out cannot help. */
  wantsThinking?: boolean;
  /** With the kind `auth`: a 403 with no reason of its own, as a proxy or a firewall sends. The key may be good. */
  isOnlyForbidden?: boolean;
  /** The provider accepted the request, and then sent nothing. */
  sentNothing?: boolean;
  /** When the provider says to come back, in epoch ms, with no margin. Curable faults only; it may be in the past. */
  resetAt?: number;
  /** The HTTP status, given or read from the text. */
  status?: number;
  /**
   * Whether waiting can cure it: limits, overload, server errors, cut streams, timeouts and network failures.
   * Never an abort, a bad request, refused content or an unknown model.
   */
  curable: boolean;
  /** Overflow in tokens only: the most tokens that the message says a request may hold. */
  windowTokens?: number;
  /** Overflow in tokens only: the size of the input that the message states. */
  requestTokens?: number;
  /** The error's own sentence without its JSON envelope: one line of at most 200 characters, with no control codes. */
  gist: string;
}
