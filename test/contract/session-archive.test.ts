import fs from "node:fs";
import { describe, test } from "vitest";
import { type SampleSession, sessionArchiveContract } from "../../adapters/fake/contracts/session-archive.ts";
import { memoryArchive } from "../../adapters/fake/session-archive.ts";
import { piSessionFiles } from "../../adapters/pi/session-files/index.ts";
import { piCall, piLines, piResult, placed, PLACES, scratchFolder, step, user } from "../unit/recovery/builders.ts";

describe("the archive in memory", () => {
  const cases = sessionArchiveContract(() => {
    const archive = memoryArchive();
    function save({ id, cwd, request, results }: SampleSession) {
      const steps = Object.entries(results).map(([tool, text]) => step({ id: tool, tool, args: {} }, text));
      archive.save({ path: `/${id}`, id, cwd, entries: placed(user(request), ...steps) });
      return `/${id}`;
    }
    return { archive, save };
  });
  for (const { name, run } of cases) test(name, run);
});

describe("Pi's session files", () => {
  const cases = sessionArchiveContract(() => {
    const agentDir = scratchFolder();
    let saves = 0;
    function save({ id, cwd, request, results }: SampleSession) {
      const folder = `${agentDir}/sessions/--${cwd.slice(1)}--`;
      const steps = Object.entries(results).flatMap(([tool, text]) => [piCall(tool, tool), piResult(tool, tool, text)]);
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(
        `${folder}/${id}.jsonl`,
        piLines({ id, cwd }, { role: "user", content: request }, ...steps).join("\n"),
      );
      fs.utimesSync(`${folder}/${id}.jsonl`, ++saves, saves);
      return `${folder}/${id}.jsonl`;
    }
    return { archive: piSessionFiles({ ...PLACES, agentDir }), save };
  });
  for (const { name, run } of cases) test(name, run);
});
