import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { messageOf, oneLine, WANTS_MARK } from "../../core/index.ts";
import type { AgentCli, AgentEnding, AgentEvent, AgentOutcome, AgentTurn } from "../../ports/agent-cli.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Places } from "../../ports/places.ts";
import type { ProcessRunner } from "../../ports/process-runner.ts";
import { argumentsFor } from "./arguments.ts";
import { MODEL_ID, resolveModel } from "./catalog.ts";
import { endingOf, notInstalled } from "./errors.ts";
import { execute } from "./exec.ts";
import { isMuseInstalled, MUSE_PROVIDER, museProgram } from "./install.ts";
import { sessionLogs } from "./logs.ts";
import { removeAbandonedFiles, type TurnFiles, withTurnFiles } from "./turn-files.ts";

const HELP_TIMEOUT_MS = 30_000;

export interface MusePorts {
  places: Places;
  processes: ProcessRunner;
  clock: Clock;
}

/** The Muse Code CLI as an outside agent: one `muse exec --json` for each turn. */
export function museCli(ports: MusePorts): AgentCli {
  const { places, processes } = ports;
  const program = museProgram(places);
  const logs = sessionLogs(places);
  let help: string | undefined;

  async function readHelp(signal: AbortSignal): Promise<string | undefined> {
    const command = { program, args: ["exec", "--help"], env: places.env, timeoutMs: HELP_TIMEOUT_MS, signal };
    const { stdout, stderr } = await processes.run(command);
    const printed = `${stdout}\n${stderr}`;
    return printed.includes("--json") ? printed : undefined;
  }

  function obstacleTo({ model, conversation }: AgentTurn): string | undefined {
    if (!isMuseInstalled(places)) return notInstalled(program);
    if (!MODEL_ID.test(model)) return `"${oneLine(model, 80)}" is not a Muse model id. Choose another with /model.`;
    if (!conversation || existsSync(conversation.cwd)) return undefined;
    return `Muse cannot work in ${oneLine(conversation.cwd)}: the folder no longer exists.`;
  }

  async function runWith(
    files: TurnFiles,
    turn: AgentTurn,
    onEvent: (event: AgentEvent) => void,
  ): Promise<AgentOutcome> {
    const { conversation, signal } = turn;
    const model = resolveModel(places, turn.model);
    const args = argumentsFor(turn, model, files, help);
    const env = { ...places.env, [WANTS_MARK]: "1" };
    const command = { program, args, cwd: conversation?.cwd ?? files.folder, env };
    const logged = conversation ? await logs.sizeOf(conversation.id) : 0;
    if (signal.aborted) return neverStarted({ kind: "aborted" });

    const ended = await execute(ports, {
      command,
      turn,
      onEvent(event) {
        // Now, because Ctrl+C and SIGKILL end the host without any cleaning up.
        if (event.kind === "accepted") files.dropPrompt();
        onEvent(event);
      },
    });
    const { state, exit } = ended;
    // Killed in silence, Muse may have saved the prompt without saying so. Its log tells.
    const wasCutOff = exit.kind === "killed" || exit.kind === "cancelled";
    const mayHaveSaved = wasCutOff && conversation !== undefined && (await logs.sizeOf(conversation.id)) > logged;
    const usage =
      state.usage ?? (conversation && state.accepted ? await logs.usageSince(conversation.id, logged, model.id) : []);
    return {
      ending: endingOf({ ...ended, program, model: model.id }),
      untouched: !state.began && !mayHaveSaved,
      toolRuns: state.toolRuns,
      usage: usage.map((used) => ({ ...used, model: used.model || model.id })),
    };
  }

  return {
    id: MUSE_PROVIDER,
    newConversationId: () => randomUUID(),
    remembers: async (id) => (await logs.sizeOf(id)) > 0,

    async run(turn, onEvent) {
      if (turn.signal.aborted) return neverStarted({ kind: "aborted" });
      const obstacle = obstacleTo(turn);
      if (obstacle) return neverStarted({ kind: "failed", error: obstacle });
      try {
        help ??= await readHelp(turn.signal);
        await removeAbandonedFiles(places.tmpDir, processes);
        return await withTurnFiles(places.tmpDir, turn, (files) => runWith(files, turn, onEvent));
      } catch (error) {
        return neverStarted({
          kind: "failed",
          error: `Muse could not be given the prompt: ${oneLine(messageOf(error))}`,
        });
      }
    },
  };
}

function neverStarted(ending: AgentEnding): AgentOutcome {
  return { ending, untouched: true, toolRuns: 0, usage: [] };
}
