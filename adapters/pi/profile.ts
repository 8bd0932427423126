import type { HostProfile } from "../../ports/host-profile.ts";
import type { Places } from "../../ports/places.ts";

/** How the result of a tool ends when Esc or a shutdown cut it short. */
const ABORTED_TOOL = /(?:^|\n)(?:Command|Operation) aborted\s*$/;

export const SHELL_TOOLS = ["bash", "powershell"];
/** Those of Pi's examples and of well-known extensions. Any other tool shows that it asks the user by opening a dialog. */
const QUESTION_TOOLS = ["question", "questionnaire", "ask_user", "ask_user_question", "AskUserQuestion"];

/** Pi's commands, folders and wording. Its extensions bring tools of any name, so `base` tells what the others do. */
export function piProfile(base: HostProfile, places: Places): HostProfile {
  return {
    useOf(call) {
      const { tool, args } = call;
      if (SHELL_TOOLS.includes(tool) && typeof args.command === "string")
        return { kind: "shell", command: args.command };
      if (QUESTION_TOOLS.includes(tool)) return { kind: "question" };
      return tool === "get_subagent_result" ? { kind: "poll" } : base.useOf(call);
    },
    redactsResults: true,
    volatileText: /pi-(?:bash|powershell|output)-[0-9a-f]+/g,
    wasAborted: (failed) =>
      failed.kind === "result" ? ABORTED_TOOL.test(failed.text.slice(-40)) : base.wasAborted?.(failed) === true,
    commands: {
      interrupt: "Esc",
      compact: "/compact",
      recover: "/recover",
      previewRecovery: "/recover --dry",
      openSession: "pi --session",
    },
    holders: base.holdersIn?.(`${places.agentDir}/stamina-open`),
  };
}
