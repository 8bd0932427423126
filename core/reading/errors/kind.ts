import { isBrokenConnection, isUnknownModel } from "./curable.ts";
import type { ProviderErrorKind } from "./fault.ts";
import { isOverflow, outgrowsBucket, saysTooBig } from "./overflow.ts";
import type { Reset } from "./reset.ts";
import type { ErrorEvidence } from "./evidence.ts";
import { subjectOf } from "./subject.ts";
import { anyOf } from "./text.ts";

/** A limit that lasts this long is a usage limit, even when the provider calls it a rate limit. */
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
  /\b(?:per|a|every|each|in) (?:1 )?(?:min(?:ute)?|sec(?:ond)?)\b|\/ ?(?:min|sec)|\b(?:[io]?tpm|rp[ms]|[tq]ps|qpm)\b|每分钟|每秒/;
const LONG_WINDOW = anyOf(
  /\b(?:per|this|the|by) ?(?:\d+ ?)?(?:hour|day|week|month)|\b(?:hourly|daily|weekly|monthly|today's|[tr]p[dh])\b|\/ ?(?:hour|day|week|month)/,
  /\b\d+ ?(?:h|hour|day) (?:\w+ )?(?:limit|window|quota)|billing (?:cycle|period)|for today/,
  /[每今当本][日天周月]/,
);

/** A rejection may mention a limit by chance, as in a tool named `check_quota`. A real limit also says that it was hit. */
const SPENT =
  /exceed|exhaust|reach|\bhit\b|used up|out of|too many|limited|throttl|limit error|resets?\b|\p{Script=Han}/u;

const UNPAID = anyOf(
  /\b(?:insufficient|not enough|no|out of|negative|low|requires more|run out of) (?:\w+ )?(?:balance|credits?|funds|budget)\b/,
  /\b(?:balance|credits?|funds|budget)\b[^.]{0,30}\b(?:too low|insufficient|exhausted|depleted|exceeded|used up|expired|not enough)/,
  /\b(?:used|exceeded|depleted|exhausted)\b[\w ]{0,30}\b(?:credits|budget|balance)\b|(?:n't|not) have (?:any|enough) credits/,
  /(?<!set a )\b(?:spend(?:ing)?|credit|budget|hard|key) (?:limit|cap)\b|payment (?:has |is )?(?:failed|overdue|declined)/,
  /(?:out of|from your|requires?) extra usage|extra usage is required|(?:credit card|payment method) (?:is required|on file)/,
  /\barrear|\boverdue|past due|unpaid|in good standing|\brecharge|billing (?:\w+ ){0,3}(?:enabled|disabled|active|required)/,
  /\b(?:subscription|plan|package|trial) (?:has |is )?(?:expired|ended|inactive|required)|requires? (?:an? )?(?:\w+ )?(?:subscription|paid)/,
  /\bnot (?:available|included) (?:on|in|with) [^.]{0,30}\bplan|\beligible [^.]{0,30}\bplan|plan does not (?:yet )?include|usage not included/,
  /余额不足|欠费|充值|套餐已[到过]期/,
);
/** Some rate limits use these words too, so they mean an unpaid bill only when no period such as "per minute" is named. */
const PERHAPS_UNPAID =
  /insufficient (?:user )?quota|plan and billing|\btop up|(?:add|buy|purchase) (?:more )?(?:credits|funds)|额度不足/;
/** A quota of zero never refills: the plan does not include the model. */
const ZERO_QUOTA = /(?<!remaining )\blimit:? 0(?!\.?\d)/;

const BAD_CREDENTIALS = anyOf(
  /\b(?:invalid|incorrect|missing|no|expired|revoked|bad|wrong)\b (?:\w+ ){0,2}(?:api ?key|credentials?|(?:access|auth|bearer|refresh|security) token)/,
  /\b(?:api ?key|credentials?|(?<!unexpected |max |stop )token|login|sso session)\b[^.]{0,40}\b(?:invalid|expired|revoked|rejected|not valid|no longer valid|not (?:set|found)|missing)/,
  /unauthori[sz]ed|unauthenticated|not authori[sz]ed|authentication (?:error|fail|required)|failed to authenticate|invalid (?:grant|token$)/,
  /(?:access|permission) denied|\b(?:log|sign) ?in again|not (?:logged|signed) in|run (?:\w+ |\/)login|account id (?:from|in) token/,
  /(?:token|auth) refresh failed|failed to refresh|(?:not|unable to) (?:load|locate|resolve) (?:\w+ ){0,2}credentials/,
  /\b(?:account|organization) (?:has been|is|was) (?:disabled|deactivated|suspended|banned)/,
  /[认验]证失败|鉴权|未授权|(?:令牌|密钥).{0,6}(?:无效|过期)|无效的?(?:令牌|密钥)/,
);
/** Refusals that come with a 403 although the credentials are good. */
const REFUSED_CONTENT = /moderation|flagged|content (?:policy|filter)/;

const BUSY = anyOf(
  /overload|\bbusy\b|(?:high|heavy) (?:volume of )?(?:demand|load|traffic)|warming up|(?:currently|still) loading|admission ceiling|queue (?:is )?(?:full|exceeded)/,
  /\b(?:at|over|no|out of|insufficient) (?:\w+ )?capacity|capacity (?:exceeded|exhausted|constraints|limit)/,
  /service (?:is )?(?:\w+ )?unavailable|provider (?:is )?temporarily unavailable/,
  // The model or its workers are out of service, as opposed to unknown or not part of the plan.
  /\b(?:model|function|deployment|endpoint|backend) (?:is )?(?:currently |temporarily )?(?:unavailable|degraded|down)\b(?! (?:in|for|to|on) )|\bdegraded (?:function|model|deployment)/,
  /\b(?:worker|server|node|instance)s?\b[^.]{0,30}\brequests? limit/,
  /繁忙|过载|负载|拥挤|访问量过大|容量(?:上限|不足|已满)/,
);
/** A proxy that shares accounts has none for this request. It says so with a 503, although nothing is overloaded. */
const NO_ACCOUNT = /\bno (?:available )?(?:auth|accounts?|credentials) (?:available|with|supporting)\b/;

/** The words decide before the status does: providers send limits as 400 and 403, and unpaid bills as 401 and 429. */
export function kindOf(evidence: ErrorEvidence, reset: Reset | undefined): ProviderErrorKind {
  const { status } = evidence;
  const words = evidence.words.replace(/\bnot (?:your|a) usage limit/g, "");
  const limited = speaksOfLimit(words, status, reset);
  if (limited ? outgrowsBucket(words) : isOverflow(evidence)) return "overflow";
  if (ZERO_QUOTA.test(words) && limited) return "billing";
  // A 402 that asks for a retry is about the requests in flight, whose cost is reserved until they end.
  if (status === 402 && reset?.asksForRetry) return limitKind(words, evidence, reset);
  // Credit that the message says will be renewed is a usage limit: waiting cures it.
  if (isUnpaid(evidence)) return reset?.inMessage && status !== 402 ? "usage-limit" : "billing";
  if (BUSY.test(words) && !ALLOWANCE.test(words) && !isRefusal(status) && !NO_ACCOUNT.test(words)) return "overloaded";
  if (status === 401 && BAD_CREDENTIALS.test(words)) return "auth";
  if (limited || status === 429) return limitKind(words, evidence, reset);
  if (status === 402 || words.includes("payment required")) return "billing";
  if (isUnknownModel(words) && status !== 401) return "other";
  if (status === 503 || status === 529) return NO_ACCOUNT.test(words) ? "other" : "overloaded";
  if (asksToComeBack(evidence, reset)) return limitKind(words, evidence, reset);
  if (isAuth(words, status)) return "auth";
  return /\bbilling\b/.test(words) && (status ?? 0) < 500 ? "billing" : "other";
}

/** `Retry-After` outranks a status that says the request was wrong, though not words that say what is wrong with it. */
function asksToComeBack({ words, status = 0 }: ErrorEvidence, reset: Reset | undefined): boolean {
  const isExplained = BAD_CREDENTIALS.test(words) || REFUSED_CONTENT.test(words) || subjectOf(words) !== undefined;
  return reset?.asksForRetry === true && status >= 400 && status < 500 && !isExplained;
}

function speaksOfLimit(words: string, status: number | undefined, reset: Reset | undefined): boolean {
  const namesWindow = SHORT_WINDOW.test(words) || LONG_WINDOW.test(words);
  const isBadRequest = status === 400 || status === 404 || status === 413 || status === 422;
  if (isBadRequest && !namesWindow) {
    if (!SPENT.test(words) || (saysTooBig(words) && !THROTTLE.test(words))) return false;
  }
  if (THROTTLE.test(words) || ALLOWANCE.test(words)) return true;
  if (QUOTA.test(words) && !/quota project|(?:上下文|长度).{0,8}上限/.test(words)) return true;
  if (namesWindow && status === 429) return true;
  const hasEnd = namesWindow || (reset?.inMessage === true && !saysTooBig(words));
  return (
    hasEnd && /\blimit|exceed|exhaust|too many|used (?:up|all|100%)|\bcap\b|out of (?!memory|capacity)/.test(words)
  );
}

function isUnpaid({ words, text, status }: ErrorEvidence): boolean {
  const namesWindow = SHORT_WINDOW.test(words) || LONG_WINDOW.test(words);
  if (UNPAID.test(words))
    return status === 402 || !(SHORT_WINDOW.test(words) || /\b(?:hourly|daily|weekly)\b/.test(words));
  // Alibaba and Google report a rate limit with the sentence that OpenAI uses for an empty account.
  // Only the link or the status name tells them apart.
  const borrowed = /#token-limit|\/rate-limits?\b|RESOURCE_EXHAUSTED|Allocated quota/.test(text);
  const offersUpgrade = ALLOWANCE.test(words) || /rate limit(?! error)|\bconcurren/.test(words);
  return PERHAPS_UNPAID.test(words) && !namesWindow && !borrowed && !offersUpgrade;
}

function limitKind(words: string, { now, text }: ErrorEvidence, reset: Reset | undefined): ProviderErrorKind {
  const wait = reset && reset.at - now;
  if (wait !== undefined && wait >= LONG_WAIT_MS) return "usage-limit";
  if (LONG_WINDOW.test(words)) return "usage-limit";
  if (SHORT_WINDOW.test(words) || /#token-limit|Allocated quota/.test(text)) return "rate-limit";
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
