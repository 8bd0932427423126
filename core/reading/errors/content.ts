import { anyOf } from "./text.ts";

/** Stop reasons with which a provider ends a reply that it will not give. */
const REFUSING_STOP =
  /^(?:refusal|sensitive|content filter(?:ed)?|guardrail intervened|(?:image )?(?:safety|prohibited content)|blocklist|spii|model armor|pup limited disabled)\b/;

const GUARD = String.raw`(?:(?:content|safety|usage|acceptable use|prohibited use|responsible ai) (?:management |moderation )?(?:filter(?:s|ing)?|polic(?:y|ies)|guidelines|system|checks?|settings|reasons)|moderation|guardrails?|safeguards)`;
const VERDICT = String.raw`(?:block(?:ed|s)|flagged|filtered(?! : false)|violat\w+|trigger\w+|reject(?:ed|s)|refused|intervened|limited access|not allowed by|against)`;

/** A guard's name alone may be a parameter or a tool, so it counts only beside a verdict, or as the error's code. */
const REFUSED = anyOf(
  new RegExp(String.raw`\b${VERDICT}\b[^.]{0,80}\b${GUARD}\b|\b${GUARD}\b[^.]{0,40}\b${VERDICT}\b`),
  /\b(?:code|type) : (?:content filter(?:ed)?|cyber policy|prohibited content) ?[,}]|\bblock reason\W{1,4}(?:safety|prohibited|blocklist)/,
  /\b(?:content|prompt|input|output|request|message|response) (?:was|has been|is) flagged|\bmodel refused to/,
  /\b(?:contains?|detected|generated?) (?:\w+ ){0,3}(?:inappropriate|unsafe|sensitive|harmful|prohibited) (?:content|words|information)/,
  /data inspection failed|content exists risk|\b(?:in|out)put (?:new )?sensitive|considered high risk|sensitive (?:content|words?) detected/,
  /\b(?:blocked|filtered)\b[^.]{0,30}\b(?:safety|prohibited content)\b|敏感(?:内容|词|信息)|内容(?:违规|不合规)|(?:未通过|不通过).{0,6}审核|审核(?:未|不)通过/,
);

/** The filter itself is down or wrongly set, or it is the account that was judged. */
const NO_VERDICT_ON_CONTENT =
  /\b(?:filter(?:ing)?|moderation|guardrails?|inspection|safety \w+)(?: \w+){0,2} (?:unavailable|timed out|timeout|down)\b|\bnot filtered|\b(?:unknown|unsupported|unrecognized) (?:param|field|name|value)|no endpoints|\b(?:account|organization|key) (?:has been|is|was) (?:disabled|deactivated|suspended|banned|blocked)/;

/** Whether a filter or the model refused the content. This ends a run, so a doubtful error is not one. */
export function refusesContent(words: string): boolean {
  return REFUSED.test(words) && !NO_VERDICT_ON_CONTENT.test(words);
}

export function isRefusingStop(stopReason: string): boolean {
  return REFUSING_STOP.test(stopReason);
}
