import type { Entry } from "../../../ports/transcript.ts";
import { succeeded } from "../../context.ts";
import { isObject } from "../../unknown.ts";

/** The record that goes before a recovery prompt, and says what the prompt covers. */
export const RECEIPT = "stamina:recovered";
export const RECOVERY_MARK = "[pi-stamina recovery prompt]";
/** Opens the prompt of a supervisor, which cannot write a receipt. It covers everything before it. */
export const RESTART_MARK = "[pi-stamina restart]";

const RECEIPT_TYPES = [RECEIPT, "pi-recover:recovered"];
const PROMPT_OPENING = /^\[pi-(?:stamina|recover) recovery prompt\]\r?\n(Recovery report: .*)/;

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

export function reportLine(reportPath: string): string {
  return `Recovery report: ${JSON.stringify(reportPath)}`;
}

export interface Receipts {
  add(entry: Entry, index: number): void;
  /** Those whose prompt the model has answered. A prompt that was lost, or met the same limit, recovered nothing. */
  readonly answered: readonly Receipt[];
}

export function createReceipts(): Receipts {
  const written = new Map<string, Receipt>();
  const sent: Receipt[] = [];
  const answered: Receipt[] = [];

  function add(entry: Entry, index: number): void {
    if (entry.kind === "reply") {
      if (sent.length > 0 && succeeded(entry)) for (const receipt of sent.splice(0)) answered.push(receipt);
    } else if (entry.kind === "user") {
      const receipt = written.get(PROMPT_OPENING.exec(entry.text)?.[1] ?? "");
      if (receipt) sent.push(receipt);
      if (entry.text.startsWith(RESTART_MARK)) sent.push({ external: false, callIds: "all", index, at: entry.at });
    } else if (entry.kind === "record" && RECEIPT_TYPES.includes(entry.type) && isObject(entry.data)) {
      const { reportPath, sourceFile, callIds, external } = entry.data;
      if (typeof reportPath !== "string") return;
      written.set(reportLine(reportPath), {
        sourceFile: typeof sourceFile === "string" ? sourceFile : undefined,
        external: external === true,
        callIds: Array.isArray(callIds) ? callIds.filter((id) => typeof id === "string") : [],
        index,
        at: entry.at,
      });
    }
  }

  return { add, answered };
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
