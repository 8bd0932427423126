import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { type LaunchStatus, type Orders, type Spending, STATUS_FILE, statusLine } from "../../../core/index.ts";
import type { Attached } from "../attached.ts";
import { processWide } from "../process/role.ts";

/** A tool call that is running, in the root session or in a subagent's. */
export interface CallInFlight {
  /** Kept whole, as a later handler may rewrite the command in it. */
  input: Record<string, unknown>;
  /** For a shell command: its mark once it has started, and whether its shell has ended. */
  mark?: string;
  hasExited?: boolean;
}

/** Where this launch stands. It belongs to the process, so that it outlasts a `/reload` and subagents share it. */
export interface Supervision {
  orders: Orders;
  /** What the supervisor has been told. Undefined until the root session has started. */
  status?: LaunchStatus;
  /** Which of the run's prompts is in hand. */
  prompt: number;
  /** The latest prompt that is on record, and in which session. */
  recorded?: { prompt: number; sessionId: string };
  spent?: Spending;
  /** A prompt has not finished, so none after it may be sent. */
  isHalted?: boolean;
  /** The process is on its way out for a reason that we know of. */
  isClosing?: boolean;
  /** The watchers of the whole process have been started. */
  isWatched?: boolean;
  /** The input that Pi is now handing round came from `pi-stamina say`. */
  isUsersInput?: boolean;
  /** By the call's id. */
  calls: Map<string, CallInFlight>;
  /** The root session, while it is open. */
  root?: () => Attached | undefined;
  isIdle?: () => boolean;
}

export function supervisionOf(orders: Orders): Supervision {
  return processWide("pi-stamina.supervision.v2", () => ({
    orders,
    prompt: orders.firstPrompt,
    spent: orders.spentBefore,
    calls: new Map(),
  }));
}

/** Returns once the supervisor can read the change, so it may be called as the process exits. */
export function tellSupervisor(state: Supervision, change: Partial<LaunchStatus>): void {
  const session = change.session ?? state.status?.session;
  if (!session) return;
  state.status = { ...state.status, ...change, session };
  const { channel } = state.orders;
  try {
    if (channel) appendFileSync(join(channel, STATUS_FILE), statusLine(state.status), { mode: 0o600 });
  } catch (error) {
    state.root?.()?.report("keep the supervisor informed", error);
  }
}
