import { dynamicTool, getToolTimeoutMs, jsonSchema, type TimeoutConfiguration, type Tool, type ToolSet } from "ai";
import { isObject, RECALL_TOOL, type StaminaToolResult, staminaTools } from "../../core/index.ts";
import { abortable } from "../../core/loop.ts";
import { fileOf } from "./conversation.ts";
import type { AgentRun } from "./run.ts";

/**
 * The caller's tools, each of which the keeper can now see and end, and the one that fetches what has left the context.
 * An agent with no tools gets none, since its model may not take any.
 */
export function toolsFor(
  run: AgentRun,
  tools: ToolSet = {},
  timeout?: TimeoutConfiguration<ToolSet>,
): ToolSet | undefined {
  const given = Object.entries(tools);
  if (given.length === 0) return undefined;
  const watched = given.map(([name, tool]): [string, Tool] => [
    name,
    watchedTool({ name, tool, hasOwnTimeout: getToolTimeoutMs(timeout, name) !== undefined }, run),
  ]);
  return Object.fromEntries(RECALL_TOOL in tools ? watched : [...watched, ...recallTool(run)]);
}

function watchedTool(
  { name, tool, hasOwnTimeout }: { name: string; tool: Tool; hasOwnTimeout: boolean },
  run: AgentRun,
): Tool {
  const { keeper } = run;
  const execute = tool.execute?.bind(tool) as ((input: unknown, options: object) => unknown) | undefined;
  if (!execute) return tool;

  async function* follow(
    outputs: AsyncIterable<unknown>,
    callId: string,
    cut: AbortSignal,
    ended: () => void,
  ): AsyncIterable<unknown> {
    const iterator = outputs[Symbol.asyncIterator]();
    const pull = () => run.busyWith(abortable(iterator.next(), cut));
    try {
      for (let next = await pull(); !next.done; next = await pull()) {
        keeper.observe({ type: "tool-progressed", callId });
        yield next.value;
      }
    } finally {
      ended();
    }
  }

  return {
    ...tool,
    execute(input: unknown, options: { toolCallId: string; abortSignal?: AbortSignal }) {
      // A call that could not be recorded must not run: after a restart, nobody would know of it.
      if (run.failure) throw run.failure.error;
      const { toolCallId: callId, abortSignal } = options;
      const cut = run.signal();
      cut.throwIfAborted();
      const ended = run.callStarted({ id: callId, tool: name, args: isObject(input) ? input : {} }, hasOwnTimeout);
      try {
        const output = execute(input, {
          ...options,
          abortSignal: abortSignal ? AbortSignal.any([abortSignal, cut]) : cut,
        });
        return isAsyncIterable(output)
          ? follow(output, callId, cut, ended)
          : run.busyWith(abortable(output, cut)).finally(ended);
      } catch (error) {
        ended();
        throw error;
      }
    },
  } as Tool;
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}

/** It is dynamic, so that a chat's messages pass validation against the caller's own tools. */
function recallTool(run: AgentRun): [string, Tool][] {
  return staminaTools
    .filter(({ name }) => name === RECALL_TOOL)
    .map((own) => [
      own.name,
      dynamicTool({
        description: own.description,
        inputSchema: jsonSchema(own.parameters),
        execute: (args) => own.run(isObject(args) ? args : {}, run),
        toModelOutput({ output }) {
          const { text, images = [] } = output as StaminaToolResult;
          if (images.length === 0) return { type: "text", value: text };
          return { type: "content", value: [{ type: "text", text }, ...images.map(fileOf)] };
        },
      }),
    ]);
}
