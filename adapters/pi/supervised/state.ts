import type { Orders } from "../../../core/supervisor/orders.ts";
import type { Attached } from "../attached.ts";
import { processWide } from "../process/role.ts";

/** Where this launch stands. It belongs to the process, so that it outlasts a `/reload` and subagents share it. */
export interface Supervision {
  orders: Orders;
  /** Which of the run's prompts is in hand, and the latest that is on record. */
  prompt: number;
  recorded?: number;
  /** A prompt has not finished, so none after it may be sent. */
  isHalted?: boolean;
  /** The watchers of the whole process have been started. */
  isWatched?: boolean;
  /** The input that Pi is now handing round came from `pi-stamina say`. */
  isUsersInput?: boolean;
  /** The arguments of the tool calls that are running. */
  toolInputs: Set<object>;
  /** The root session's id. It outlasts the session, as a subagent may start a command while Pi is closing. */
  sessionId?: string;
  root?: () => Attached | undefined;
}

export function supervisionOf(orders: Orders): Supervision {
  return processWide("pi-stamina.supervision.v1", () => ({
    orders,
    prompt: orders.firstPrompt,
    toolInputs: new Set(),
  }));
}
