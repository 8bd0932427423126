import { isObject, shareWithheld, textsOf } from "../../../core/index.ts";
import type { LlmHost, Notice } from "../../../ports/llm-host.ts";
import { contentOf } from "../session/entries.ts";
import { type AgentRequest, type AgentRequests, bodiesOf, sentBody } from "./agent-requests.ts";
import { hasFailed, instructionsIn, type PiMessage, toDraft } from "./outgoing.ts";
import { formatOf } from "./wire-formats.ts";

const CONTINUES = /^previous_\w+_id$/;

type LastRequest = Required<
  Pick<LlmHost, "outgoing" | "requestGrowth" | "holdsLastRequest" | "lastBody" | "instructions">
>;

/** What the core may ask of the agent's last request. */
export function aboutLastRequest(requests: AgentRequests, notify: (notice: Notice) => void): LastRequest {
  const unknownApis = new Set<string>();

  return {
    outgoing: () => requests.pairing().pairs,
    requestGrowth: () => requests.growth(),

    holdsLastRequest() {
      const last = requests.lastPassed();
      if (!last) return false;
      const { api } = last.reply;
      if (!formatOf(api, last.payload) && !unknownApis.has(api)) {
        unknownApis.add(api);
        const text = `The requests of the API "${api}" have a format that pi-stamina does not know. Summaries and opinions go as text, which no cache serves, and economy is off.`;
        notify({ level: "info", text });
      }
      return sentBody(last).repeatable !== undefined;
    },

    lastBody() {
      const last = requests.lastSent();
      if (!last) return undefined;
      const bodies = bodiesOf(last);
      const messages = heldBy(bodies, last);
      // A later handler may have changed those very objects. The pairs were made before that, and still have the words.
      // A message that we have clipped since is another object, and what the clip left out was withheld by nobody.
      const held = new Set(messages);
      const paired = requests.pairing().pairs.filter(({ copy }) => copy && held.has(copy));
      const texts = [...messages.map(toDraft), ...paired.map(({ sent }) => sent)].map(textsOf);
      return { given: [texts, instructionsIn(messages)], sent: bodies, isFinal: sentBody(last).seen.length > 0 };
    },

    instructions() {
      const added = requests.pairing().added.map((message) => contentOf("content" in message && message.content).text);
      return [instructionsIn(requests.lastSent()?.messages ?? []), ...added].filter(Boolean).join("\n\n");
    },
  };
}

/**
 * The messages that these bodies should hold. A body that continues another has only what came after the last reply.
 * To expect more of it would be to take every older word for a redacted one.
 */
function heldBy(bodies: readonly unknown[], { messages, selected }: AgentRequest): PiMessage[] {
  const [first] = bodies;
  const said = messages.filter((message) => !hasFailed(message));
  const newAt = said.findLastIndex(({ role }) => role === "assistant") + 1;
  const namesEarlier = isObject(first) && Object.entries(first).some(([field, id]) => id && CONTINUES.test(field));
  const isUnknown = isObject(first) && !formatOf(selected?.api, first);
  const lacksEarlier =
    isUnknown && shareWithheld({ given: said.slice(0, newAt).map(toDraft).map(textsOf), sent: first }) > 0.5;
  if (namesEarlier || lacksEarlier) return said.slice(newAt);
  return bodies.length > 1 ? said.filter(({ role }) => role !== "assistant") : said;
}
