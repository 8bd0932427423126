import type { SavedSession } from "../../../ports/session-archive.ts";
import { messageOf } from "../../unknown.ts";
import type { Findings } from "../analysis/findings.ts";
import type { Machine } from "../ports.ts";
import { gatherEvidence } from "./evidence.ts";
import { slug } from "./markdown.ts";
import { renderReport } from "./render.ts";

const WRITTEN_TOGETHER = 16;

/** Saves the report, with the prompts and results beside it, in the session's folder or failing that the user's home. */
export async function saveReport(
  source: SavedSession,
  findings: Findings,
  machine: Machine,
  signal?: AbortSignal,
): Promise<{ path: string }> {
  const { clock, files, places } = machine;
  const attachments: [name: string, text: string][] = [];
  const evidence = await gatherEvidence(source, findings, machine, signal);
  const report = renderReport(evidence, (name, text) => attachments.push([name, text]));
  const name = `${slug(source.id, 12)}-${new Date(clock.now()).toISOString().replaceAll(":", "-")}`;

  async function saveUnder(root: string): Promise<{ path: string }> {
    const folder = `${root}/.ai-work/recover/${name}`;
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

  try {
    // The session may be from another machine, and its folder is not ours to make. A link in it would let the
    // repository choose where we write.
    const [project, ...below] = await Promise.all(
      ["", "/.ai-work", "/.ai-work/recover"].map((path) => files.info(source.cwd + path)),
    );
    if (project?.kind === "folder" && !below.some((info) => info?.isLink)) return await saveUnder(source.cwd);
  } catch {
    // The home folder is tried next, and its failure is the one reported.
  }
  return saveUnder(places.home).catch((error: unknown) => {
    throw new Error(`The recovery report could not be saved: ${messageOf(error)}`, { cause: error });
  });
}
