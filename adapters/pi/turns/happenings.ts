import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { isObject } from "../../../core/index.ts";
import type { Attached, Guard } from "../attached.ts";
import { SHELL_TOOLS } from "../profile.ts";

const LONGEST_ERROR_CHARS = 8000;

/** Passes on to the keeper what it needs to know of a run and has nothing to say about. */
export function reportHappenings(pi: ExtensionAPI, guard: Guard, current: () => Attached | undefined): void {
  /** An extension may replace the shell with a tool of the same name that knows no timeout. */
  const takesTimeout = (tool: string): boolean =>
    SHELL_TOOLS.includes(tool) &&
    pi.getAllTools().some(({ name, parameters }) => name === tool && hasTimeout(parameters));
  /** The calls that have passed our `tool_call` handler and not yet ended, with their tools. */
  const running = new Map<string, string>();

  pi.on(
    "model_select",
    guard((_event, { keeper }) => keeper.observe({ type: "model-selected" })),
  );
  pi.on(
    "ui_prompt_start",
    guard(({ title = "" }, { keeper }) => {
      const [callId, tool = ""] = (running.size === 1 && [...running][0]) || [];
      // A gate of the user's also opens a dialog during a call, and names the tool that it asks about.
      keeper.observe({ type: "dialog-opened", callId: title.includes(tool) ? undefined : callId });
    }),
  );
  pi.on(
    "ui_prompt_end",
    guard((_event, { keeper }) => keeper.observe({ type: "dialog-closed" })),
  );
  pi.on(
    "session_compact",
    guard(({ reason }, { keeper }) => keeper.observe({ type: "host-compacted", cause: reason })),
  );
  pi.on(
    "after_provider_response",
    guard(({ status, headers }, { keeper }) => keeper.observe({ type: "response", status, headers })),
  );

  // Over its WebSocket, Codex says when a limit resets only in an event of the stream.
  pi.on("provider_stream_event", ({ data }) => {
    const isError =
      isObject(data) && (data.type === "error" || data.type === "response.failed" || isObject(data.error));
    if (!isError) return;
    const error = isObject(data.response) ? { error: data.response.error } : data;
    current()?.keeper.observe({ type: "response", body: JSON.stringify(error).slice(0, LONGEST_ERROR_CHARS) });
  });

  pi.on(
    "message_update",
    guard(({ assistantMessageEvent: update }, { keeper }) => {
      const text = update.type === "text_delta" || update.type === "thinking_delta" ? update.delta : undefined;
      keeper.observe({ type: "content", text });
    }),
  );

  pi.on(
    "tool_execution_start",
    guard(({ toolCallId: id, toolName: tool, args }, { keeper }) =>
      keeper.observe({
        type: "tool-started",
        call: { id, tool, args: isObject(args) ? args : {} },
        hasOwnTimeout: takesTimeout(tool),
      }),
    ),
  );
  pi.on(
    "tool_execution_update",
    guard(({ toolCallId: callId }, { keeper }) => keeper.observe({ type: "tool-progressed", callId })),
  );
  pi.on(
    "tool_execution_end",
    guard(({ toolCallId: callId }, { keeper }) => {
      running.delete(callId);
      keeper.observe({ type: "tool-ended", callId });
    }),
  );

  pi.on(
    "tool_call",
    guard((event, { keeper }) => {
      running.set(event.toolCallId, event.toolName);
      const timeout = SHELL_TOOLS.includes(event.toolName) ? keeper.commandTimeoutSeconds() : undefined;
      if (timeout !== undefined) (event.input as { timeout?: number }).timeout ??= timeout;
      return undefined;
    }),
  );

  // A session that is disposed of aborts its run and sends no further event.
  pi.on(
    "agent_start",
    guard((_event, { keeper }, ctx) => {
      ctx.signal?.addEventListener("abort", () => keeper.observe({ type: "reply-ended" }));
    }),
  );
}

function hasTimeout(parameters: unknown): boolean {
  return isObject(parameters) && isObject(parameters.properties) && "timeout" in parameters.properties;
}
