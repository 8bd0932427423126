import { at, batch, firstOf, killPi, limited, type Scenario, STALL } from "../lab/index.ts";

export type Story = { title: string; command: string; scenario: Scenario & { steps: number } };

export const STORIES: Story[] = [
  {
    title: "The model stalls, and later hits a usage limit",
    command: "pi -p with pi-stamina",
    scenario: { steps: 6, agent: firstOf(at(2, STALL), limited(4, 3)) },
  },
  {
    title: "One batch of tool output is larger than the context window",
    command: "pi -p with pi-stamina",
    scenario: { steps: 9, model: "small", agent: at(3, batch(4, 4)) },
  },
  {
    title: "Pi is killed in the middle of a command",
    command: "pi-stamina run",
    scenario: { steps: 5, mode: "run", agent: at(2, killPi(3)) },
  },
];
