import type {
  AgentCli,
  AgentEvent,
  AgentOutcome,
  AgentTurn,
  Conversation,
  Permissions,
} from "../../ports/agent-cli.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import { classifyProviderError } from "../reading/errors/index.ts";
import { type Bookmark, ledgerOf } from "./ledger.ts";
import { type Filters, missedOf } from "./missed.ts";
import { promptFor } from "./prompt.ts";

export interface HandoffRequest extends Filters, Pick<AgentTurn, "model" | "effort" | "pulseMs" | "signal"> {
  permissions: Permissions;
  /** The host's standing instructions, such as the project's context files. Asked for when a conversation opens. */
  instructions: () => string;
  /** Stands in for `agent.run`, for a host that watches or rewrites what is sent. */
  run?: AgentCli["run"];
}

/** Has the agent answer the active branch. One turn at a time. Rejects only when the session cannot be saved. */
export type Handoff = (request: HandoffRequest, onEvent: (event: AgentEvent) => void) => Promise<AgentOutcome>;

/**
 * Keeps an outside agent's memory equal to the session's active branch: it is sent what it has missed, once, and a
 * conversation that holds anything else is left for a new one. The host must append each reply with `agent.id` as
 * its provider.
 */
export function createHandoff(agent: AgentCli, session: SessionStore): Handoff {
  const ledger = ledgerOf(session, agent.id);

  async function resumable(permissions: Permissions): Promise<Bookmark | undefined> {
    const bookmark = ledger.bookmark();
    if (!bookmark) return undefined;
    const { id, cwd, sandbox, trustWorkspace } = bookmark.conversation;
    const unchanged =
      cwd === session.cwd && sandbox === permissions.sandbox && trustWorkspace === permissions.trustWorkspace;
    return unchanged && (await agent.remembers(id)) ? bookmark : undefined;
  }

  async function send(
    { permissions, instructions, view, sentForm, run = agent.run.bind(agent), ...turn }: HandoffRequest,
    bookmark: Bookmark | undefined,
    onEvent: (event: AgentEvent) => void,
  ): Promise<AgentOutcome> {
    const conversation = bookmark?.conversation ?? { id: agent.newConversationId(), cwd: session.cwd, ...permissions };
    const seenId = bookmark?.seenId ?? null;
    const branch = session.branch();
    const leafId = branch.at(-1)?.id ?? null;
    const missed = missedOf(branch, seenId, agent.id, { view, sentForm });
    const prompt = promptFor(missed, bookmark ? undefined : instructions());

    ledger.note("offered", conversation, leafId);
    const outcome = await run({ ...turn, ...prompt, conversation }, (event) => {
      if (event.kind === "accepted") noteIfPossible("accepted", conversation, leafId);
      onEvent(event);
    });
    if (outcome.untouched) noteIfPossible("withdrawn", conversation, seenId);
    else if (isFull(outcome)) noteIfPossible("abandoned", conversation, leafId);
    return outcome;
  }

  function noteIfPossible(
    state: "accepted" | "withdrawn" | "abandoned",
    to: Conversation,
    seenId: string | null,
  ): void {
    try {
      ledger.note(state, to, seenId);
    } catch {
      // The turn is under way and must not be lost. Left as offered, its conversation is never resumed.
    }
  }

  return async (request, onEvent) => {
    const bookmark = await resumable(request.permissions);
    const outcome = await send(request, bookmark, onEvent);
    const needsNewConversation = outcome.ending.kind === "refused" || (isFull(outcome) && outcome.toolRuns === 0);
    if (!bookmark || !needsNewConversation || request.signal.aborted) return outcome;
    const second = await send(request, undefined, onEvent);
    return { ...second, usage: [...outcome.usage, ...second.usage] };
  };
}

/** The agent's own memory has overflowed, which no compaction of the host's can cure. */
function isFull({ ending }: AgentOutcome): boolean {
  return ending.kind === "failed" && classifyProviderError({ message: ending.error, now: 0 }).kind === "overflow";
}
