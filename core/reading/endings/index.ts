import { endingOf } from "./ending.ts";
import { type EndingKind, type Rule, RULES } from "./rules.ts";

export { questionIn } from "./question.ts";

/** How a reply ends, and the name of the rule that says so: "none" when no rule applies. */
export interface EndingReading {
  kind: EndingKind;
  rule: string;
}

/** Reads how a reply with no tool call ends: who acts next, and when. Never throws; linear in the text. */
export function readEnding(text: string): EndingReading {
  const rule = ruleFor(text);
  return rule ? { kind: rule.kind, rule: rule.name } : { kind: "unclear", rule: "none" };
}

/** Whether the model stopped short of its own next step, put a question or a request to the user, or neither. */
export function classifyEnding(text: string): "stalled" | "asks-user" | "done" {
  const rule = ruleFor(text);
  return rule?.classifiedAs ?? (rule?.kind === "stalled" || rule?.kind === "asks-user" ? rule.kind : "done");
}

function ruleFor(text: string): Rule | undefined {
  const ending = endingOf(text);
  return RULES.find((rule) => rule.applies(ending));
}
