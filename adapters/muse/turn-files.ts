import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AgentTurn } from "../../ports/agent-cli.ts";

const PRIVATE = { mode: 0o600 };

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
  const folder = await mkdtemp(join(tmpDir, "pi-stamina-muse-"));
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

/** A file that cannot be removed must not cost the reply. */
function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 2 }).catch(() => undefined);
}
