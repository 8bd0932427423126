import type { Spending } from "../journal/launch.ts";
import type { PartialSettings } from "../settings/schema.ts";
import type { WorkOrders } from "../work/orders.ts";

/** Holds the orders, as JSON. The host removes it once read, so that no program which the agent starts inherits it. */
export const ORDERS_VARIABLE = "PI_STAMINA_SUPERVISED";
/** Each shell command gets a variable whose name starts so, by which its processes are found after the host has died. */
export const COMMAND_MARK = "PI_STAMINA_COMMAND_";
/** A program that is started with this variable gets such a mark too. */
export const WANTS_MARK = "PI_STAMINA_ENDS_WITH_HOST";
/** The signals with which a user or their terminal ends a run. */
export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** The host's command that follows each prompt, and returns when the prompt's background work is over. */
export const HOLD_COMMAND = "stamina-hold";

/** What a supervisor tells one launch of the host. Orders name commands, so they never come from a file. */
export interface Orders {
  supervisorPid: number;
  /** Epoch ms. Every launch of one run has the same. */
  runStartedAt: number;
  /** Counts the run's launches from 0. */
  number: number;
  isRestart: boolean;
  /** Which of the run's prompts this launch begins with, and which is the run's last. */
  firstPrompt: number;
  lastPrompt: number;
  /** How many prompts this launch is given. Default: all up to the last. */
  promptCount?: number;
  /** Why the first message is the supervisor's own, if it is not the user's. */
  automatic?: "restart" | "resume";
  /** The user wrote the first message after reading how the session ends. Any other was written beforehand. */
  isReply?: boolean;
  /** The first message is the user's, and the model is to hear first of background work that an earlier process lost. */
  hasLostWork?: boolean;
  /** The first message is meant for now, so a wait that is still due is not sat out. */
  endsWait?: boolean;
  /** The user has named another model, so a wait that was due for the old one is void. */
  hasNewModel?: boolean;
  /** What counts against the budget already, in case the session does not show it. */
  spentBefore?: Spending;
  /** Must pass before the last prompt counts as finished. */
  check?: string;
  /** How the run's changes are tracked, protected and reviewed. */
  work?: WorkOrders;
  /** The user's standing answer to the model's questions. */
  ifAsked?: string;
  /** The flags that the user gave, by the setting that each replaces, so that messages can name them. */
  flags?: Record<string, string>;
  /** These win over the user's settings file. */
  settings: PartialSettings;
  /** The host is to say this once it can add the session's id. */
  announcement?: string;
  /** The supervisor prints each decision, so the host is not to. */
  showsProgress?: boolean;
  /** The folder of the run's channel: see channel.ts. */
  channel?: string;
}
