import type { Entry } from "../../../ports/transcript.ts";
import { succeeded } from "../../session/context.ts";
import { LOST_WORK_NOTE, RESTART_MARK } from "../../session/own-names.ts";
import { isObject } from "../../support/unknown.ts";

/** The record that goes before a recovery prompt, and says what the prompt covers. */
export const RECEIPT = "stamina:recovered";

const RECEIPT_TYPES = [RECEIPT, "pi-recover:recovered"];
const PROMPT_OPENING = /^\[pi-(?:stamina|recover) recovery prompt\]\r?\n(Recovery report: .*)?/;
/** Stands for the report line of a prompt that has no report. */
const NO_REPORT = "";

export interface Receipt {
  /** The real path of the session that was recovered. */
  sourceFile?: string;
  /** That session is not the one that holds the receipt. */
  external: boolean;
  callIds: readonly string[] | "all";
  index: number;
  /** Epoch ms. */
  at: number;
}

/** Enough of a session to tell whether a receipt is about it. */
export interface SessionName {
  id: string;
  path: string | undefined;
}

export function reportLine(reportPath: string): string {
  return `Recovery report: ${JSON.stringify(reportPath)}`;
}

export interface Receipts {
  add(entry: Entry, index: number): void;
  /** Those whose prompt the model has answered. A prompt that was lost, or met the same limit, recovered nothing. */
  readonly answered: readonly Receipt[];
}

export function createReceipts(session: SessionName): Receipts {
  const written = new Map<string, Receipt>();
  const sent: Receipt[] = [];
  const answered: Receipt[] = [];

  function add(entry: Entry, index: number): void {
    if (entry.kind === "reply") {
      if (sent.length > 0 && succeeded(entry)) for (const receipt of sent.splice(0)) answered.push(receipt);
    } else if (entry.kind === "user" || (entry.kind === "note" && entry.type === LOST_WORK_NOTE)) {
      const opening = PROMPT_OPENING.exec(entry.text);
      const receipt = opening && written.get(opening[1] ?? NO_REPORT);
      if (receipt) sent.push(receipt);
      if (entry.text.startsWith(RESTART_MARK)) sent.push({ external: false, callIds: "all", index, at: entry.at });
    } else if (entry.kind === "record" && RECEIPT_TYPES.includes(entry.type) && isObject(entry.data)) {
      const { reportPath, callIds, external } = entry.data;
      if (typeof reportPath !== "string" && entry.type !== RECEIPT) return;
      const sourceFile = typeof entry.data.sourceFile === "string" ? entry.data.sourceFile : undefined;
      written.set(typeof reportPath === "string" ? reportLine(reportPath) : NO_REPORT, {
        sourceFile,
        external: typeof external === "boolean" ? external : namesAnother(sourceFile, session),
        callIds: Array.isArray(callIds) ? callIds.filter((id) => typeof id === "string") : [],
        index,
        at: entry.at,
      });
    }
  }

  return { add, answered };
}

/** pi-recover's receipts name only a file. Folders are not compared, since a session may have been moved or copied. */
function namesAnother(sourceFile: string | undefined, { id, path = "" }: SessionName): boolean {
  if (sourceFile === undefined) return false;
  const fileName = (file: string): string => file.split(/[/\\]/).at(-1) ?? "";
  return fileName(sourceFile) !== fileName(path) && !fileName(sourceFile).includes(`_${id}.`);
}

/** Tells whether a receipt names a call, and was written after `index`: providers reuse call ids. */
export function coverage(receipts: readonly Receipt[]): (callId: string, index: number) => boolean {
  const named = new Map<string, number>();
  let everything = -1;
  for (const { callIds, index } of receipts) {
    if (callIds === "all") everything = Math.max(everything, index);
    else for (const id of callIds) named.set(id, Math.max(named.get(id) ?? -1, index));
  }
  return (callId, index) => index < Math.max(everything, named.get(callId) ?? -1);
}
