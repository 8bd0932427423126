import type { Model } from "../../ports/llm-host.ts";
import type { Note, Usage } from "../../ports/transcript.ts";
import type { ProviderFault } from "../reading/errors/index.ts";
import type { Settings } from "../settings/schema.ts";
import type { DoctorFinding } from "./findings.ts";
import type { SampleEnding } from "./samples.ts";

/** A message, and the model's replies to it. */
export interface SampleExchange {
  /** After a task the model calls the sample tool, and replies to its result. After a note it replies once. */
  opening: string | Note;
  /** Goes after the tool's result. */
  warning?: Note;
  /** A reply is ended once it is this long. */
  mostTokens: number;
}

export type ExchangeResult =
  | { kind: "accepted" | "too-long" | "silent" | "not-started" }
  /** With `afterResult`, the first request passed, and the one that held the tool's result did not. */
  | { kind: "empty"; afterResult: boolean }
  | { kind: "failed"; fault: ProviderFault; afterResult: boolean };

/** What the user does, in the host's own files and options, about each kind of trouble. Each starts with a verb. */
export type HostRemedies = Record<
  "credentials" | "connection" | "window" | "price" | "userAfterResult" | "thinking" | "extensions" | "anotherModel",
  string
>;

/** A host's scratch session on the user's model, in which nothing is repaired or waited out. No method rejects. */
export interface Examinee {
  model: Model;
  /** The most that a token costs, in US dollars, as input and as output. */
  prices: { input: number; output: number };
  remedies: HostRemedies;
  /** What the user has switched off is not tried. */
  settings: Pick<Settings, "watchdog" | "compaction">;
  hasCredentials: boolean;
  /** The user has set `budget.maxCost`. */
  hasCostBudget: boolean;
  /** One that is not accepted leaves the conversation as it was. */
  exchange: (exchange: SampleExchange) => Promise<ExchangeResult>;
  /** Has the conversation summarised. Gives the reason if no usable summary came back. */
  summarise: () => Promise<ProviderFault | undefined>;
  /** The model's opinion in lower case, or "none". With a fault if the request failed. */
  opinionOn: (ending: SampleEnding) => Promise<{ word: string; fault?: ProviderFault }>;
  /** The size of the next request as the conversation stands. */
  contextTokens: () => number;
  spent: () => Usage;
  tell: (finding: DoctorFinding) => void;
}
