import type { Draft, Edit, EntryOf } from "../../../ports/transcript.ts";
import type { Message } from "../../session/context.ts";
import { CLIPPED } from "../../session/own-names.ts";
import { imagesOf } from "../../session/restrict.ts";
import { oneLine } from "../../text/quoting.ts";
import { count } from "../../text/wording.ts";

const EMPTY = "(empty)";

/** A change that may get a rejected request through. */
export interface Repair {
  /** Completes "trying …". */
  what: string;
  drafts: Draft[];
}

type ReplyEntry = EntryOf<"reply">;

function repair(what: string, edits: Edit[]): Repair | undefined {
  if (edits.length === 0) return undefined;
  const ids = edits.map(({ targetId }) => targetId);
  return { what, drafts: [{ kind: "record", type: CLIPPED, data: { version: 1, ids } }, ...edits] };
}

/** Where the messages start that no passing request has held: the last good reply, and what came after it. */
export function unprovenFrom(context: readonly Message[]): number {
  return Math.max(
    0,
    context.findLastIndex(({ kind }) => kind === "reply"),
  );
}

export function hasThinking(message: Message): message is ReplyEntry {
  return message.kind === "reply" && message.thinking !== undefined;
}

export function withoutThinking(messages: readonly Message[]): Repair | undefined {
  const thinkers = messages.filter(hasThinking);
  const edits = thinkers.map((reply) => keepCalls(reply, reply.calls, false));
  return repair(`without the thinking of ${thinkers.length === 1 ? "1 reply" : `${thinkers.length} replies`}`, edits);
}

/** Leaves out calls that have no name or that failed on their arguments, each with its result. */
export function withoutBrokenCalls(
  context: readonly Message[],
  isSuspect: (result: EntryOf<"result">) => boolean,
): Repair | undefined {
  const edits: Edit[] = [];
  let dropped = 0;
  for (const [index, reply] of context.entries()) {
    if (reply.kind !== "reply") continue;
    const results = resultsAfter(context, index);
    const broken = reply.calls.filter(
      ({ id, tool }) =>
        !id || !/^[\w.:-]{1,128}$/.test(tool) || results.some((result) => result.callId === id && isSuspect(result)),
    );
    if (broken.length === 0) continue;
    dropped += broken.length;
    edits.push(
      keepCalls(
        reply,
        reply.calls.filter((call) => !broken.includes(call)),
        true,
      ),
    );
    edits.push(...results.filter(({ callId }) => broken.some(({ id }) => id === callId)).map(hide));
  }
  return repair(`without ${count(dropped, "broken call")}`, edits);
}

/** Writing a message anew also drops an empty block that stands beside full ones, which is not seen from here. */
export function withoutEmptyBlocks(
  messages: readonly Message[],
  isSuspect: (message: Message) => boolean,
): Repair | undefined {
  const isEmpty = (message: Message): boolean =>
    !message.text.trim() &&
    (message.kind === "reply" ? message.calls.length === 0 || message.text !== "" : imagesOf(message).length === 0);
  const edits = messages
    .filter(
      (message) => isEditable(message) && (isEmpty(message) || !message.text.isWellFormed() || isSuspect(message)),
    )
    .map((message): Edit => {
      if (message.kind === "reply") return keepCalls(message, message.calls, true);
      const images = imagesOf(message).length > 0 ? imagesOf(message) : undefined;
      return {
        kind: "edit",
        targetId: message.id,
        text: message.text.trim() ? message.text.toWellFormed() : EMPTY,
        images,
      };
    });
  return repair("without empty or broken text", edits);
}

/** Leaves out the newest calls with their results. The model is told that they ran, so that it does not repeat them. */
export function withoutNewestBatch(context: readonly Message[]): Repair | undefined {
  const index = context.findLastIndex(({ kind }) => kind === "reply");
  const reply = context[index];
  if (reply?.kind !== "reply" || reply.calls.length === 0) return undefined;
  const tools = oneLine(reply.calls.map(({ tool }) => tool).join(", "));
  const text = `[pi-stamina left out a step here (${tools}), since the provider refused the request that held it. The step did run. Do not fetch its content again.]`;
  const edits = [
    { kind: "edit", targetId: reply.id, text, callIds: [] } satisfies Edit,
    ...resultsAfter(context, index).map(hide),
  ];
  return repair("without the newest tool batch", edits);
}

function keepCalls(reply: ReplyEntry, calls: ReplyEntry["calls"], keepsThinking: boolean): Edit {
  const text = reply.text.trim() ? reply.text.toWellFormed() : "";
  if (!text && calls.length === 0) return hide(reply);
  return {
    kind: "edit",
    targetId: reply.id,
    text,
    callIds: calls.map(({ id }) => id),
    keepsThinking: keepsThinking && reply.thinking !== undefined,
  };
}

function hide({ id }: Message): Edit {
  return { kind: "edit", targetId: id, text: null };
}

function isEditable(message: Message): boolean {
  return message.kind === "note" ? !message.fixed : message.kind !== "summary" && message.kind !== "shell";
}

function resultsAfter(context: readonly Message[], replyAt: number): EntryOf<"result">[] {
  const results: EntryOf<"result">[] = [];
  for (let index = replyAt + 1; index < context.length && context[index]?.kind !== "reply"; index++) {
    const message = context[index];
    if (message?.kind === "result") results.push(message);
  }
  return results;
}
