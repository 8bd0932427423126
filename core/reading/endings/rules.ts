import type { Ending } from "./ending.ts";
import {
  actsNow,
  isForLater,
  isOptional,
  isOwnStep,
  isRequest,
  offers,
  promises,
  reportsDone,
  waits,
} from "./meaning.ts";
import { endsInColon, says } from "./sentence.ts";

/**
 * - `stalled`: the model announced a step of its own and did not take it, said nothing, or wrote a tool call as text.
 * - `asks-user`: it needs an answer, consent or an action to go on.
 * - `offers-more`: finished work and an optional offer, which may be worded as a question.
 * - `waiting`: it says that it waits for background work or some other event.
 * - `finished`: it reports completion, or leaves nothing to do now.
 * - `unclear`: no sign either way.
 */
export type EndingKind = "stalled" | "asks-user" | "offers-more" | "waiting" | "finished" | "unclear";

export interface Rule {
  name: string;
  kind: EndingKind;
  /** What `classifyEnding` answers, where that does not follow from the kind. */
  classifiedAs?: "asks-user" | "done";
  applies(ending: Ending): boolean;
  /** Replies that this rule, and no earlier one, must decide. A test runs them. */
  examples: string[];
}

/**
 * The first rule that applies decides. Every reason to leave a reply alone comes before the rules that find a stall in
 * its wording: a missed stall costs a typed "continue", while a false one may act without consent.
 */
export const RULES: Rule[] = [
  {
    name: "empty",
    kind: "stalled",
    applies: ({ visible }) => visible === "",
    examples: [" \n", "<think>Should I read it?</think>"],
  },
  {
    name: "offer-as-question",
    kind: "offers-more",
    classifiedAs: "asks-user",
    applies: (ending) =>
      ending.questions.length > 0 && ending.questions.every(isOptional) && reportsFinishedWork(ending),
    examples: ["The parser is ported and all tests pass. Would you like me to also update the README?"],
  },
  {
    name: "question",
    kind: "asks-user",
    applies: ({ questions }) => questions.length > 0,
    examples: ["Which database should I target?", "Step 1 is done. Want me to start on step 2?"],
  },
  {
    name: "user-acts-first",
    kind: "asks-user",
    applies: ({ closing }) => closing.some((sentence) => sentence.kind === "prose" && isRequest(sentence)),
    examples: [
      "Once you confirm, I'll push.",
      "Run `gh auth login` and I'll continue.",
      "It is unclear; attach the trace and I'll dig in.",
    ],
  },
  {
    name: "written-call",
    kind: "stalled",
    applies: ({ writtenCall }) => writtenCall,
    examples: ['Listing it.\n{"name": "bash", "arguments": {"command": "ls"}}', "src/a.ts\n</parameter>\n</invoke>"],
  },
  {
    name: "cut-off-block",
    kind: "stalled",
    applies: ({ shown }) => shown.at(-1)?.kind === "cut-off",
    examples: ["The handler:\n\n```ts\nconst body = await req."],
  },
  {
    name: "waits",
    kind: "waiting",
    applies: ({ last, beforeLast }) => !endsInColon(last) && (waits(last) || (waits(beforeLast) && !actsNow(last))),
    examples: ["The agent is at work. I'll report when it is done.", "Once CI is green I'll merge it."],
  },
  {
    name: "step-beside-other-work",
    kind: "unclear",
    applies: ({ last, beforeLast }) =>
      isOwnStep(last) &&
      !endsInColon(last) &&
      ((says(last, "busy") && !promises(last)) || (says(beforeLast, "busy") && !actsNow(last))),
    examples: ["The build is still running. I'll check the output.", "Running the suite in the background now."],
  },
  {
    name: "offer-to-go-on",
    kind: "asks-user",
    classifiedAs: "done",
    applies: ({ last, closing }) =>
      offers(last) && !isOptional(last) && closing.some((sentence) => says(sentence, "unfinished")),
    examples: ["Step 1 is done. I can continue with the rest if you want."],
  },
  {
    name: "offer",
    kind: "offers-more",
    applies: ({ last, beforeLast }) => offers(last) || (offers(beforeLast) && !actsNow(last) && !endsInColon(last)),
    examples: ["It is fixed. Let me know if you'd like any changes.", "If you want, I'll add a test."],
  },
  {
    name: "announced-exit",
    kind: "finished",
    applies: ({ last }) => says(last, "exit") && !endsInColon(last),
    examples: ["Nothing is left, so I'll finish here.", "Let me wrap up."],
  },
  {
    name: "command-not-run",
    kind: "stalled",
    applies: ({ last, shown }) =>
      shown.length === 1 && shown[0]?.kind === "command" && says(last, "runs") && isOwnStep(last) && !says(last, "you"),
    examples: ["I'll run the tests to confirm:\n\n```bash\nnpm test\n```"],
  },
  {
    name: "plan-not-begun",
    kind: "stalled",
    applies: ({ last, shown }) =>
      says(last, "plan") &&
      shown.length > 0 &&
      shown.every(({ kind }) => kind === "item") &&
      [last, ...shown].every((sentence) => !says(sentence, "you", "condition", "event", "later", "wait")),
    examples: ["Here's what I'll do:\n1. Extract the parser\n2. Add tests"],
  },
  {
    name: "promise-kept-below",
    kind: "finished",
    applies: ({ last, shown }) => shown.length > 0 && promises(last),
    examples: ["Let me write the commit message:\n\n```\nFix the date parser\n```"],
  },
  {
    name: "dangling-colon",
    kind: "stalled",
    applies: ({ closing }) => endsInColon(closing.at(-1)),
    examples: ["The import is fixed. Now the router:"],
  },
  {
    name: "standing-promise",
    kind: "finished",
    applies: ({ last, beforeLast }) => last !== undefined && promises(last) && isForLater(last, beforeLast),
    examples: ["From now on I'll run the linter first.", "If it flakes, I'll add a retry.", "Got it. I'll run tests."],
  },
  {
    name: "later-work",
    kind: "finished",
    applies: ({ last, beforeLast }) =>
      (says(last, "pointer") && !promises(last)) || (says(beforeLast, "advice") && !actsNow(last) && promises(last)),
    examples: ["Next step: add your API key.", "You'll need to rotate the key. I'll update the config."],
  },
  {
    name: "announced-step",
    kind: "stalled",
    applies: ({ last }) => promises(last),
    examples: [
      "I'll now run the tests.",
      "Let me fix the import. It points at the old path.",
      "Let me see whether anything else calls it.",
    ],
  },
  {
    name: "step-without-speaker",
    kind: "stalled",
    applies: ({ last, beforeLast, shown }) => shown.length === 0 && isOwnStep(last) && !says(beforeLast, "advice"),
    examples: ["Continuing with the next step.", "The snapshot is stale. Regenerating it."],
  },
  {
    name: "completion",
    kind: "finished",
    applies: ({ closing, last }) => closing.some(reportsDone) || says(last, "refuses"),
    examples: ["Committed. Working tree clean.", "It is pushed. Undoing it would need a force-push.", "I won't do it."],
  },
];

function reportsFinishedWork({ sentences, closing, questions, writtenCall }: Ending): boolean {
  const holdsBack = closing.some(
    (sentence) => says(sentence, "unfinished", "wait") || isRequest(sentence) || promises(sentence),
  );
  const onlyCourtesy = questions.every((question) => says(question, "courtesy"));
  return !writtenCall && !holdsBack && (onlyCourtesy || sentences().some(reportsDone));
}
