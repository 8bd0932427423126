import { lstat, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AgentTurn } from "../../ports/agent-cli.ts";
import type { ProcessRunner } from "../../ports/process-runner.ts";

const PRIVATE = { mode: 0o600 };
/** A folder is named for the process that made it. */
const FOLDER_NAME = /^pi-stamina-muse-(\d+)-\w{6}$/;

export interface TurnFiles {
  folder: string;
  prompt: string;
  images: string[];
  /** Removes the prompt ahead of the rest. Never throws. */
  dropPrompt(): void;
}

/** Puts the prompt and its images where only this user can read them, for as long as `use` runs. */
export async function withTurnFiles<T>(
  tmpDir: string,
  { prompt, images }: AgentTurn,
  use: (files: TurnFiles) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpDir, `pi-stamina-muse-${process.pid}-`));
  try {
    const files: TurnFiles = {
      folder,
      prompt: join(folder, "prompt.md"),
      images: [],
      dropPrompt: () => void remove(files.prompt),
    };
    await writeFile(files.prompt, prompt, PRIVATE);
    for (const { data, mimeType } of images) {
      const ending = /^image\/([a-z0-9]{1,8})$/i.exec(mimeType)?.[1] ?? "png";
      const path = join(folder, `image-${files.images.length + 1}.${ending}`);
      await writeFile(path, data, { ...PRIVATE, encoding: "base64" });
      files.images.push(path);
    }
    return await use(files);
  } finally {
    await remove(folder);
  }
}

/** Removes the folders of processes that Ctrl+C or a kill ended in the middle of a turn. Never rejects. */
export async function removeAbandonedFiles(tmpDir: string, processes: Pick<ProcessRunner, "isAlive">): Promise<void> {
  for (const name of await readdir(tmpDir).catch(() => [])) {
    const pid = FOLDER_NAME.exec(name)?.[1];
    if (!pid) continue;
    const folder = join(tmpDir, name);
    const found = await lstat(folder).catch(() => undefined);
    const isOurs = found?.isDirectory() && found.uid === (process.getuid?.() ?? found.uid);
    if (found && isOurs && !processes.isAlive(Number(pid), found.mtimeMs)) await remove(folder);
  }
}

/** A file that cannot be removed must not cost the reply. */
function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 2 }).catch(() => undefined);
}
