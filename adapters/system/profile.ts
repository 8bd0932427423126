import type { HostProfile, ToolUse } from "../../ports/host-profile.ts";

/** What fetch and the providers' SDKs throw when their signal is aborted. */
const ABORTED_REQUEST = /^(?:(?:this |the )?operation|request)(?: was)? aborted\.?$/i;

type NamedKind = Exclude<ToolUse["kind"], "shell">;

/** The first kind with a word in the tool's name is the tool's kind. */
const WORDS: [NamedKind, string[]][] = [
  ["question", ["ask", "question", "questions", "questionnaire"]],
  ["poll", ["poll", "wait", "sleep", "watch", "status", "output"]],
  ["agent", ["agent", "subagent"]],
  ["search", ["grep", "find", "ls", "glob", "search"]],
  ["change", ["edit", "write", "patch", "create", "replace"]],
  ["read", ["read", "view"]],
];
const knownKinds = new Map<string, NamedKind>();

/** For a harness that brings no profile: tools are told by their arguments and the usual words in their names. */
export const genericProfile: HostProfile = {
  commands: {},
  wasAborted: (failed) => failed.kind === "reply" && ABORTED_REQUEST.test(failed.error ?? ""),

  useOf({ tool, args }): ToolUse {
    const named = kindByName(tool);
    if (named === "question" || named === "poll" || named === "agent") return { kind: named };
    if (typeof args.command === "string") return { kind: "shell", command: args.command };
    if (named === "search" || named === "other") return { kind: named };
    const path = args.path ?? args.file_path;
    return typeof path === "string" ? { kind: named, path } : { kind: "other" };
  },
};

/** A session has a few tools and may have many thousands of calls, so each name is read once. */
function kindByName(tool: string): NamedKind {
  let kind = knownKinds.get(tool);
  if (!kind) {
    const words = wordsOf(tool);
    kind = WORDS.find(([, wanted]) => words.some((word) => wanted.includes(word)))?.[0] ?? "other";
    knownKinds.set(tool, kind);
  }
  return kind;
}

/** "AskUserQuestion" and "ask_user" both hold the word "ask". */
function wordsOf(name: string): string[] {
  return name.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
}
