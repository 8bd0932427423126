import { hash } from "node:crypto";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { comparable, isObject, nestedResultsRecord, withoutTimes } from "../../../core/index.ts";
import type { Guard } from "../attached.ts";
import { contentOf } from "../session/entries.ts";

/** Pi lists no more of a script's calls than this. */
const MOST_CALLS = 256;

/** Pi saves the calls that a script made, but not their results. So a digest of each is recorded as the script ends. */
export function recordNestedResults(pi: ExtensionAPI, guard: Guard, onScriptEnded: () => void): void {
  const byScript = new Map<string, [callId: string, digest: string][]>();

  pi.on(
    "tool_execution_end",
    guard(({ toolCallId, parentToolCallId, result }, { session, profile }) => {
      const made = byScript.get(parentToolCallId ?? toolCallId) ?? [];
      if (parentToolCallId && made.length < MOST_CALLS) {
        const content = comparable(contentOf(isObject(result) && result.content));
        made.push([toolCallId, hash("sha256", withoutTimes(content, Date.now(), profile)).slice(0, 16)]);
        byScript.set(parentToolCallId, made);
      } else if (!parentToolCallId && byScript.delete(toolCallId)) {
        const { type, data } = nestedResultsRecord(Object.fromEntries(made));
        session.record(type, data);
        onScriptEnded();
      }
    }),
  );
}
