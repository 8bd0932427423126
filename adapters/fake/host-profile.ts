import type { Holder, HostProfile } from "../../ports/host-profile.ts";

export interface FakeProfile extends HostProfile {
  /** The sessions that this process holds, by id, with the boundary given for each. */
  readonly held: Map<string, number>;
  /** Set an entry to have another process hold that session. */
  readonly heldElsewhere: Map<string, Holder>;
  /** What `tellModel` was given. */
  readonly told: { type: string; text: string }[];
}

/** A host whose tools are named for their use: `shell`, `read`, `change`, `search`, `question`, `agent` and `poll`. */
export function fakeProfile(overrides: Partial<HostProfile> = {}): FakeProfile {
  const held = new Map<string, number>();
  const heldElsewhere = new Map<string, Holder>();
  const told: FakeProfile["told"] = [];

  return {
    useOf({ tool, args: { command, path } }) {
      if (tool === "shell" && typeof command === "string") return { kind: tool, command };
      if ((tool === "read" || tool === "change") && typeof path === "string") return { kind: tool, path };
      if (tool === "search" || tool === "question" || tool === "agent" || tool === "poll") return { kind: tool };
      return { kind: "other" };
    },
    wasAborted: (failed) => (failed.kind === "reply" ? failed.error : failed.text) === "aborted",
    commands: { compact: ":compact", recover: ":recover" },
    holders: {
      hold(sessionId, boundary) {
        held.set(sessionId, boundary);
        return () => void held.delete(sessionId);
      },
      holderOf: (sessionId) => heldElsewhere.get(sessionId),
    },
    tellModel: (type, text) => void told.push({ type, text }),
    ...overrides,
    held,
    heldElsewhere,
    told,
  };
}
