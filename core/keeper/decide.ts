import type { Decision, Ruling } from "../policies/decision.ts";
import type { Evidence, Inquiry, Policy, Situation } from "../policies/policy.ts";

export type NamedRuling = Ruling & Pick<Decision, "policy">;

/** Finds out what a policy has asked for. Never rejects. */
export type Inquire = <Topic extends Inquiry["ask"]>(topic: Topic, situation: Situation) => Promise<Evidence[Topic]>;

/** The answer of the first policy that has one. What is found out on the way is added to `situation.evidence`. */
export async function decide(
  policies: readonly Policy[],
  situation: Situation,
  inquire: Inquire,
): Promise<NamedRuling | undefined> {
  for (const policy of policies) {
    let answer = policy.decide(situation);
    for (; answer && "ask" in answer; answer = policy.decide(situation)) {
      if (situation.evidence[answer.ask] !== undefined)
        throw new Error(`the ${policy.name} policy asked twice for ${answer.ask}`);
      Object.assign(situation.evidence, { [answer.ask]: await inquire(answer.ask, situation) });
    }
    if (answer) return { ...answer, policy: policy.name };
  }
  return undefined;
}
