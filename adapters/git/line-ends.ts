/* Git may hold with LF what lies on disk with CRLF, or with a mix of both, and still call the file unchanged. */
import { fieldsOf, type RunGit } from "./command.ts";

/** With more, the whole tree has been checked out with CRLF, and copying it at every start would take too long. */
const MOST_COPIED = 2000;
const HAS_LINE_END_ATTRIBUTE = ":(exclude,attr:!text !eol !crlf)";

interface TrackedFile {
  path: string;
  id: string;
  /** On disk. */
  size: number;
}

/** The files whose size on disk is not the one that git has. The record copies them, as a mix cannot be rebuilt. */
export async function withOtherLineEnds(
  tracked: readonly TrackedFile[],
  configKeys: string,
  git: RunGit,
): Promise<string[]> {
  const convertsAll = configKeys.split("\0").includes("core.autocrlf");
  if (!convertsAll && !tracked.some(({ path }) => path.endsWith(".gitattributes"))) return [];
  const named = new Set(convertsAll ? [] : fieldsOf(await git(["ls-files", "-z", HAS_LINE_END_ATTRIBUTE])));
  const files = tracked.filter(({ path, id }) => id && (convertsAll || named.has(path)));
  if (files.length === 0) return [];

  const input = Buffer.from(files.map(({ id }) => `${id}\n`).join(""));
  const output = await git(["--no-replace-objects", "cat-file", "--buffer", "--batch-check=%(objectsize)"], { input });
  const sizes = output.toString().split("\n");
  const others = files.filter(({ size }, index) => size !== Number(sizes[index]));
  return others.length > MOST_COPIED ? [] : others.map(({ path }) => path);
}

/** A file's bytes from git's and from the size that it had, whatever the settings are now. Undefined for a mix. */
export function asOnDisk(blob: Buffer, size: number): Buffer | undefined {
  if (blob.length === size) return blob;
  const withCrlf = Buffer.from(blob.toString("latin1").replace(/\r?\n/g, "\r\n"), "latin1");
  return withCrlf.length === size ? withCrlf : undefined;
}
