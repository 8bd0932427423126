import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { RecoveryRequest } from "../../../core/index.ts";
import { type Invocation, requireUser } from "./invocation.ts";

const USAGE = "Usage: /recover [--dry] [path | id]";
/** Pi starts the run some time after it is handed a message, and never does if it has no model or credentials. */
const RUN_STARTS_WITHIN_MS = 15_000;

/** `/recover [--dry] [path | id]`. Rejects with a message for the user. */
export async function recoverCommand(invocation: Invocation): Promise<void> {
  const { args, ctx, pi, attached } = invocation;
  const { recovery, host } = attached;
  const request = parseRequest(args);
  requireUser(invocation, "start a recovery");
  const outcome = await recovery.recover(request);
  if (!outcome) return;
  host.notify({ level: "info", text: outcome.summary });
  if (outcome.prompt === undefined) return;
  const leafId = ctx.sessionManager.getLeafId();
  pi.sendUserMessage(outcome.prompt, { deliverAs: "followUp" });
  if (!ctx.hasUI) await runEnded(ctx, leafId);
}

/** Everything but `--dry` is the target, so a path with spaces works with or without quotes. */
function parseRequest(args: string): RecoveryRequest {
  const rest = args.trim().replace(/^--dry(?:\s+|$)|\s--dry$/, "");
  const target = rest.trim();
  if (target.startsWith("-")) throw new Error(`Unknown option ${target.split(/\s/)[0]}. ${USAGE}`);
  const quoted = /^(["'])(.*)\1$/s.exec(target);
  if (!quoted && /^["']/.test(target)) throw new Error(`The quote is not closed. ${USAGE}`);
  return { dry: rest !== args.trim(), target: (quoted?.[2] ?? target) || undefined };
}

/** Print mode exits as soon as the command returns, which would end the run that the command has just started. */
async function runEnded(ctx: ExtensionCommandContext, leafId: string | null): Promise<void> {
  const deadline = performance.now() + RUN_STARTS_WITHIN_MS;
  while (ctx.isIdle() && !repliedSince(ctx, leafId)) {
    if (performance.now() > deadline) throw new Error("Pi did not take the recovery prompt");
    await sleep(5);
  }
  await ctx.waitForIdle();
}

function repliedSince({ sessionManager }: ExtensionCommandContext, leafId: string | null): boolean {
  let entry = sessionManager.getLeafEntry();
  for (; entry && entry.id !== leafId; entry = sessionManager.getEntry(entry.parentId ?? "")) {
    if (entry.type === "message" && entry.message.role === "assistant") return true;
  }
  return false;
}
