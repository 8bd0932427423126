import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { ANSWER_TOOL, RECALL_TOOL, restrictionsFor, staminaTools, STATE_TOOL } from "../../core/index.ts";
import { type Attached, guardWith } from "./attached.ts";

/** OpenAI, and the many servers that follow it, reject a request with more tools than this. */
const MOST_TOOLS = 128;
/** Where there is room for only some of ours, the first of these get it. */
const BY_IMPORTANCE = [RECALL_TOOL, ANSWER_TOOL, STATE_TOOL];

export interface OwnTools {
  /** Call as a session starts and not at load, where a name that is registered twice stops Pi from starting. */
  register(): void;
  /** Call once the session is attached. A decision may begin or end the trial of a request without our tools. */
  followDecisions(attached: Attached): void;
}

/** Offers the model our tools whenever they cannot break a request. */
export function offerTools(pi: ExtensionAPI, current: () => Attached | undefined): OwnTools {
  const guard = guardWith(current);
  const registered = new Set<string>();
  /** Those that we switched off. One that the user or another extension switched off is not ours to bring back. */
  let withheld: string[] = [];

  function adjust({ journal, host }: Attached): void {
    const { noOwnTools } = restrictionsFor(journal(), host.model(), Date.now());
    const active = pi.getActiveTools();
    const others = active.filter((name) => !registered.has(name));
    const wanted = BY_IMPORTANCE.filter((name) => registered.has(name) && [...active, ...withheld].includes(name));
    const offered = wanted.slice(0, noOwnTools ? 0 : roomBeside(others.length));
    withheld = wanted.slice(offered.length);
    if (active.length === others.length + offered.length && offered.every((name) => active.includes(name))) return;
    pi.setActiveTools([...others, ...offered]);
  }

  // Pi has chosen a request's tools by the time of `turn_start`, so these are the last moments before each.
  const adjustNow = guard((_event, attached) => adjust(attached));
  pi.on("before_agent_start", adjustNow);
  pi.on("tool_execution_end", adjustNow);
  pi.on("model_select", adjustNow);

  return {
    register: () => register(pi, current).forEach((name) => registered.add(name)),
    followDecisions: (attached) => attached.keeper.onDecision(() => adjust(attached)),
  };
}

/**
 * How many of our tools fit beside the others. A session with no other tool may be on a model that takes none. One that
 * is past the limit without ours is on a provider that allows more.
 */
function roomBeside(others: number): number {
  if (others === 0) return 0;
  return others > MOST_TOOLS ? Infinity : MOST_TOOLS - others;
}

/** Returns the names of those that were not taken already. */
function register(pi: ExtensionAPI, current: () => Attached | undefined): string[] {
  const taken = new Set(pi.getAllTools().map(({ name }) => name));
  const free = staminaTools.filter(({ name }) => !taken.has(name));
  for (const tool of free) {
    pi.registerTool({
      name: tool.name,
      label: tool.label,
      description: tool.description,
      parameters: tool.parameters as ToolDefinition["parameters"],
      // Scripts in code mode cannot call them, and the model still can when scripts are its only other tool.
      exposure: "model-only",
      annotations: { readOnlyHint: true, openWorldHint: false },
      async execute(_callId, args) {
        const stamina = current();
        if (!stamina) throw new Error("The session has ended.");
        const { text, images = [], details, endsRun } = await tool.run(args as Record<string, unknown>, stamina);
        return {
          content: [{ type: "text", text }, ...images.map((image) => ({ type: "image" as const, ...image }))],
          details,
          terminate: endsRun,
        };
      },
    });
  }
  return free.map(({ name }) => name);
}
