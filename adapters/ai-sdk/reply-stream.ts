import type { ToolCall } from "../../ports/transcript.ts";
import { type Finish, forcesCall, type ModelPart, type ModelRequest, type ModelResult } from "./models.ts";

/** A reply as it streams in. Its calls are held back until it has ended well, so that no call of a lost reply runs. */
export interface Heard {
  text: string;
  /** The calls that the provider runs itself. Those cannot be held back. */
  providerCalls: Pick<ToolCall, "tool" | "args">[];
  finish?: Finish & ModelPart;
  take(part: ModelPart): void;
  /** The reply is whole: passes on what was held back, and then its end. */
  release(finish: Finish & ModelPart): void;
  /** The reply is lost: ends the text and the reasoning that readers have seen begin. */
  closeOpenParts(): void;
}

export function hearing(request: ModelRequest, emit: (part: ModelPart) => void): Heard {
  const held: ModelPart[] = [];
  const open = new Map<string, ModelPart>();
  // The SDK fails a step that lacks a forced call, so such a step must stay unseen for as long as it may be made again.
  const holdsAll = forcesCall(request);

  const heard: Heard = {
    text: "",
    providerCalls: [],
    take(part) {
      if (part.type === "finish") return void (heard.finish = part);
      if (part.type === "tool-call" && part.providerExecuted)
        heard.providerCalls.push({ tool: part.toolName, args: { input: part.input } });
      // Once one part is held, so are all that follow: providers want a reply back in the order that they gave it.
      if (holdsAll || held.length > 0 || isOwnCall(part)) return void held.push(part);
      if (part.type === "text-delta") heard.text += part.delta;
      if (part.type === "text-start") open.set(`text-end ${part.id}`, { type: "text-end", id: part.id });
      if (part.type === "reasoning-start") open.set(`reasoning-end ${part.id}`, { type: "reasoning-end", id: part.id });
      if (part.type === "text-end" || part.type === "reasoning-end") open.delete(`${part.type} ${part.id}`);
      emit(part);
    },
    release(finish) {
      for (const part of held) if (runsCalls(finish) || !isOwnCall(part)) emit(part);
      emit(finish);
    },
    closeOpenParts: () => open.forEach((end) => emit(end)),
  };
  return heard;
}

/** A call for the caller's tools, and not one that the provider runs. */
export function isOwnCall(part: ModelPart | ModelResult["content"][number]): boolean {
  return part.type === "tool-call" && !part.providerExecuted;
}

/** After any other ending, such as the output limit, the SDK would leave the calls without results and stop. */
export function runsCalls({ finishReason }: Finish): boolean {
  return finishReason.unified === "stop" || finishReason.unified === "tool-calls";
}

/** Providers close a dropped stream with a finish of their own making, which has neither a reason nor a count. */
export function isCutOff({ finishReason: { unified, raw }, usage }: Finish): boolean {
  return unified === "error" || unified === "interrupted" || (unified === "other" && !raw && !usage.outputTokens.total);
}
