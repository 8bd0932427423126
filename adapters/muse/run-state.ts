import type { AgentUsage } from "../../ports/agent-cli.ts";

/** What a run's records have said so far. */
export interface RunState {
  /** Muse has written at least one record. */
  began: boolean;
  accepted: boolean;
  toolRuns: number;
  /** Undefined until Muse reports it, which releases before 1.4.11 never do. */
  usage?: AgentUsage[];
  /** When the spent quota comes back, in epoch ms. */
  resetAt?: number;
  terminal?: { kind: "completed"; text: string } | { kind: "failed" | "cancelled"; reason: string };
}
