import type { HttpHeaders } from "../../ports/llm-host.ts";
import type { ToolCall } from "../../ports/transcript.ts";
import type { CompactionCause } from "../policies/policy.ts";

export interface HttpResponse {
  status?: number;
  headers?: HttpHeaders;
  /** An error that arrived inside the stream, as JSON. It may say more than the reply's error does. */
  body?: string;
}

/** What the keeper needs to know and has nothing to say about. A harness reports those that it has. */
export type Happening =
  /** The request has gone out; the reply is over, before any tool runs. */
  | { type: "request-sent" | "reply-ended" }
  /** Content has come. With the new text or thinking, a reply that repeats itself without end is cut. */
  | { type: "content"; text?: string }
  | ({ type: "response" } & HttpResponse)
  /** `hasOwnTimeout`: the host ends this call by itself when it takes too long, so our timeout does not apply. */
  | { type: "tool-started"; call: ToolCall; hasOwnTimeout?: boolean }
  | { type: "tool-progressed" | "tool-ended"; callId: string }
  /** `callId` names the call that has opened it, whose result is then the user's own answer. */
  | { type: "dialog-opened"; callId?: string }
  | { type: "dialog-closed" }
  /** The user has sent a message that is meant for now, or has chosen a model. Either ends a wait. */
  | { type: "user-input" | "model-selected" }
  /** The user has queued a message for after the task. */
  | { type: "queued"; text: string }
  /** The session has been opened; its run is over, and nothing happens until the user says so. */
  | { type: "opened" | "idle" }
  /** The process is told to end in the middle of a run. `reason` says how, where that is known. */
  | { type: "interrupted"; reason?: string }
  | { type: "host-compacted"; cause: CompactionCause };
