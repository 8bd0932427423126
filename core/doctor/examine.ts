import type { Usage } from "../../ports/transcript.ts";
import { usageBeyond } from "../journal/tally.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import { nameOf } from "../session/model-names.ts";
import { dollars } from "../text/wording.ts";
import type { Examinee, ExchangeResult, SampleExchange } from "./examinee.ts";
import { DOCTOR_TOKENS, type DoctorFinding } from "./findings.ts";
import { isAccountFault, providerFailure } from "./remedies.ts";
import { SAMPLE_ENDINGS, SAMPLE_LOG_TOKENS, SAMPLE_TASK, sampleNudge, sampleWarning } from "./samples.ts";

/** In tokens: what is kept free for an answer, and what an opinion's request takes. */
const ANSWER = 3500;
const OPINION = 900;

const figure = (amount: number): string => amount.toLocaleString("en-US");
const inputOf = ({ input, cacheRead, cacheWrite }: Usage): number => input + cacheRead + cacheWrite;

/** One examination. A step returns false when there is no use in going on. */
interface Examination extends Examinee {
  tokensLeft: () => number;
  /** Sets these tokens aside, if they and an answer are left. If not, says that `check` is skipped. */
  affords: (check: DoctorFinding["check"], tokens: number) => boolean;
}

/** Sends the model each kind of request that we make in a run, and tells a finding for each. */
export async function examine(examinee: Examinee): Promise<void> {
  const { spent, tell } = examinee;
  // Some servers report no usage, so the estimates count too.
  let estimated = 0;
  const reported = (): number => inputOf(spent()) + spent().output;
  const tokensLeft = (): number => DOCTOR_TOKENS - Math.max(estimated, reported());
  const examination: Examination = {
    ...examinee,
    tokensLeft,
    affords(check, tokens) {
      const isAffordable = tokens + ANSWER <= tokensLeft();
      if (isAffordable) estimated += tokens;
      else tell({ check, status: "skipped", text: `It would take the doctor past ${figure(DOCTOR_TOKENS)} tokens` });
      return isAffordable;
    },
  };

  for (const step of [checkModel, checkWarning, checkNudge, checkSummary, checkOpinions])
    if (!(await step(examination))) break;
  const cost = spent().cost > 0 ? `, ${dollars(spent().cost)}` : "";
  tell({ check: "spent", status: "note", text: `${figure(reported())} tokens${cost}` });
}

function checkModel({ model, prices, hasCredentials, hasCostBudget, remedies, tell }: Examination): boolean {
  const name = nameOf(model);
  if (!hasCredentials) {
    tell({
      check: "provider",
      status: "failed",
      text: "No model is selected that has a login or a key",
      fix: remedies.credentials,
    });
    return false;
  }
  if (model.isAgent) {
    tell({
      check: "provider",
      status: "skipped",
      text: `${name} is an agent of its own, with tools that the doctor cannot limit`,
    });
    return false;
  }
  if (model.hasPrice) tell({ check: "price", status: "ok", text: `${name} has a price` });
  else {
    const text = `${name} has no price, so a budget of money holds only if the model is free or reports its cost`;
    const fix = `${remedies.price}, or use budget.maxHours or budget.maxTurns in place of budget.maxCost`;
    tell({ check: "price", status: hasCostBudget ? "failed" : "note", text, fix });
  }
  const [least, most] = [prices.input, prices.output].map((price) => dollars(price * DOCTOR_TOKENS));
  const cost = prices.output > 0 ? `: about ${least} or less, and ${most} if all of it were output` : "";
  tell({ check: "plan", status: "note", text: `Will spend under ${figure(DOCTOR_TOKENS)} tokens on ${name}${cost}` });
  return true;
}

/** Also builds the conversation that the later steps need. */
async function checkWarning(examination: Examination): Promise<boolean> {
  const { tell, affords, contextTokens, settings } = examination;
  const tokens = 2 * contextTokens() + SAMPLE_LOG_TOKENS;
  if (!affords("provider", tokens)) return false;
  const warning = settings.watchdog.loops ? sampleWarning() : undefined;
  const first = await send(examination, { opening: SAMPLE_TASK, warning });
  const refusal = warning && first.kind === "failed" && first.afterResult ? refusalIn(first) : undefined;
  // Only the same exchange without the warning shows that the warning was refused. One empty reply may be chance.
  const isInDoubt = refusal !== undefined || (first.kind === "empty" && first.afterResult);
  if (isInDoubt && !affords("provider", tokens)) return giveUp(examination, first);
  const last = isInDoubt ? await send(examination, { opening: SAMPLE_TASK }) : first;
  if (last.kind !== "accepted") return giveUp(examination, last);

  tell({ check: "provider", status: "ok", text: "The model answers, and takes a tool's result" });
  if (!warning) return skip(examination, "warning", "watchdog.loops is false");
  if (!refusal) tell({ check: "warning", status: "ok", text: "A warning after a tool's result is accepted" });
  else {
    const fix = `${examination.remedies.userAfterResult}, or set watchdog.loops to false`;
    tell({
      check: "warning",
      status: "failed",
      text: `A warning after a tool's result is refused: ${refusal.gist}`,
      fix,
    });
  }
  return true;
}

async function checkNudge(examination: Examination): Promise<boolean> {
  const { tell, affords, contextTokens, settings } = examination;
  if (!settings.watchdog.enabled) return skip(examination, "nudge", "watchdog.enabled is false");
  if (settings.watchdog.maxNudges === 0) return skip(examination, "nudge", "watchdog.maxNudges is 0");
  if (!affords("nudge", contextTokens())) return true;
  const result = await send(examination, { opening: sampleNudge() });
  const refusal = refusalIn(result);
  if (result.kind === "accepted") tell({ check: "nudge", status: "ok", text: "A nudge is accepted" });
  else if (!refusal) return giveUp(examination, result);
  else
    tell({
      check: "nudge",
      status: "failed",
      text: `A nudge is refused: ${refusal.gist}`,
      fix: "set watchdog.maxNudges to 0",
    });
  return true;
}

async function checkSummary(examination: Examination): Promise<boolean> {
  const { tell, affords, contextTokens, spent, settings } = examination;
  if (!settings.compaction.enabled) return skip(examination, "summary", "compaction.enabled is false");
  if (!affords("summary", contextTokens())) return true;
  const before = { ...spent() };
  const fault = await examination.summarise();
  if (fault && isAccountFault(fault)) return giveUp(examination, { kind: "failed", fault, afterResult: false });
  if (fault) {
    const fix = "set compaction.enabled to false, so that pi-stamina asks for no summaries";
    tell({ check: "summary", status: "failed", text: `No usable summary came back: ${fault.gist}`, fix });
    return true;
  }

  tell({ check: "summary", status: "ok", text: "A usable summary came back" });
  const usage = usageBeyond(spent(), before);
  const share = Math.round((100 * usage.cacheRead) / (inputOf(usage) || 1));
  const text = `${share}% of the summary's request was read from the cache (${figure(usage.cacheRead)} of ${figure(inputOf(usage))} tokens)`;
  const fix = "set watchdog.secondOpinion to false, if opinions at the full price cost too much";
  tell(usage.cacheRead > 0 ? { check: "cache", status: "ok", text } : { check: "cache", status: "note", text, fix });
  return true;
}

/** Wrong opinions are no failure: a dozen endings are too few to judge a model by. */
async function checkOpinions(examination: Examination): Promise<boolean> {
  if (!examination.settings.watchdog.secondOpinion)
    return skip(examination, "opinions", "watchdog.secondOpinion is false");
  const answers: { isRight: boolean; isUnreadable: boolean }[] = [];
  for (const ending of SAMPLE_ENDINGS) {
    if (!examination.affords("opinions", OPINION)) break;
    const { word, fault } = await examination.opinionOn(ending);
    if (fault && isAccountFault(fault)) return giveUp(examination, { kind: "failed", fault, afterResult: false });
    answers.push({ isRight: word === ending.right, isUnreadable: word === "none" });
  }
  if (answers.length === 0) return true;
  const right = answers.filter(({ isRight }) => isRight).length;
  const unreadable = answers.filter(({ isUnreadable }) => isUnreadable).length;
  const text = `The model judged ${right} of ${answers.length} endings rightly${unreadable > 0 ? `, and gave no readable answer on ${unreadable}` : ""}`;
  const fix =
    right <= answers.length / 2
      ? "set watchdog.secondOpinion to false, to leave these judgements to fixed rules"
      : undefined;
  examination.tell({ check: "opinions", status: "note", text, fix });
  return true;
}

function send(
  { exchange, tokensLeft }: Examination,
  message: Omit<SampleExchange, "mostTokens">,
): Promise<ExchangeResult> {
  return exchange({ ...message, mostTokens: tokensLeft() });
}

/** The fault, if it may be about what the request held. */
function refusalIn(result: ExchangeResult): ProviderFault | undefined {
  return result.kind === "failed" && !isAccountFault(result.fault) ? result.fault : undefined;
}

function skip({ tell }: Examination, check: DoctorFinding["check"], setting: string): true {
  tell({ check, status: "skipped", text: `Not tried, as ${setting}` });
  return true;
}

function giveUp({ tell, remedies }: Examination, result: ExchangeResult): false {
  tell(providerFailure(result, remedies));
  return false;
}
