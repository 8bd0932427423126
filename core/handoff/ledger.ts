import type { Conversation } from "../../ports/agent-cli.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Entry } from "../../ports/transcript.ts";
import { isObject } from "../support/unknown.ts";

const HANDOFF_RECORD = "stamina:handoff";

/**
 * - `offered`: a turn is about to be sent. Where nothing follows, the host died, and nobody knows what the agent holds.
 * - `accepted`: the agent holds the branch up to `seenId`.
 * - `withdrawn`: the turn never arrived, so `seenId` is what it was before.
 * - `abandoned`: the conversation is of no more use.
 */
export type HandoffState = "offered" | "accepted" | "withdrawn" | "abandoned";

interface HandoffRecord {
  version: 1;
  state: HandoffState;
  agent: string;
  /** The host's session. A fork copies these records, and must not share the conversation. */
  session: string;
  conversation: Conversation;
  seenId: string | null;
}

/** A conversation that holds this branch up to an entry, its own replies, and nothing else. */
export interface Bookmark {
  conversation: Conversation;
  seenId: string;
}

export interface HandoffLedger {
  /** Where the active branch can be taken up again, if anywhere. */
  bookmark(): Bookmark | undefined;
  /** Throws when the session cannot be saved. */
  note(state: HandoffState, conversation: Conversation, seenId: string | null): void;
}

/** What each of an agent's conversations has seen of a session. It is all kept in the session, so it survives restarts. */
export function ledgerOf(session: SessionStore, agent: string): HandoffLedger {
  /** The last word on each conversation, from any branch. The whole session is read for it once. */
  let latest: Map<string, HandoffRecord> | undefined;

  function read(entry: Entry | undefined): HandoffRecord | undefined {
    if (entry?.kind !== "record" || entry.type !== HANDOFF_RECORD || !isRecord(entry.data)) return undefined;
    return entry.data.agent === agent && entry.data.session === session.id ? entry.data : undefined;
  }

  function lastWordOn({ id }: Conversation): HandoffRecord | undefined {
    latest ??= new Map(
      session.entries().flatMap((entry) => {
        const record = read(entry);
        return record ? [[record.conversation.id, record]] : [];
      }),
    );
    return latest.get(id);
  }

  /** The user went back to between a turn's acceptance and its reply. After a crash there is no reply anywhere. */
  function replyIsElsewhere(branch: readonly Entry[], acceptedAt: number): boolean {
    if (isAnswered(branch, acceptedAt, agent)) return false;
    const entries = session.entries();
    return isAnswered(entries, entries.lastIndexOf(branch[acceptedAt]!), agent);
  }

  return {
    bookmark() {
      const branch = session.branch();
      const acceptedAt = branch.findLastIndex((entry) => read(entry)?.state === "accepted");
      const accepted = read(branch[acceptedAt]);
      if (!accepted?.seenId) return undefined;
      const { conversation, seenId } = accepted;
      const last = lastWordOn(conversation);
      const standsThere = last?.seenId === seenId && (last.state === "accepted" || last.state === "withdrawn");
      if (!standsThere || replyIsElsewhere(branch, acceptedAt)) return undefined;
      const seenAt = branch.findLastIndex((entry) => entry.id === seenId);
      return seenAt < 0 || hasRetraction(branch, seenAt) ? undefined : { conversation, seenId };
    },

    note(state, conversation, seenId) {
      const record: HandoffRecord = { version: 1, state, agent, session: session.id, conversation, seenId };
      session.record(HANDOFF_RECORD, record);
      latest?.set(conversation.id, record);
    },
  };
}

/** A reply that comes after a later record, or a later request, belongs to a later turn. */
function isAnswered(entries: readonly Entry[], acceptedAt: number, agent: string): boolean {
  const isHandoff = (entry: Entry): boolean => entry.kind === "record" && entry.type === HANDOFF_RECORD;
  const next = entries
    .slice(acceptedAt + 1)
    .find((entry) => entry.kind === "reply" || entry.kind === "user" || isHandoff(entry));
  return next?.kind === "reply" && next.model?.provider === agent;
}

/** An edit has since hidden a user's message that the agent was given. Only a new conversation can forget it. */
function hasRetraction(branch: readonly Entry[], seenAt: number): boolean {
  const since = branch.slice(seenAt + 1);
  const hidden = new Set(
    since.flatMap((entry) => (entry.kind === "edit" && entry.text === null ? entry.targetId : [])),
  );
  for (const entry of since) hidden.delete(entry.id);
  return hidden.size > 0 && branch.some((entry) => entry.kind === "user" && hidden.has(entry.id));
}

function isRecord(data: unknown): data is HandoffRecord {
  return (
    isObject(data) && data.version === 1 && isObject(data.conversation) && typeof data.conversation.id === "string"
  );
}
