import type { AgentModel, AgentTurn } from "../../ports/agent-cli.ts";
import { effortFor } from "./catalog.ts";
import type { TurnFiles } from "./turn-files.ts";

/**
 * The arguments of `muse exec`. An unknown flag stops Muse, so newer ones are passed only where `help` lists them.
 * `help` is undefined when it could not be read.
 */
export function argumentsFor(turn: AgentTurn, model: AgentModel, files: TurnFiles, help: string | undefined): string[] {
  const listed = new Set(help?.match(/--[a-z][a-z-]*/g));
  const ifListed = (...flags: string[]): string[] => flags.filter((flag) => listed.has(flag));
  // In doubt, a turn that fails is better than one that is shared.
  const optOut = !model.sharesContent && (help === undefined || listed.has("--contributor-mode"));
  const { conversation } = turn;

  const permissions = conversation
    ? [
        ["--session-id", conversation.id],
        // Nobody can answer an approval prompt, and Muse would wait for ever.
        [conversation.sandbox ? "--disable-approval" : "--yolo"],
        conversation.sandbox && conversation.trustWorkspace ? ["--trust-workspace"] : [],
      ]
    : [
        ["--disable-approval", "--disable-write", "--disable-shell"],
        ifListed("--no-session-log", "--disable-web-tools", "--no-foreign-personal-context"),
      ];

  return [
    ["exec", "--json"],
    ["--prompt-file", files.prompt],
    ["--workspace", conversation?.cwd ?? files.folder],
    ["--model", model.id],
    ["--reasoning-effort", effortFor(model, turn.effort)],
    ...permissions,
    optOut ? ["--contributor-mode", "off"] : [],
    ifListed("--disable-request-user-input", "--user-input-auto-resolve").slice(0, 1),
    // Reminders hold the turn open after the reply, and can make the model give it twice.
    ifListed("--disable-reminders"),
    ...files.images.map((image) => ["--image", image]),
  ].flat();
}
