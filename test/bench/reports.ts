import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { piProfile } from "../../adapters/pi/profile.ts";
import { piSessionFiles } from "../../adapters/pi/session-files/index.ts";
import { systemClock } from "../../adapters/system/clock.ts";
import { systemPlaces } from "../../adapters/system/places.ts";
import { systemProcesses } from "../../adapters/system/process-runner.ts";
import { genericProfile } from "../../adapters/system/profile.ts";
import { POLICIES } from "../../composition/policies.ts";
import { replaySession } from "../../core/report/replay/index.ts";
import { readChronicle } from "../../core/report/saved.ts";
import { defaultSettings } from "../../core/settings/schema.ts";
import { CLI } from "../lab/launch.ts";
import { atMost, type Figure, inTurns } from "./figure.ts";
import { LINEAR, MB, parseEveryLine, PARSING, quickest, writeSession } from "./sessions.ts";

const ROUNDS = 5;

/** `report`, `replay` and `scan` on generated sessions. Needs about 250 MB in the temporary folder. */
export async function reportFigures(): Promise<Figure[]> {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-bench-"));
  const places = { ...systemPlaces({}), home: dir, agentDir: dir };
  const profile = piProfile(genericProfile, places);
  const archive = piSessionFiles(places);
  const compare = (ours: () => unknown, baseline: () => unknown) =>
    inTurns(
      ROUNDS,
      () => quickest(ours, 1),
      () => quickest(baseline, 1),
    );

  try {
    const [tenth, large] = [10, 100].map((size) => writeSession(dir, `${size}mb`, { bytes: size * MB }));
    for (let copy = 0; copy < 100; copy++) writeSession(path.join(dir, "many"), `copy-${copy}`, { bytes: MB });

    const parse = () => parseEveryLine(large);
    const replay = (file: string) => () =>
      replaySession(archive, file, { policies: POLICIES, settings: defaultSettings(), profile });
    const report = (file: string) => () =>
      readChronicle({ id: "bench", path: file, cwd: dir }, { archive, profile, companions: [], processes: systemProcesses, clock: systemClock });
    const scan = (limit: number) => () => {
      const args = [CLI, "scan", "--limit", `${limit}`, "--session-dir", path.join(dir, "many")];
      return execFileSync(process.execPath, args, { env: { HOME: dir } });
    };
    return [
      atMost(1.5, "replay at 100 MB", PARSING, await compare(replay(large), parse)),
      atMost(LINEAR, "replay at 100 MB", "10 MB", await compare(replay(large), replay(tenth))),
      atMost(1.5, "report at 100 MB", PARSING, await compare(report(large), parse)),
      atMost(LINEAR, "report at 100 MB", "10 MB", await compare(report(large), report(tenth))),
      atMost(LINEAR, "scan of 100 sessions", "10 sessions", await compare(scan(100), scan(10))),
    ];
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}
