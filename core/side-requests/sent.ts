import * as v from "valibot";
import type { LlmHost, Outgoing } from "../../ports/llm-host.ts";
import type { SessionStore } from "../../ports/session-store.ts";
import type { Draft, Edit, Entry } from "../../ports/transcript.ts";
import { type Message, shownOf } from "../session/context.ts";
import { alteredIn, redactorFor, withheldIn } from "./withheld.ts";
import { fullText, isOurs } from "../compaction/recall/history.ts";
import { followBranch } from "../session/follow.ts";
import { textOf } from "../session/restrict.ts";

const SENT = "stamina:sent";
/** A short text may lose most of its length with one secret. */
const LEAST_PRUNED_CHARS = 50;
/** Whole words, as `redactorFor` looks them up. */
const WORD = /[\p{L}\p{N}_]{4,}/gu;
const KEY_LIKE = /\d|\p{L}{20}/u;

/** What the host's filters changed in a message. Empty when they left it alone, and null when they took it out. */
const Change = v.nullable(
  v.object({
    text: v.optional(v.string()),
    command: v.optional(v.string()),
    calls: v.optional(v.array(v.object({ id: v.string(), tool: v.string(), args: v.record(v.string(), v.unknown()) }))),
    hidesImages: v.optional(v.boolean()),
  }),
);
type Change = v.InferOutput<typeof Change>;
const SentRecord = v.object({ changes: v.record(v.string(), Change), wholeOnly: v.optional(v.array(v.string()), []) });

interface Saved {
  changes: Map<string, Change>;
  wholeOnly: Set<string>;
}

/**
 * Messages as the provider gets them. A host may filter each request, for instance to remove secrets, and the session
 * keeps the unfiltered text. So whatever we quote to a model is taken from here, never from the session.
 */
export interface Sent {
  /** The same object if it goes out unchanged. Null if it is taken out, and undefined if we have not seen it go out. */
  of: (message: Message) => Message | null | undefined;
  /** For text that no request has held, such as the latest reply: takes out each word that the filters are known to withhold. */
  redactor(): (text: string) => string;
  /**
   * Tells the messages that a filter changes after `of` has seen them. That filter will see what we quote as well, but
   * would not recognise part of a secret, so no excerpt may be made of these.
   */
  wholeOnly(): (message: Message) => boolean;
  /**
   * For after a summary that is not ours. It takes the user's messages out of the requests, and opinions still quote
   * them, so `redactor` must go on knowing what the last body withheld of them.
   */
  rememberWithheld(): void;
  /** Takes in edits that have yet to be appended, and which the filters therefore have not seen. */
  expect(pending: readonly Draft[]): void;
  /** Records what is known of messages that are about to leave the context, as the filters will not see them again. */
  save(messages: readonly Message[]): void;
}

export function followSent({ host, session }: { host: LlmHost; session: SessionStore }): Sent {
  const seen = new Map<string, Change>();
  const remembered = new Set<string>();
  let lastSeen: readonly Outgoing[] | undefined;
  const saved = followBranch(session, (): Saved => ({ changes: new Map(), wholeOnly: new Set() }), readRecord);

  function changeOf(message: Message): Change | undefined {
    if (!host.outgoing) return {};
    const outgoing = host.outgoing();
    if (outgoing !== lastSeen) {
      lastSeen = outgoing;
      for (const { stored, sent } of outgoing) seen.set(keyOf(stored), sent && changeBetween(stored, sent));
    }
    const key = keyOf(message);
    if (seen.has(key)) return seen.get(key);
    if (saved().changes.has(key)) return saved().changes.get(key);
    // A summary that we have only just written holds nothing but filtered text.
    return message.kind === "summary" && isOurs(message) && outgoing.length > 0 ? {} : undefined;
  }

  function of(message: Message): Message | null | undefined {
    const change = changeOf(message);
    if (!change) return change;
    if (Object.keys(change).length === 0) return message;
    const { hidesImages, ...changed } = change;
    return { ...message, ...changed, ...(hidesImages && { images: undefined }) } as Message;
  }

  function currentRedactor(): (text: string) => string {
    const context = shownOf(session.branch());
    const changed = context.filter((message) => ![message, undefined].includes(of(message) as Message));
    const early = {
      given: changed.map((message) => suspectTextsOf(message, of(message))),
      sent: context.map((message) => textsOf(of(message))),
    };
    const late = host.lastBody?.();
    return redactorFor(late ? [early, late] : [early], remembered);
  }

  function wholeOnly(): (message: Message) => boolean {
    const body = host.lastBody?.();
    const isAltered = body && alteredIn(body);
    return (message) => saved().wholeOnly.has(message.id) || isAltered?.(textOf(of(message) ?? message)) === true;
  }

  return {
    of,
    wholeOnly,

    redactor() {
      let redact: ((text: string) => string) | undefined;
      return (text) => (redact ??= currentRedactor())(text);
    },

    rememberWithheld() {
      const body = host.lastBody?.();
      if (!body) return;
      const said = (host.outgoing?.() ?? []).flatMap(({ sent }) =>
        sent && sent.kind !== "result" && sent.kind !== "reply" ? textOf(sent) : [],
      );
      for (const word of withheldIn({ given: said.filter(alteredIn(body)), sent: body.sent })) remembered.add(word);
    },

    expect(pending) {
      const edits = new Map(
        pending.flatMap((draft) => (draft.kind === "edit" ? [[draft.targetId, draft] as const] : [])),
      );
      for (const pair of edits.size > 0 ? (host.outgoing?.() ?? []) : []) {
        const edit = edits.get(pair.stored.id);
        if (typeof edit?.text !== "string") continue;
        const change = pair.sent && { ...changeBetween(pair.stored, pair.sent), text: filteredText(edit, pair) };
        if (change?.text === edit.text) Reflect.deleteProperty(change, "text");
        seen.set(keyOf({ ...pair.stored, text: edit.text } as Entry), change);
      }
    },

    save(messages) {
      if (!host.outgoing) return;
      const changes = messages.flatMap((message) => {
        const change = changeOf(message);
        const isNew =
          change !== undefined && JSON.stringify(saved().changes.get(keyOf(message))) !== JSON.stringify(change);
        return isNew ? [[keyOf(message), change] as const] : [];
      });
      const ids = messages.filter(wholeOnly()).flatMap(({ id }) => (saved().wholeOnly.has(id) ? [] : id));
      if (changes.length + ids.length > 0)
        session.record(SENT, { version: 1, changes: Object.fromEntries(changes), wholeOnly: [...new Set(ids)] });
    },
  };
}

/** Those of `messages` that are known to have gone out, in that form. */
export function asSent(messages: readonly Message[], sent: Sent): Message[] {
  return messages.flatMap((message) => sent.of(message) ?? []);
}

/** The text of an edit of ours. A repair may start with the stored text, whose place the filtered text then takes. */
export function filteredText({ text }: Edit, { stored, sent }: Outgoing): string {
  const [edited, original] = [text ?? "", textOf(stored)];
  const quoted = [original, original.trimStart(), original.toWellFormed()].find((form) => edited.startsWith(form));
  return quoted ? textOf(sent).toWellFormed() + edited.slice(quoted.length) : edited;
}

/** All that a side request may quote of a message. */
export function textsOf(message: Draft | null | undefined): unknown[] {
  if (message?.kind === "reply") return [message.text, message.calls.map(({ args }) => args)];
  return [textOf(message ?? null), message?.kind === "shell" && message.command];
}

/**
 * Where to look for secrets in a message that a filter changed. One that lost most of a long text may have been
 * pruned, and the model goes on using its ordinary words. It may also be a file of keys, so words like those count.
 */
export function suspectTextsOf(stored: Message, sent: Message | null | undefined): unknown[] {
  const whole = fullText(stored);
  const isPruned = !sent || fullText(sent).length < whole.length / 2 - LEAST_PRUNED_CHARS;
  return isPruned ? (whole.match(WORD) ?? []).filter((word) => KEY_LIKE.test(word)) : textsOf(stored);
}

function readRecord({ changes, wholeOnly }: Saved, entry: Entry): void {
  const read = entry.kind === "record" && entry.type === SENT ? v.safeParse(SentRecord, entry.data) : undefined;
  if (!read?.success) return;
  for (const [key, change] of Object.entries(read.output.changes)) changes.set(key, change);
  for (const id of read.output.wholeOnly) wholeOnly.add(id);
}

/** A message keeps its id when it is clipped, so the length tells the clipped form from the whole one. */
function keyOf(message: Entry): string {
  return `${message.id}:${textOf(message).length}`;
}

function changeBetween(stored: Draft, sent: Draft): Change {
  const change: Change = {};
  // What a filter only adds, such as a label, it will add again.
  if (!textOf(sent).includes(textOf(stored))) change.text = textOf(sent);
  if (stored.kind === "shell" && sent.kind === "shell" && sent.command !== stored.command)
    change.command = sent.command;
  if (stored.kind === "reply" && sent.kind === "reply" && JSON.stringify(sent.calls) !== JSON.stringify(stored.calls))
    change.calls = [...sent.calls];
  const imagesOf = (draft: Draft): string[] => ("images" in draft && draft.images?.map(({ data }) => data)) || [];
  if (imagesOf(stored).some((data) => !imagesOf(sent).includes(data))) change.hidesImages = true;
  return change;
}
