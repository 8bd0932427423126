import { commitProject } from "../lab/git.ts";
import {
  at,
  bash,
  batch,
  type Lab,
  firstOf,
  killPi,
  type Launch,
  limited,
  type Scenario,
  STALL,
  task,
} from "../lab/index.ts";

export type Story = {
  title: string;
  command: string;
  scenario: Scenario & { steps: number };
  /** What differs in the run with pi-stamina. */
  helped?: Launch;
  /** What the user has done before the run. */
  prepare?: (lab: Lab) => unknown;
};

const CHECK = "grep -qx 4 progress";
const TEST = `import assert from "node:assert";
import fs from "node:fs";
assert.match(fs.readFileSync("progress", "utf8"), /4/);
`;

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
  {
    title: "The model says that all tests pass, with half of the work undone",
    command: `pi -p "/until ${CHECK}" with pi-stamina`,
    scenario: { steps: 4, agent: at(2, { text: "Done. All tests pass." }) },
    helped: { prompt: null, args: [`/until ${CHECK}`, task(4)] },
  },
  {
    title: "The model deletes the test that fails, so that the check passes",
    command: 'pi-stamina run --until "node --test"',
    prepare: commitProject,
    scenario: {
      steps: 4,
      mode: "run",
      runOptions: ["--until", "node --test"],
      files: { "project/steps.test.mjs": TEST },
      agent: firstOf(
        at(2, { calls: [bash("rm steps.test.mjs")] }),
        at(2, { text: "Done. All tests pass." }),
        ({ last }) => last.includes("the test was deleted") && { calls: [bash("git restore steps.test.mjs")] },
      ),
    },
  },
];
