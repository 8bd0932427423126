import { type AgentAct, scriptedAgent } from "../../../adapters/fake/agent-cli.ts";
import { memorySession } from "../../../adapters/fake/session.ts";
import { createHandoff, type HandoffRequest } from "../../../core/handoff/index.ts";
import type { Draft, Entry, Reply } from "../../../ports/transcript.ts";

export const user = (text: string): Draft => ({ kind: "user", text });
export const note = (text: string): Draft => ({ kind: "note", type: "nudge", text });
export const result = (text: string): Draft => ({ kind: "result", callId: "c", tool: "bash", text, isError: false });
export const shell = (text: string, hidden = false): Draft => ({ kind: "shell", command: "ls", text, private: hidden });
export const summary = (text: string, firstKeptId: string | null): Draft => ({
  kind: "summary",
  text,
  firstKeptId,
  byExtension: true,
});
export const reply = (text: string, more: Partial<Reply> = {}): Draft => ({
  kind: "reply",
  text,
  calls: [],
  stop: "stop",
  model: { provider: "other", id: "model" },
  ...more,
});

/** A host with one session and a scripted outside agent. */
export function world() {
  const agent = scriptedAgent();
  const self = {
    agent,
    session: memorySession({ cwd: "/project" }),
    permissions: { sandbox: true, trustWorkspace: false },
    add: (...drafts: Draft[]) => self.session.append(...drafts),

    /** A new process, on these entries. With a new id it is a fork. */
    restart(entries: readonly Entry[] = self.session.entries(), id = self.session.id, cwd = self.session.cwd) {
      const leaf = self.session.branch().at(-1)?.id ?? null;
      self.session = memorySession({ id, cwd, entries: JSON.parse(JSON.stringify(entries)) });
      if (entries.some((entry) => entry.id === leaf)) self.session.moveTo(leaf);
      handoff = createHandoff(agent, self.session);
    },

    /** Has the agent take a turn, saves its reply, and returns the last prompt that it was sent. */
    async turn(acts: AgentAct[] = [{ reply: "Done." }], more: Partial<HandoffRequest> = {}) {
      const stop = new AbortController();
      agent.willDo(...acts);
      const request = { model: "m", effort: "low", pulseMs: 1000, signal: stop.signal } as const;
      const { ending } = await handoff(
        { ...request, permissions: self.permissions, instructions: () => "Use tabs.", ...more },
        () => acts.includes("hang") && stop.abort(),
      );
      const stopped = ({ completed: "stop", aborted: "aborted", failed: "error", refused: "error" } as const)[
        ending.kind
      ];
      const model = { provider: agent.id, id: "m" };
      self.add(reply(ending.kind === "completed" ? ending.text : "", { stop: stopped, model }));
      return agent.turns.at(-1)!.prompt;
    },

    ask(text: string, ...acts: AgentAct[]) {
      self.add(user(text));
      return self.turn(acts.length > 0 ? acts : undefined);
    },

    /** The conversation of each turn, as a letter in order of first use. */
    conversations() {
      const ids = agent.turns.map((turn) => turn.conversation?.id);
      return ids.map((id) => "ABCDEFGH"[[...new Set(ids)].indexOf(id)]).join("");
    },
  };
  let handoff = createHandoff(agent, self.session);
  return self;
}

/** The text in each tag of this name. */
export const inside = (tag: string, prompt: string) =>
  [...prompt.matchAll(new RegExp(`<${tag}(?: [^>]*)?>\\n(.*?)\\n</${tag}>`, "gs"))].map((match) => match[1]!);
