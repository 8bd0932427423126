import { bucketReset, fieldsIn, fieldsOf, statedReset } from "./fields.ts";
import { resetInWords } from "./phrases.ts";
import type { ErrorEvidence } from "./evidence.ts";

export interface Reset {
  /** Epoch ms. */
  at: number;
  /** Whether the message states it. That is stronger evidence than a header, which even an incurable error may carry. */
  inMessage: boolean;
  /** The provider itself asks for the request to be sent again, with `Retry-After` or a field like it. */
  asksForRetry?: boolean;
}

/** A reset further from now than this is taken for a misread number. */
const PLAUSIBLE_MS = 400 * 86_400_000;
const LATEST_NOW = Date.UTC(9999, 0);

/** These write Beijing time with no zone, wherever the user is. Behind a gateway, z.ai still shows by its error codes. */
const BEIJING_PROVIDER = /^(?:z[.-]?ai|zhipu|bigmodel|glm)|-cn$/;
const BEIJING_TEXT = /\p{Script=Han}|(?:(?:code|error)\W{1,4}|\[)13(?:08|10)\b/u;

/** Google attaches a hint of under a minute to a quota that lasts until the next day. */
const DAILY_QUOTA = /quota id : [^,}]{0,80}\bper (?:day|month|week)/;
const MIN_DAILY_WAIT_MS = 2 * 60_000;

/** When the provider says that the request can be made again. */
export function readReset({ text, words, headers, provider, status, now }: ErrorEvidence): Reset | undefined {
  if (!(now >= 0 && now < LATEST_NOW)) return undefined;
  const present = {
    now,
    zone: BEIJING_PROVIDER.test(provider) || BEIJING_TEXT.test(text) ? "Asia/Shanghai" : undefined,
  };
  const earliest = DAILY_QUOTA.test(words) ? now + MIN_DAILY_WAIT_MS : now - PLAUSIBLE_MS;
  const isPlausible = (at: number | undefined): at is number =>
    at !== undefined && at >= earliest && at <= now + PLAUSIBLE_MS;

  const body = fieldsIn(text);
  const head = fieldsOf(Object.entries(headers));
  const [retryInBody, retryInHead] = [statedReset(body, present, "retry"), statedReset(head, present, "retry")];
  const inMessage = [statedReset(body, present, "reset"), resetInWords(text, present), retryInBody].find(isPlausible);
  const asksForRetry = [retryInBody, retryInHead].some(isPlausible);
  // When the message and `retry-after` disagree, take the later: a retry at the earlier time would be refused again.
  const stated = [inMessage, retryInHead].filter(isPlausible);
  if (stated.length > 0)
    return { at: Math.round(Math.max(...stated)), inMessage: inMessage !== undefined, asksForRetry };

  const refused = status === 429 || /limit|quota|too many/.test(words);
  const refill = bucketReset(new Map([...body, ...head]), present, refused);
  return isPlausible(refill) ? { at: Math.round(refill), inMessage: false } : undefined;
}
