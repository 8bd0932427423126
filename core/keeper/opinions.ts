import type { ToolCall } from "../../ports/transcript.ts";
import type { Evidence } from "../policies/policy.ts";
import { firstWordOf } from "../side-requests/first-word.ts";
import { askAboutRun, type OpinionPorts, type RunQuestion } from "../side-requests/opinion.ts";

/* The questions that we put to the model about its own run. Each may follow the conversation, or quotations from it. */

const VERDICT = `The agent's run stopped at its last reply. Should it be told to go on?
Weigh all that the user has said, the project's instructions and any mode that is in force, such as a plan mode.
LEAVE: they tell the agent to stop or pause here, to go one step at a time, or only to plan, explain, show or answer. Or the agent needs something from the user. Or the reply is the very text that the user asked for, even if it looks like a tool call, an error message or a promise.
STALLED: the user wants work done now that the agent has not done. That includes a step or a tool call that it wrote down and did not carry out, an empty reply with the task still open, and a server's error message standing where the agent's reply should be.
Your first word is STALLED or LEAVE, in English.`;

const CLOSING = `The agent's run stopped at its last reply. How does the user's latest request stand? Go by what the conversation and the reply show.
DONE: the request is met, or the agent stopped where it was told to. A finding that something is broken is an answer, if finding out was the request. An offer of extras that were not requested, such as a push, changes nothing, and nor do questions that are part of what was asked for, as in a quiz, a translation or a draft.
MORE: part of the request is still to do, and nothing keeps the agent from doing it.
FAILED: the agent says that it could not do what was asked, or will not.
ASKING: it needs an answer, a file or a decision from the user, with or without a question mark. Or it only asks whether to go on with the task.
CONSENT: it cannot meet the request without the user's permission or choice for something destructive, costly or public, such as deleting data, spending money, pushing, deploying or sending. Where ASKING fits too, say CONSENT.
Your first word is DONE, MORE, FAILED, ASKING or CONSENT, in English.`;

const LOOP = `Is the agent going round in circles?
WORKING: the calls are made on purpose and bring the task nearer, even if their results look alike. Examples: pressing a key many times, polling for something that is under way, running a flaky test again and again as asked, or trying the items of a list of which most fail.
STUCK: it tries the same thing, or small variations of it, and learns nothing new, so that going on will not help.
Your first word is STUCK or WORKING, in English.`;

/** The words that answer each question, in lower case. */
const OPINIONS = {
  verdict: ["stalled", "leave"],
  closing: ["done", "more", "failed", "asking", "consent"],
  loop: ["stuck", "working"],
} as const;

export function verdictQuestion(reply: string): RunQuestion {
  return { purpose: "verdict", instructions: VERDICT, reply: orEmpty(reply) };
}

/** `hasChanges` is undefined where the run's files are not tracked. */
export function closingQuestion(reply: string, hasChanges?: boolean): RunQuestion {
  const unchanged =
    "No file in the repository has changed since the task began, which matters only if the request was to change one.\n";
  return {
    purpose: "closing",
    instructions: `${hasChanges === false ? unchanged : ""}${CLOSING}`,
    reply: orEmpty(reply),
  };
}

/** `finding` says what the calls have been doing, as in "20 calls in a row have failed". */
export function loopQuestion(finding: string, calls: readonly ToolCall[]): RunQuestion {
  return { purpose: "loop", instructions: `In the agent's run, ${finding}. ${LOOP}`, calls };
}

/** The word with which the model answers, or "none". Never rejects. */
export async function askOpinion<Topic extends keyof typeof OPINIONS>(
  topic: Topic,
  question: RunQuestion,
  ports: OpinionPorts,
  signal: AbortSignal,
): Promise<Evidence[Topic]> {
  return firstWordOf<string>(await askAboutRun(question, ports, signal), OPINIONS[topic]) as Evidence[Topic];
}

function orEmpty(reply: string): string {
  return reply.trim() || "(the reply was empty)";
}
