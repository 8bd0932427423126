import { isBrokenConnection } from "./curable.ts";
import type { ProviderErrorKind } from "./index.ts";
import { isOverflow } from "./overflow.ts";
import type { Reset } from "./reset.ts";
import { anyOf, type Reading } from "./text.ts";

/** A wait this long is the end of an allowance, whatever the provider calls it. */
const LONG_WAIT_MS = 15 * 60_000;
const SHORT_WAIT_MS = 2 * 60_000;

const THROTTLE = anyOf(
  /rate ?limit|too many (?:\w+ )?requests|throttl|slow down|too (?:quickly|fast|frequent)|limiting requests/,
  /resources? (?:has been |is )?exhausted|\brequests? limit|\bconcurren(?:t|cy)\b[^.]{0,30}(?:limit|exceed|request)|high concurrency/,
  /速率|频率|频繁|限流|并发|请求过[多快]/,
);
const ALLOWANCE = anyOf(
  /\b(?:usage|session|plan|subscription|message|tier|trial|premium requests?) (?:limit|cap\b|allowance|window|quota)/,
  /\ballowance|(?:hit|reached) your (?:[\w.]+ ){0,2}limit|out of (?:extra )?usage|\bai usage limit/,
  // Anthropic's wording for a subscription window; its throttles name the organization.
  /your account's rate limit/,
  /使用上限|用量|使用限制/,
);
const QUOTA = /\bquota|exhausted your|\blimit (?:will )?resets?|配额|限额|额度|上限/;
const SHORT_WINDOW =
  /\b(?:per|a|every|each|in) (?:1 )?(?:min(?:ute)?|sec(?:ond)?)\b|\/(?:min|sec)|\b(?:[io]?tpm|rp[ms]|[tq]ps|qpm)\b|每分钟|每秒/;
const LONG_WINDOW = anyOf(
  /\b(?:per|this|the|by) ?(?:\d+ ?)?(?:hour|day|week|month)|\b(?:hourly|daily|weekly|monthly|today's|[tr]p[dh])\b|\/day/,
  /\b\d+ ?(?:h|hour|day) (?:\w+ )?(?:limit|window|quota)|billing (?:cycle|period)|for today/,
  /[每今当本][日天周月]/,
);

const UNPAID = anyOf(
  /\b(?:insufficient|not enough|no|out of|negative|low|requires more|run out of) (?:\w+ )?(?:balance|credits?|funds|budget)\b/,
  /\b(?:balance|credits?|funds|budget)\b[^.]{0,30}\b(?:too low|insufficient|exhausted|depleted|exceeded|used up|expired|not enough)/,
  /\b(?:used|exceeded|depleted|exhausted)\b[^.]{0,30}\b(?:credits|budget|balance)\b|(?:n't|not) have (?:any|enough) credits/,
  /\b(?:spend(?:ing)?|credit|budget|hard|key) (?:limit|cap)\b|\bextra usage|payment (?:is )?(?:required|failed|overdue)/,
  /\barrear|\boverdue|past due|unpaid|in good standing|\brecharge|billing (?:\w+ ){0,3}(?:enabled|disabled|active|required)/,
  /\b(?:subscription|plan|package|trial) (?:has |is )?(?:expired|ended|inactive|required)|requires? (?:an? )?(?:\w+ )?(?:subscription|paid)/,
  /\bnot (?:available|included) (?:on|in|with) [^.]{0,30}\bplan|\beligible [^.]{0,30}\bplan|plan does not (?:yet )?include|usage not included/,
  /余额不足|欠费|充值|套餐已[到过]期/,
);
/** Throttles borrow these words, so they count only when no window is named. */
const PERHAPS_UNPAID = /insufficient (?:user )?quota|plan and billing|额度不足/;
/** A quota of zero never refills: the plan does not include the model. */
const ZERO_QUOTA = /\blimit:? 0(?![\d.])/;

const BAD_CREDENTIALS = anyOf(
  /\b(?:invalid|incorrect|missing|no|expired|revoked|bad|wrong)\b (?:\w+ ){0,2}(?:api ?key|credentials?|(?:access|auth|bearer|refresh|security) token)/,
  /\b(?:api ?key|credentials?|token|login|sso session)\b[^.]{0,40}\b(?:invalid|expired|revoked|rejected|not valid|no longer valid|not (?:set|found)|missing)/,
  /unauthori[sz]ed|unauthenticated|not authori[sz]ed|authentication (?:error|fail|required)|failed to authenticate|invalid (?:grant|token$)/,
  /(?:access|permission) denied|\b(?:log|sign) ?in again|not (?:logged|signed) in|run (?:\w+ |\/)login|account id (?:from|in) token/,
  /(?:token|auth) refresh failed|failed to refresh|(?:not|unable to) (?:load|locate|resolve) (?:\w+ ){0,2}credentials/,
  /\b(?:account|organization) (?:has been|is|was) (?:disabled|deactivated|suspended|banned)/,
  /[认验]证失败|鉴权|未授权|(?:令牌|密钥).{0,6}(?:无效|过期)|无效的?(?:令牌|密钥)/,
);
/** Refusals that come with a 403 although the credentials are good. */
const REFUSED_CONTENT = /moderation|flagged|content (?:policy|filter)/;

const BUSY = anyOf(
  /overload|\bbusy\b|high (?:demand|load|traffic)|heavy (?:load|traffic)|admission ceiling|queue (?:is )?(?:full|exceeded)/,
  /\b(?:at|over|no|out of|insufficient) capacity|capacity (?:exceeded|exhausted|constraints|limit)/,
  /service (?:is )?(?:\w+ )?unavailable|provider (?:is )?temporarily unavailable/,
  /繁忙|过载|负载|拥挤|访问量过大/,
);

/** The words decide before the status does: providers send limits as 400 and 403, and unpaid bills as 401 and 429. */
export function kindOf(reading: Reading, reset: Reset | undefined): ProviderErrorKind {
  const { status } = reading;
  const words = reading.words.replace(/\bnot (?:your|a) usage limit/g, "");
  const limited = speaksOfLimit(words, status);
  if (isOverflow(reading, limited)) return "overflow";
  if (ZERO_QUOTA.test(words) && limited) return "billing";
  if (isUnpaid(reading)) return reset?.inMessage ? limitKind(`${words} allowance`, reading, reset) : "billing";
  if (BUSY.test(words) && !ALLOWANCE.test(words) && !isRefusal(status)) return "overloaded";
  if (status === 401 && BAD_CREDENTIALS.test(words)) return "auth";
  if (limited || status === 429) return limitKind(words, reading, reset);
  if (status === 402) return "billing";
  if (status === 503 || status === 529) return "overloaded";
  if (isAuth(words, status)) return "auth";
  return /\bbilling\b/.test(words) && (status ?? 0) < 500 ? "billing" : "other";
}

function speaksOfLimit(words: string, status: number | undefined): boolean {
  if (THROTTLE.test(words) || ALLOWANCE.test(words)) return true;
  if (QUOTA.test(words) && !/quota project|(?:上下文|长度).{0,8}上限/.test(words)) return true;
  const namesWindow = SHORT_WINDOW.test(words) || LONG_WINDOW.test(words);
  return namesWindow && (status === 429 || /\blimit|exceed|too many|used up|\bcap\b/.test(words));
}

function isUnpaid({ words, text, status }: Reading): boolean {
  const namesWindow = SHORT_WINDOW.test(words) || LONG_WINDOW.test(words);
  if (UNPAID.test(words)) return !SHORT_WINDOW.test(words) || status === 402;
  // Alibaba and Google throttle in OpenAI's words for an empty account; only the link or the status name differs.
  const borrowed = /#token-limit|\/rate-limits?\b|RESOURCE_EXHAUSTED|Allocated quota/.test(text);
  return PERHAPS_UNPAID.test(words) && !namesWindow && !borrowed;
}

function limitKind(words: string, { now, text }: Reading, reset: Reset | undefined): ProviderErrorKind {
  const wait = reset && reset.at - now;
  if (wait !== undefined && wait >= LONG_WAIT_MS) return "usage-limit";
  if (LONG_WINDOW.test(words)) return "usage-limit";
  if (SHORT_WINDOW.test(words) || text.includes("#token-limit")) return "rate-limit";
  if (ALLOWANCE.test(words)) return "usage-limit";
  if (wait !== undefined && wait <= SHORT_WAIT_MS) return "rate-limit";
  return QUOTA.test(words) && !THROTTLE.test(words) ? "usage-limit" : "rate-limit";
}

function isAuth(words: string, status: number | undefined): boolean {
  if (status === 401 || status === 407) return true;
  if (status === 403) return !REFUSED_CONTENT.test(words);
  // A token refresh that could not reach the server says nothing about the token.
  return BAD_CREDENTIALS.test(words) && (status ?? 0) < 500 && !isBrokenConnection(words);
}

function isRefusal(status: number | undefined): boolean {
  return status === 401 || status === 402 || status === 404;
}
