import type { SessionStore } from "../../ports/session-store.ts";
import type { ToolCall } from "../../ports/transcript.ts";
import type { Compactor } from "../compaction/compactor.ts";
import { shrink } from "../compaction/measuring/weight.ts";
import type { ReadJournal } from "../journal/reader.ts";
import { tagged } from "../text/quoting.ts";
import { askAside, SHORT_ANSWER, type SidePorts } from "./send.ts";

/** In tokens. */
const USER_WORDS = 500;
const REPLY_WORDS = 250;
const ANSWER = 400;

const JUDGE = "You give an opinion on a coding agent's run. You never do the work.";

/** A question about the run as it stands. */
export interface RunQuestion {
  purpose: "verdict" | "closing" | "loop";
  /** What to judge, and the words to answer with. It must make sense after the conversation and after quotations of it. */
  instructions: string;
  /** The text of the reply that is judged. The agent's last request does not hold it. */
  reply?: string;
  /** The calls that are judged, for a question that goes without the conversation. */
  calls?: readonly ToolCall[];
}

export interface OpinionPorts extends SidePorts {
  session: SessionStore;
  journal: ReadJournal;
  compactor: Compactor;
}

/** The model's answer, or undefined when there is none. Never rejects. */
export async function askAboutRun(
  { purpose, instructions, reply }: RunQuestion,
  ports: OpinionPorts,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { request } = ports.journal();
  const user = (request && ports.compactor.asSent(request)) ?? "(not available)";
  const body = [
    tagged("quoted", shrink(user, USER_WORDS), 'from="user"'),
    tagged("quoted", shrink((reply ?? "").slice(-REPLY_WORDS * 4).toWellFormed(), REPLY_WORDS), 'from="agent"'),
    instructions,
  ];
  const prompt = tagged("side_request", body.join("\n"), `purpose="${purpose}"`);
  const answer = await askAside({ purpose, system: JUDGE, prompt, maxTokens: ANSWER }, SHORT_ANSWER, ports, signal);
  return answer.ok ? answer.text : undefined;
}
