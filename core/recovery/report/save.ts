import type { FileSystem } from "../../../ports/file-system.ts";
import type { SavedSession } from "../../../ports/session-archive.ts";
import { messageOf } from "../../support/unknown.ts";
import type { Findings } from "../analysis/findings.ts";
import type { Machine } from "../ports.ts";
import { gatherEvidence } from "./evidence.ts";
import { slug } from "./markdown.ts";
import { renderReport } from "./render.ts";

const REPORTS = "/.ai-work/recover";
const WRITTEN_TOGETHER = 16;

interface SaveOptions {
  /** The session file beside which reports go when the places are off limits. Default: the source's. */
  besideFile?: string;
  signal?: AbortSignal;
}

/**
 * Saves the report, with the prompts and results beside it, in the session's working folder or failing that the
 * user's home. Undefined when there is no place where we may write.
 */
export async function saveReport(
  source: SavedSession,
  findings: Findings,
  machine: Machine,
  { besideFile = source.path, signal }: SaveOptions = {},
): Promise<{ path: string } | undefined> {
  const { clock, files, places } = machine;
  if (places.offLimits && !besideFile) return undefined;
  const attachments: [name: string, text: string][] = [];
  const evidence = await gatherEvidence(source, findings, machine, signal);
  const report = renderReport(evidence, (name, text) => attachments.push([name, text]));
  // Neither ids nor clocks can be trusted to differ between the sessions that share a folder.
  const time = new Date(clock.now()).toISOString().replaceAll(":", "-");
  const name = `${slug(source.id, 40)}-${time}-${crypto.randomUUID().slice(-12)}`;

  async function saveIn(reports: string): Promise<{ path: string }> {
    const folder = `${reports}/${name}`;
    signal?.throwIfAborted();
    // First, so that no session text is ever there for git to add. Last the report, so that it is never there alone.
    await files.writeText(`${folder}/.gitignore`, "*\n");
    for (let from = 0; from < attachments.length; from += WRITTEN_TOGETHER) {
      const batch = attachments.slice(from, from + WRITTEN_TOGETHER);
      await Promise.all(batch.map(([file, text]) => files.writeText(`${folder}/${file}`, text)));
    }
    await files.writeText(`${folder}/report.md`, report);
    return { path: `${folder}/report.md` };
  }

  const inProject = !places.offLimits && (await isSafeProject(source.cwd, files));
  // If the project cannot be written to, the other place is tried, and its failure is the one reported.
  const saved = inProject && (await saveIn(source.cwd + REPORTS).catch(() => undefined));
  if (saved) return saved;
  return saveIn(places.offLimits ? `${besideFile}.recover` : places.home + REPORTS).catch((error: unknown) => {
    throw new Error(`The recovery report could not be saved: ${messageOf(error)}`, { cause: error });
  });
}

/**
 * The session may be from another machine, and its folder is not ours to make. A link in it would let the repository
 * choose where we write.
 */
async function isSafeProject(cwd: string, files: FileSystem): Promise<boolean> {
  const looks = ["", "/.ai-work", REPORTS].map((path) => files.info(cwd + path));
  const [project, ...below] = await Promise.all(looks).catch(() => []);
  return project?.kind === "folder" && !below.some((info) => info?.isLink);
}
