import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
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
import { followProgress } from "../../core/report/progress.ts";
import { replaySession } from "../../core/report/replay/index.ts";
import { readChronicle } from "../../core/report/saved.ts";
import { defaultSettings } from "../../core/settings/schema.ts";
import { CLI } from "../lab/launch.ts";
import { atMost, type Figure, inTurns } from "./figure.ts";
import { LINEAR, MB, parseEveryLine, PARSING, quickest, writeSession } from "./sessions.ts";

const ROUNDS = 5;
const PUBLIC = path.resolve(import.meta.dirname, "../../../shared/data/public-sessions");

/** `report`, `watch`, `replay` and `scan` on generated sessions. Needs about 450 MB in the temporary folder. */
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
      readChronicle(
        { id: "bench", path: file, cwd: dir },
        { archive, profile, companions: [], processes: systemProcesses, clock: systemClock },
      );
    const scan = (limit: number) => () => {
      const args = [CLI, "scan", "--limit", `${limit}`, "--session-dir", path.join(dir, "many")];
      return execFileSync(process.execPath, args, { env: { HOME: dir } });
    };
    const command =
      (...args: string[]) =>
      () =>
        execFileSync(process.execPath, [CLI, ...args], { env: { HOME: dir } });
    const firstLine = (file: string) => async () => {
      const child = spawn(process.execPath, [CLI, "watch", file], { env: { HOME: dir } });
      await once(child.stdout, "data");
      child.kill();
    };
    const thousandLooks = async (file: string) => {
      const readNew = await archive.follow!(file, followProgress({ profile, companions: [] }));
      await readNew();
      return async () => {
        for (let look = 0; look < 1000; look++) {
          fs.appendFileSync(file, `{"type":"custom","id":"look-${look}"}\n`);
          await readNew();
        }
      };
    };
    const ended = writeSession(dir, "ended", { bytes: 100 * MB, finished: true });
    const small = writeSession(dir, "small", { bytes: MB / 10 });
    const real = fs.existsSync(PUBLIC) ? repeated(PUBLIC, path.join(dir, "public.jsonl"), 100 * MB) : undefined;
    return [
      ...(real
        ? [
            atMost(
              2,
              "replay of real sessions at 100 MB",
              PARSING,
              await compare(replay(real), () => parseEveryLine(real)),
            ),
          ]
        : []),
      atMost(1.5, "replay at 0.1 MB", "report", await compare(command("replay", small), command("report", small))),
      atMost(1.5, "replay at 100 MB", PARSING, await compare(replay(large), parse)),
      atMost(LINEAR, "replay at 100 MB", "10 MB", await compare(replay(large), replay(tenth))),
      atMost(1.5, "report at 100 MB", PARSING, await compare(report(large), parse)),
      atMost(LINEAR, "report at 100 MB", "10 MB", await compare(report(large), report(tenth))),
      atMost(
        1.2,
        "report --markdown at 0.1 MB",
        "--json",
        await compare(command("report", "--markdown", small), command("report", "--json", small)),
      ),
      atMost(
        1.2,
        "report --markdown at 100 MB",
        "--json",
        await compare(command("report", "--markdown", large), command("report", "--json", large)),
      ),
      atMost(1.3, "watch's first line at 100 MB", "0.1 MB", await compare(firstLine(large), firstLine(small))),
      atMost(
        1.3,
        "watch to its end at 100 MB",
        "report --json",
        await compare(command("watch", ended), command("report", "--json", ended)),
      ),
      atMost(1, "watch to its end at 100 MB", "A second", [await quickest(command("watch", ended)), 1000]),
      atMost(
        1.3,
        "watch's next 1,000 entries at 100 MB",
        "0.1 MB",
        await compare(await thousandLooks(large), await thousandLooks(small)),
      ),
      atMost(LINEAR, "scan of 100 sessions", "10 sessions", await compare(scan(100), scan(10))),
    ];
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}

/** One session of at least `bytes` that holds the entries of a folder's sessions, over and over. */
function repeated(folder: string, file: string, bytes: number): string {
  const lines = fs
    .globSync(`${folder}/*.jsonl`)
    .flatMap((name) => fs.readFileSync(name, "utf8").trim().split("\n").slice(1));
  const written = [JSON.stringify({ type: "session", version: 3, id: "public", cwd: folder })];
  for (let size = 0, n = 0; size < bytes; n++) {
    const { type, id: _id, parentId: _parentId, ...rest } = JSON.parse(lines[n % lines.length]);
    written.push(JSON.stringify({ type, id: `e${n}`, parentId: n > 0 ? `e${n - 1}` : null, ...rest }));
    size += written[n + 1].length;
  }
  fs.writeFileSync(file, `${written.join("\n")}\n`);
  return file;
}
