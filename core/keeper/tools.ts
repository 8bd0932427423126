import type { Image } from "../../ports/transcript.ts";
import { ANSWER_TOOL, RECALL_TOOL, STATE_TOOL } from "../session/own-names.ts";
import { CHECK_OUTPUT_ID } from "../work/checker.ts";
import type { Stamina } from "./stamina.ts";

/** A tool that a host offers the model on our behalf. */
export interface StaminaTool {
  name: string;
  /** For the user. */
  label: string;
  description: string;
  /** A JSON Schema. */
  parameters: { type: "object"; properties: Record<string, object>; required?: string[] };
  /** Rejects, in words for the model, on bad arguments. With `endsRun`, make no further request: call `keeper.stopped`. */
  run(
    args: Record<string, unknown>,
    stamina: Pick<Stamina, "watchdog" | "compactor" | "checker">,
  ): Promise<StaminaToolResult>;
}

export interface StaminaToolResult {
  text: string;
  images?: readonly Image[];
  details?: unknown;
  endsRun?: boolean;
}

/** Every word of the names, descriptions and schemas is sent with every request. */
export const staminaTools: readonly StaminaTool[] = [
  {
    name: ANSWER_TOOL,
    label: "Watchdog answer",
    description: "Only after a watchdog nudge: say if the task is done.",
    parameters: {
      type: "object",
      properties: {
        done: { type: "boolean" },
        confidence: { type: "string", enum: ["high", "medium", "low"] },
        note: { type: "string" },
      },
      required: ["done"],
    },
    async run(args, { watchdog }) {
      const { done } = args;
      if (typeof done !== "boolean") throw new Error("Set done to true or false.");
      return { ...(await watchdog.answer({ ...args, done })), details: args };
    },
  },
  {
    name: STATE_TOOL,
    label: "Watchdog state",
    description: "Show the watchdog's state and tracking.",
    parameters: { type: "object", properties: {} },
    async run(_args, { watchdog }) {
      const state = await watchdog.state();
      return { text: JSON.stringify(state, null, 2), details: state };
    },
  },
  {
    name: RECALL_TOOL,
    label: "Recall",
    description: "Fetch compacted or clipped history: search by query words, or read an entry by id. Page with offset.",
    parameters: {
      type: "object",
      properties: { query: { type: "string" }, id: { type: "string" }, offset: { type: "number" } },
    },
    // The message about a failed check names this id, so the description need not.
    run: async (args, { compactor, checker }) =>
      args.id === CHECK_OUTPUT_ID ? { text: await checker.output() } : compactor.recall(args),
  },
];
