import assert from "node:assert/strict";
import type { AgentCli, AgentEvent, AgentTurn } from "../../../ports/agent-cli.ts";
import type { AgentAct } from "../agent-cli.ts";
import { casesOf, type ContractCase } from "./case.ts";

export interface AgentCliSubject {
  agent: AgentCli;
  model: string;
  /** A folder that the agent may work in. */
  cwd: string;
  /** Arranges what the agent does with its next turn. */
  willDo(act: AgentAct): void;
  /** The prompts that a conversation holds, in order. */
  promptsIn(conversationId: string): string[];
}

/** What every `AgentCli` must do. */
export function agentCliContract(make: () => AgentCliSubject | Promise<AgentCliSubject>): ContractCase[] {
  return casesOf(async () => driver(await make()), {
    async "accepts a turn once, then streams the reply whole"({ take }) {
      const reply = "Grüße, 世界 🌍\n\nDone.";
      const { ending, events, untouched } = await take({ reply });
      const told = events.filter(({ kind }) => kind === "accepted" || kind === "text");
      assert.deepEqual(ending, { kind: "completed", text: reply });
      assert.equal(untouched, false);
      assert.equal(
        told.findLastIndex(({ kind }) => kind === "accepted"),
        0,
      );
      assert.equal(told.map((event) => (event.kind === "text" ? event.text : "")).join(""), reply);
    },

    async "remembers a conversation from its first turn, and keeps it apart from others"({ take, subject, id }) {
      const other = subject.agent.newConversationId();
      assert.notEqual(other, id);
      assert.equal(await subject.agent.remembers(id), false);
      await take({ reply: "one" }, { prompt: "first" });
      await take({ reply: "two" }, { prompt: "--second $(x) 'é'\n" });
      assert.equal(await subject.agent.remembers(id), true);
      assert.equal(await subject.agent.remembers(other), false);
      assert.deepEqual(subject.promptsIn(id), ["first", "--second $(x) 'é'\n"]);
    },

    async "counts the tools that it ran"({ take }) {
      assert.equal((await take({ reply: "ok", toolRuns: 2 })).toolRuns, 2);
    },

    async "answers a turn that has no conversation"({ take }) {
      const { ending } = await take({ reply: "a summary" }, { conversation: undefined });
      assert.deepEqual(ending, { kind: "completed", text: "a summary" });
    },

    async "reports a failure after acceptance with its cause"({ take }) {
      const { ending, events, untouched } = await take({ fail: "the disk caught fire" });
      assert.match(ending.kind === "failed" ? ending.error : ending.kind, /the disk caught fire/);
      assert.ok(events.some(({ kind }) => kind === "accepted"));
      assert.equal(untouched, false);
    },

    async "leaves the conversation untouched when it fails to start, or refuses"({ take, subject, id }) {
      const failed = await take({ fail: "no fuel", accepted: false });
      const refused = await take("refuse");
      assert.deepEqual([failed.ending.kind, refused.ending.kind], ["failed", "refused"]);
      assert.ok(failed.untouched && refused.untouched);
      assert.ok(![...failed.events, ...refused.events].some(({ kind }) => kind === "accepted"));
      assert.deepEqual(subject.promptsIn(id), []);
    },

    async "ends as aborted when told to stop, and can then be resumed"({ take }) {
      const stop = new AbortController();
      const stopped = await take("hang", { signal: stop.signal }, (event) => event.kind === "accepted" && stop.abort());
      assert.deepEqual([stopped.ending.kind, stopped.untouched], ["aborted", false]);
      assert.equal((await take({ reply: "back" })).ending.kind, "completed");
    },

    async "sends nothing when it is aborted beforehand"({ take, subject, id }) {
      const { ending, untouched } = await take({ reply: "never" }, { signal: AbortSignal.abort() });
      assert.deepEqual([ending.kind, untouched], ["aborted", true]);
      assert.deepEqual(subject.promptsIn(id), []);
    },
  });
}

function driver(subject: AgentCliSubject) {
  const id = subject.agent.newConversationId();
  const usual: AgentTurn = {
    prompt: "Hello",
    images: [],
    model: subject.model,
    effort: "low",
    conversation: { id, cwd: subject.cwd, sandbox: true, trustWorkspace: false },
    pulseMs: 1000,
    signal: new AbortController().signal,
  };
  const take = async (act: AgentAct, changes: Partial<AgentTurn> = {}, watch?: (event: AgentEvent) => unknown) => {
    const events: AgentEvent[] = [];
    subject.willDo(act);
    const outcome = await subject.agent.run({ ...usual, ...changes }, (event) => {
      events.push(event);
      watch?.(event);
    });
    return { ...outcome, events };
  };
  return { subject, id, take };
}
