import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type ChargeParent, isObject, NO_USAGE, type PayingSession, subagentAccount } from "../../../core/index.ts";
import type { Usage } from "../../../ports/transcript.ts";
import { type Attached, guardWith } from "../attached.ts";
import { processWide } from "./role.ts";

const LOOK_EVERY_MS = 100;

/** The sessions of one process. Subagents may load our modules anew, so they reach their parent through this. */
interface Family {
  parent?: () => Attached | undefined;
  /** The ids of the subagents' sessions that load us, and so book their own spending. */
  selfBooking: Set<string>;
}

/** What pi-subagents shows other extensions of an agent. */
interface AgentRecord {
  status?: string;
  lifetimeUsage?: Partial<Usage>;
  session?: { sessionId?: string };
}

/** Books what subagents spend in their parent's session, and stops them when the parent's budget is spent. */
export function shareBudget(pi: ExtensionAPI, current: () => Attached | undefined): void {
  const family = processWide<Family>("pi-stamina.family.v1", () => ({ selfBooking: new Set() }));
  const guard = guardWith(current);

  pi.on(
    "session_start",
    guard((_event, { role, session, journal }) => {
      if (role.isProcessRoot) family.parent = current;
      if (role.audience !== "child" || !family.parent) return;
      family.selfBooking.add(session.id);
      const charge = subagentAccount(journal().tallies.launch);
      const chargeParent = (_event: unknown, child: Attached): ReturnType<ChargeParent> => {
        const parent = family.parent?.();
        return parent ? charge(child.journal().tallies.launch, asPayer(parent)) : "go-on";
      };
      pi.on(
        "tool_execution_start",
        guard((event, child) => void chargeParent(event, child)),
      );
      pi.on(
        "agent_settled",
        guard((event, child) => void chargeParent(event, child)),
      );
      pi.on(
        "turn_start",
        guard((event, child, ctx) => (chargeParent(event, child) === "stop" ? ctx.abort() : undefined)),
      );
    }),
  );

  followAgents(pi, current, family);
}

/** An agent of pi-subagents does not load us when it is isolated, or when we were named only on the command line. */
function followAgents(pi: ExtensionAPI, current: () => Attached | undefined, family: Family): void {
  const accounts = new Map<string, ChargeParent>();

  /** Returns whether the agent needs another look. */
  function look(agentId: string, parent: Attached): boolean {
    const record = recordOf(agentId);
    if (!record || family.selfBooking.has(record.session?.sessionId ?? "")) return false;
    const charge = accounts.get(agentId) ?? subagentAccount();
    accounts.set(agentId, charge);
    const verdict = charge({ ...NO_USAGE, ...record.lifetimeUsage }, asPayer(parent));
    if (record.status !== "running") return false;
    if (verdict === "stop") pi.events.emit("subagents:rpc:stop", { requestId: crypto.randomUUID(), agentId });
    return true;
  }

  function lookSafely(event: unknown): boolean {
    const parent = current();
    try {
      return parent !== undefined && isObject(event) && typeof event.id === "string" && look(event.id, parent);
    } catch (error) {
      parent?.report("count what a subagent has spent", error);
      return false;
    }
  }

  pi.events.on("subagents:started", (event) => {
    const timer = setInterval(() => lookSafely(event) || clearInterval(timer), LOOK_EVERY_MS).unref();
  });
  pi.events.on("subagents:completed", (event) => void lookSafely(event));
  pi.events.on("subagents:failed", (event) => void lookSafely(event));
}

function recordOf(agentId: string): AgentRecord | undefined {
  const shared = globalThis as Record<symbol, { getRecord?(id: string): AgentRecord | undefined } | undefined>;
  return shared[Symbol.for("pi-subagents:manager")]?.getRecord?.(agentId);
}

function asPayer({ session, journal, settings, role }: Attached): PayingSession {
  return { session, journal, settings: settings.current(), audience: role.audience, now: Date.now() };
}
