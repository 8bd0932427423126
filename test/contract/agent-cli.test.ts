import { describe, onTestFinished, test } from "vitest";
import { type AgentAct, scriptedAgent } from "../../adapters/fake/agent-cli.ts";
import { agentCliContract } from "../../adapters/fake/contracts/agent-cli.ts";
import { type Act, museOnStandIn } from "../fixtures/muse/index.ts";

describe("the scripted agent", () => {
  const cases = agentCliContract(() => {
    const agent = scriptedAgent();
    const promptsIn = (id: string) =>
      (agent.memory.get(id) ?? []).filter((text) => agent.turns.some(({ prompt }) => prompt === text));
    return { agent, model: "any", cwd: "/project", willDo: agent.willDo, promptsIn };
  });
  for (const { name, run } of cases) test(name, run);
});

describe("the Muse adapter, on the stand-in", () => {
  const cases = agentCliContract(() => {
    const muse = museOnStandIn(onTestFinished);
    return { ...muse, model: "muse-spark", cwd: muse.places.home, willDo: (act) => muse.willDo(translate(act)) };
  });
  for (const { name, run } of cases) test(name, run, 30_000);
});

function translate(act: AgentAct): Act {
  if (act === "refuse") return { refuse: true };
  if (act === "hang") return { hang: "working" };
  return "fail" in act && act.accepted === false ? { stderr: act.fail } : act;
}
