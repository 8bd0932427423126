import type { AgentCli, AgentEnding, AgentOutcome, AgentTurn } from "../../ports/agent-cli.ts";

/** What an agent does with one turn. */
export type AgentAct =
  /** Accepts the turn and answers. */
  | { reply: string; toolRuns?: number }
  /** Fails, by default after it has accepted the turn. */
  | { fail: string; accepted?: boolean }
  /** Will not open the conversation. */
  | "refuse"
  /** Accepts the turn, and works until it is aborted. */
  | "hang";

export interface ScriptedAgent extends AgentCli {
  readonly turns: AgentTurn[];
  /** What each conversation holds: prompts and replies, in order. Delete one to make the agent lose it. */
  readonly memory: Map<string, string[]>;
  /** Adds acts for the coming turns. */
  willDo(...acts: AgentAct[]): void;
}

/** An outside agent that lives in memory. Records each turn, and throws on one that has no act. */
export function scriptedAgent(id = "fake-agent"): ScriptedAgent {
  const acts: AgentAct[] = [];
  const turns: AgentTurn[] = [];
  const memory = new Map<string, string[]>();

  function remember({ conversation }: AgentTurn, text: string): void {
    if (conversation) memory.set(conversation.id, [...(memory.get(conversation.id) ?? []), text]);
  }

  return {
    id,
    turns,
    memory,
    willDo: (...more) => void acts.push(...more),
    newConversationId: () => crypto.randomUUID(),
    remembers: async (conversationId) => memory.has(conversationId),

    async run(turn, onEvent) {
      if (turn.signal.aborted) return outcome({ kind: "aborted" }, true);
      const act = acts.shift();
      if (!act) throw new Error("Unscripted turn");
      turns.push(turn);
      if (act === "refuse") return outcome({ kind: "refused", error: "The conversation is in use" }, true);
      if (act !== "hang" && "fail" in act && act.accepted === false) {
        return outcome({ kind: "failed", error: act.fail }, true);
      }

      remember(turn, turn.prompt);
      onEvent({ kind: "accepted" });
      if (act === "hang") {
        if (!turn.signal.aborted) await new Promise((resolve) => turn.signal.addEventListener("abort", resolve));
        return outcome({ kind: "aborted" }, false);
      }
      if ("fail" in act) return outcome({ kind: "failed", error: act.fail }, false);
      remember(turn, act.reply);
      onEvent({ kind: "text", text: act.reply });
      return { ...outcome({ kind: "completed", text: act.reply }, false), toolRuns: act.toolRuns ?? 0 };
    },
  };
}

function outcome(ending: AgentEnding, untouched: boolean): AgentOutcome {
  return { ending, untouched, toolRuns: 0, usage: [] };
}
