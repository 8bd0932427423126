// `npm run bench [group…]`: every figure as a ratio to its baseline, measured in the same run.
import os from "node:os";
import { aiSdkFigures } from "./ai-sdk.ts";
import { compactionFigures } from "./compaction.ts";
import { finishingFigures } from "./finishing.ts";
import { handoffFigures } from "./handoff.ts";
import { liveFigures } from "./live.ts";
import { commandFigures, launchFigures, pauseFigures, tokenFigures, turnFigures } from "./pi.ts";
import { recoveryFigures } from "./recovery.ts";
import { reportFigures } from "./reports.ts";
import { workFigures } from "./work.ts";

const GROUPS = {
  finishing: finishingFigures,
  pause: pauseFigures,
  turns: turnFigures,
  launch: launchFigures,
  command: commandFigures,
  live: liveFigures,
  tokens: tokenFigures,
  compaction: compactionFigures,
  recovery: recoveryFigures,
  reports: reportFigures,
  work: workFigures,
  handoff: handoffFigures,
  "ai-sdk": aiSdkFigures,
};

const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !Object.hasOwn(GROUPS, name));
if (unknown.length > 0) {
  console.error(`No such group: ${unknown.join(", ")}. There are: ${Object.keys(GROUPS).join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${os.availableParallelism()} cores (${os.cpus()[0]?.model})\n`);
console.log("| Figure | Baseline | Ratio | Wanted |\n|---|---|---|---|");
for (const [name, measure] of Object.entries(GROUPS)) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  for (const { figure, baseline, ratio, wanted, holds } of await measure()) {
    console.log(`| ${figure} | ${baseline} | ${ratio.toPrecision(3)} | ${wanted}${holds ? "" : " (SHORT)"} |`);
    if (!holds) process.exitCode = 1;
  }
}
