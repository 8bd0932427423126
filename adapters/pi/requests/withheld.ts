import { isObject } from "../../../core/support/unknown.ts";
import type { Draft } from "../../../ports/transcript.ts";
import type { AgentRequest, AgentRequests } from "./agent-requests.ts";
import { hasFailed, timeOf, toDraft } from "./outgoing.ts";

const WORD = /[\p{L}\p{N}_-]{3,}/gu;
/** A call's arguments may be written as JSON inside a string, where an escape would stick to the next word. */
const ESCAPE = /\\(?:[nrtbf]|u[\da-f]{4})/g;
const ESCAPE_OR_WORD = new RegExp(`${ESCAPE.source}|${WORD.source}`, "gu");
/** What a prompt quotes from the session. The rest is our own wording, which must stay as it is. */
const QUOTATION = /^(<(?!side_request)([\w-]+)[^>\n]*>\n)([^]*?)(?=\n<\/\2>$)/gm;
/** A body with such a field holds only what is new since the reply that it names. */
const CONTINUES = /^previous_\w+_id$/;

/**
 * Takes out of a side request's prompt every word that was in the agent's last request as we saw it, and not in the
 * body that went out. An extension may redact as late as `before_provider_request`, which side requests do not fire.
 */
export function withoutWithheld(prompt: string, requests: Pick<AgentRequests, "lastSent" | "outgoing">): string {
  const last = requests.lastSent();
  if (!last || prompt.search(QUOTATION) < 0) return prompt;

  const messages = messagesIn(last);
  // A later handler may have changed those very objects. The prompt was made from `outgoing`, which still has the words.
  const times = new Set(messages.map(timeOf));
  const quotable = requests
    .outgoing()
    .flatMap(({ copy, sent }) => (copy && sent && times.has(timeOf(copy)) ? sent : []));
  const withheld = wordsIn([...messages.map(toDraft), ...quotable].map(textsOf));
  for (const word of wordsIn(last.payload)) withheld.delete(word);

  const filter = (text: string): string =>
    text.replace(ESCAPE_OR_WORD, (word) => (withheld.has(word) ? "[removed]" : word));
  return prompt.replace(QUOTATION, (_all, opening: string, _tag, text: string) => opening + filter(text));
}

/** The messages that the body of a request should hold. */
function messagesIn({ messages, payload }: AgentRequest): AgentRequest["messages"] {
  const said = messages.filter((message) => message.role !== "system" && !hasFailed(message));
  const isDelta = isObject(payload) && Object.entries(payload).some(([field, id]) => id && CONTINUES.test(field));
  return isDelta ? said.slice(said.findLastIndex(({ role }) => role === "assistant") + 1) : said;
}

function textsOf(message: Draft): unknown[] {
  if (message.kind === "reply") return [message.text, message.calls.map(({ args }) => args)];
  return ["text" in message && message.text, message.kind === "shell" && message.command];
}

function wordsIn(value: unknown, words = new Set<string>()): Set<string> {
  if (typeof value === "string") {
    for (const text of new Set([value, value.replace(ESCAPE, " ")]))
      for (const word of text.match(WORD) ?? []) words.add(word);
  } else if ((Array.isArray(value) || isObject(value)) && !ArrayBuffer.isView(value)) {
    for (const part of Object.values(value)) wordsIn(part, words);
  }
  return words;
}
