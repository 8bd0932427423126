import type { HostProfile, ToolUse } from "../../ports/host-profile.ts";
import { holdersIn } from "./holders.ts";

/** What fetch and the providers' SDKs throw when their signal is aborted. */
const ABORTED_REQUEST = /^(?:(?:this |the )?operation|request)(?: was)? aborted\.?$/i;

type ToolKind = ToolUse["kind"];

/** The names of a harness's tools, by what they do. */
export type ToolNames = Partial<Record<Exclude<ToolKind, "other">, readonly string[]>>;

/**
 * For a tool that nobody has named, the first kind with a word in its name. These kinds only shape what a summary lists
 * and how a subagent's cost is read. A shell, a question and a poll change what the policies do, so they are never guessed.
 */
const GUESSES: [ToolKind, string[]][] = [
  ["agent", ["agent", "subagent"]],
  ["search", ["grep", "find", "ls", "glob", "search"]],
  ["change", ["edit", "write", "patch", "create", "replace"]],
  ["read", ["read", "view"]],
];

/** The profile of a harness whose tools have these names. A shell takes `command`, and a file tool `path` or `file_path`. */
export function namedProfile(names: ToolNames): HostProfile {
  // A session has a few tools and may have many thousands of calls, so each name is read once.
  const kinds = new Map(
    Object.entries<readonly string[] | undefined>(names).flatMap(([kind, tools = []]) =>
      tools.map((tool) => [tool, kind as ToolKind]),
    ),
  );

  return {
    commands: {},
    holdersIn,
    wasAborted: (failed) => failed.kind === "reply" && ABORTED_REQUEST.test(failed.error ?? ""),

    useOf({ tool, args }): ToolUse {
      let kind = kinds.get(tool);
      if (!kind) kinds.set(tool, (kind = guessKind(tool)));
      if (kind === "shell")
        return typeof args.command === "string" ? { kind, command: args.command } : { kind: "other" };
      if (kind !== "read" && kind !== "change") return { kind };
      const path = args.path ?? args.file_path;
      return typeof path === "string" ? { kind, path } : { kind: "other" };
    },
  };
}

/** For a harness that brings no profile. */
export const genericProfile: HostProfile = namedProfile({});

/** "readFile" and "read_file" both hold the word "read". */
function guessKind(tool: string): ToolKind {
  const words = tool.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
  return GUESSES.find(([, wanted]) => words.some((word) => wanted.includes(word)))?.[0] ?? "other";
}
