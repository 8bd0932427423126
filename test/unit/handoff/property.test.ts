import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { AgentAct } from "../../../adapters/fake/agent-cli.ts";
import { contextOf } from "../../../core/session/context.ts";
import { note, reply, result, shell, summary, user, world } from "./world.ts";

const ASKING = "ask ask ask fail fail-early abort refuse crash other other loop queue".split(" ");
const KINDS = [...ASKING, ..."retry shell private note tree tree fork restart compact lose sandbox".split(" ")];
const marksIn = (texts: string[]) => texts.join(" ").match(/#\d+#/g) ?? [];

// Twenty steps of short messages stay within the fold's bounds, so nothing at all may be missing.
test("the agent holds the branch's messages once each, and nothing from another branch", async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.nat(999)), { maxLength: 20, size: "max" });
  await fc.assert(fc.asyncProperty(steps, play), { seed: 5, numRuns: 4000 });
}, 60_000);

async function play(steps: [string, number][]) {
  const host = world();
  const owners = new Map<string, string>();
  let count = 0;
  const mark = () => `#${++count}#`;

  async function turn(...acts: AgentAct[]) {
    await host.turn(acts);
    const id = host.agent.turns.at(-1)!.conversation!.id;
    expect(owners.get(id) ?? host.session.id).toBe(host.session.id);
    owners.set(id, host.session.id);
    const branch = host.session.branch();
    const held = marksIn(host.agent.memory.get(id) ?? []);
    const onBranch = marksIn(
      branch.flatMap((one) => ("text" in one && !("private" in one && one.private) && one.text) || []),
    );
    expect(held).toEqual([...new Set(held)]);
    expect(onBranch).toEqual(expect.arrayContaining(held));

    const last = acts.at(-1) ?? "refuse";
    if (last !== "hang" && (typeof last === "string" || ("fail" in last && last.accepted === false))) return;
    // A summary need not be held by an agent that holds what it stands for.
    const context = contextOf(branch);
    const needed = marksIn(context.map((message) => (message.kind === "summary" ? "" : message.text)));
    expect(held).toEqual(expect.arrayContaining(needed));
    const summaries = branch.flatMap((one, at) => (one.kind === "summary" ? { text: one.text, at } : []));
    const heldSummary = summaries.findLast(({ text }) => held.includes(text));
    const since = branch.slice(heldSummary?.at ?? 0).filter((one) => one.kind === "user" || one.kind === "reply");
    expect(held).toEqual(expect.arrayContaining(marksIn(since.map((one) => one.text))));
  }

  for (const [kind, pick] of [...steps, ["ask", 0] as const]) {
    const entries = host.session.entries();
    const branch = host.session.branch();
    if (ASKING.includes(kind)) host.add(user(mark()));
    if (kind === "ask" || kind === "retry") await turn({ reply: mark() });
    if (kind === "fail" || kind === "fail-early") await turn({ fail: "Broken", accepted: kind === "fail" });
    if (kind === "abort") await turn("hang");
    if (kind === "refuse") {
      const before = host.agent.turns.length;
      await host.turn(["refuse", "refuse"]);
      if (host.agent.turns.length === before + 1) await turn(); // A new conversation is not tried twice: use up the act.
    }
    if (kind === "crash") {
      await turn("hang");
      host.restart(host.session.entries().slice(0, -1 - (pick % 2)));
    }
    if (kind === "other") host.add(reply(mark()));
    if (kind === "loop") host.add(reply(mark(), { stop: "toolUse" }), result(mark()));
    if (kind === "shell" || kind === "private") host.add(shell(mark(), kind === "private"));
    if (kind === "note") host.add(note(mark()));
    if (kind === "tree") host.session.moveTo(entries[pick % (entries.length + 1)]?.id ?? null);
    if (kind === "fork") host.restart(renumbered(branch.slice(0, pick % (branch.length + 1))), mark());
    if (kind === "restart") host.restart();
    if (kind === "compact") {
      const context = contextOf(branch).filter((message) => message.kind !== "summary");
      host.add(summary(mark(), context[pick % (context.length + 1)]?.id ?? null));
    }
    if (kind === "lose") host.agent.memory.clear();
    if (kind === "sandbox") host.permissions = { ...host.permissions, sandbox: !host.permissions.sandbox };
  }
}

/** The fake session numbers new entries by their count, so those of a fork must move out of the way. */
function renumbered<T>(entries: T): T {
  return JSON.parse(JSON.stringify(entries).replace(/"(f*e\d+)"/g, '"f$1"'));
}
