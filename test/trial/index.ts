// Tries the questions that we put to a model. `capture` plays each case on real Pi and writes the request that goes
// out, under a name that gives nothing away. Have a model answer them, and give `score` a file of "name answer" lines.
//
//   node test/trial/index.ts capture held-out FOLDER
//   node test/trial/index.ts score held-out ANSWERS
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { bash, type Message, withLab } from "../lab/index.ts";
import type { Case } from "./case.ts";
import { HELD_OUT } from "./held-out.ts";
import { TUNING } from "./tuning.ts";

const [command, set, place] = process.argv.slice(2);
const cases = { tuning: TUNING, "held-out": HELD_OUT }[set];
if (!cases || !place) throw new Error("Usage: capture|score tuning|held-out FOLDER|ANSWERS");
const nameOf = (each: Case) => createHash("sha1").update(JSON.stringify(each)).digest("hex").slice(0, 6);

if (command === "score") score(cases, fs.readFileSync(place, "utf8"));
else {
  fs.mkdirSync(place, { recursive: true });
  for (const each of cases) {
    const messages = await capture(each);
    if (messages) fs.writeFileSync(path.join(place, `${nameOf(each)}.txt`), messages.map(show).join("\n\n"));
    else console.log(`The ${each.ask} question was not asked: ${each.prompt}`);
  }
}

function capture({ ask, prompt, rules, inGit, steps = [], reply = "" }: Case): Promise<Message[] | undefined> {
  const turns = [...steps.map(([shell]) => ({ calls: [bash(shell)] })), { text: reply }];
  const scenario = {
    mode: "run" as const,
    prompt,
    extensions: [path.join(import.meta.dirname, "scripted-shell.ts")],
    files: { "outputs.json": steps.map(([, output]) => output), ...(rules && { "project/AGENTS.md": rules }) },
    agent: () => turns.shift() ?? { text: "That is all." },
    verdict: () => ({ text: "LEAVE" }),
  };
  return withLab(scenario, async (lab) => {
    if (inGit) await execa({ cwd: lab.path("project") })`git init`;
    await lab.run({ env: { TRIAL_OUTPUTS: lab.path("outputs.json") } });
    return lab.requests(ask)[0]?.messages;
  });
}

function show({ role, text, calls = [] }: Message): string {
  return [`[${role}]`, text, ...calls.map(({ name, args }) => `call ${name} ${JSON.stringify(args)}`)].join("\n");
}

function score(all: Case[], file: string): void {
  const answers = new Map(file.split("\n").map((line) => line.split(/\W+/, 2) as [string, string]));
  for (const [ask, asked] of Map.groupBy(all, (each) => each.ask)) {
    const wrong = asked.filter((each) => answers.get(nameOf(each)) !== each.want);
    console.log(`${ask}: ${asked.length - wrong.length} of ${asked.length}`);
    for (const each of wrong) console.log(`  ${answers.get(nameOf(each))}, not ${each.want}: ${each.prompt}`);
  }
  console.log(`${new Set(all.map(({ language }) => language)).size} languages`);
}
