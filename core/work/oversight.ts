import type { FileSystem } from "../../ports/file-system.ts";
import type { OpenWorkTree } from "../../ports/work-tree.ts";
import type { ReportFailure } from "../support/failures.ts";
import { onFirstUse } from "../support/on-first-use.ts";
import { messageOf } from "../support/unknown.ts";
import type { Oversight, WorkFindings } from "./evidence.ts";
import type { WorkOrders } from "./orders.ts";
import type { Reviewer } from "./review.ts";

const MOST_OUTPUT_BYTES = 100_000;

const trackingCode = onFirstUse(() => import("./tracking.ts"));
const recordCode = onFirstUse(() => import("./record.ts"));
const reviewCode = onFirstUse(() => import("./review.ts"));

export interface OversightPorts {
  cwd: string;
  files: FileSystem;
  openWorkTree: OpenWorkTree;
  /** Present when the work is to be reviewed. */
  reviewer?: Reviewer;
  /** Whether the prompt in hand is the run's last, after which the review comes. */
  isLastPrompt(): boolean;
  report: ReportFailure;
}

/** The host's side of a tracked run. The supervisor has marked the tree, and will record its end. */
export function createOversight(orders: WorkOrders, ports: OversightPorts): Oversight {
  const { folder, protect, checkOutputFile } = orders;
  const { cwd, files, reviewer, report } = ports;
  const protects = protect.some((glob) => !glob.startsWith("!"));

  async function open() {
    if (!folder) throw new Error("the run's changes are not tracked");
    const stored = (await recordCode()).recordIn(folder, files);
    const [tree, record] = await Promise.all([ports.openWorkTree({ cwd, store: folder }), stored.read()]);
    if (typeof tree === "string" || !record) throw new Error(record ? (tree as string) : `${folder} is gone`);
    return { tree, folder, files, record, stored };
  }

  async function look(check: string | undefined): Promise<Omit<WorkFindings, "wantsReview">> {
    const tracked = await open();
    const isGuarded = check !== undefined || protects;
    // A later run may have taken back what an earlier one changed, which only the full list shows.
    if (!isGuarded && tracked.record.runs.length === 1)
      return { hasChanged: await tracked.tree.hasChanges(), breaches: [], doubts: [] };

    const { changesNow, concernsAbout } = await trackingCode();
    const task = await changesNow(tracked.record, tracked.tree);
    const hasChanged = task.edits.length + task.ignoredEdits.length + task.handedOver.length + task.commits > 0;
    if (!isGuarded) return { hasChanged, breaches: [], doubts: [] };
    const { breaches, doubts } = await concernsAbout(task, { check, protect }, tracked);
    return { hasChanged, breaches, doubts };
  }

  async function recordFailure(output: string): Promise<void> {
    await files.writeText(checkOutputFile, output);
    if (!folder) return;
    const { record, tree, stored } = await open();
    await stored.writeAtFailure((await (await trackingCode()).changesNow(record, tree)).edits);
  }

  return {
    async findings(check) {
      if (!folder) return null;
      const wantsReview = reviewer !== undefined && ports.isLastPrompt();
      try {
        return { ...(await look(check)), wantsReview };
      } catch (error) {
        report("read the run's changes", error);
        return { breaches: [], doubts: [], wantsReview, cannotCompare: protects ? messageOf(error) : undefined };
      }
    },

    checkFailed: (output) => recordFailure(output).catch((error: unknown) => report("record the failed check", error)),
    checkOutput: () => readCheckOutput(checkOutputFile, files),

    async review(brief, signal) {
      try {
        if (!reviewer) throw new Error("none was asked for");
        return await (await reviewCode()).reviewWork(brief, { ...(await open()), reviewer }, signal);
      } catch (error) {
        return { kind: "failed", reason: messageOf(error) };
      }
    },
  };
}

/** Undefined where none can be read. */
export function readCheckOutput(file: string, files: FileSystem): Promise<string | undefined> {
  return files.readText(file, MOST_OUTPUT_BYTES).catch(() => undefined);
}
