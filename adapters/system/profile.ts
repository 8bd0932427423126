import type { HostProfile, ToolUse } from "../../ports/host-profile.ts";

/** What fetch and the providers' SDKs throw when their signal is aborted. */
const ABORTED_REQUEST = /^(?:(?:this |the )?operation|request)(?: was)? aborted\.?$/i;

/** For a harness that brings no profile: tools are told by their arguments and the usual words in their names. */
export const genericProfile: HostProfile = {
  commands: {},
  wasAborted: (failed) => failed.kind === "reply" && ABORTED_REQUEST.test(failed.error ?? ""),

  useOf({ tool, args }): ToolUse {
    const path = args.path ?? args.file_path;
    const words = new Set(wordsOf(tool));
    const has = (...wanted: string[]): boolean => wanted.some((word) => words.has(word));
    if (has("ask", "question", "questions", "questionnaire")) return { kind: "question" };
    if (has("poll", "wait", "sleep", "watch", "status", "output")) return { kind: "poll" };
    if (has("agent", "subagent")) return { kind: "agent" };
    if (typeof args.command === "string") return { kind: "shell", command: args.command };
    if (has("grep", "find", "ls", "glob", "search")) return { kind: "search" };
    if (typeof path !== "string") return { kind: "other" };
    if (has("edit", "write", "patch", "create", "replace")) return { kind: "change", path };
    return has("read", "view") ? { kind: "read", path } : { kind: "other" };
  },
};

/** "AskUserQuestion" and "ask_user" both hold the word "ask". */
function wordsOf(name: string): string[] {
  return name.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
}
