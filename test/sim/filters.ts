import { filteredText } from "../../core/side-requests/sent.ts";
import { shownOf } from "../../core/session/context.ts";

/**
 * A host's filters, in Pi's order: they run before the keeper makes room, and do not see what it adds to that request.
 * So a summary or a clip that quotes the stored text reaches the provider unfiltered.
 */
export function filtersOf(filter) {
  const filtered = new WeakMap();
  let outgoing = [];

  return {
    outgoing: () => outgoing,
    forget: () => void (outgoing = []),

    run(branch) {
      outgoing = shownOf(branch).map((stored) => {
        if (!filtered.has(stored)) filtered.set(stored, filter(stored));
        return { stored, sent: filtered.get(stored) };
      });
    },

    /** The context as it goes out. */
    apply(context) {
      const pairs = new Map(outgoing.map((pair) => [pair.stored.id, pair]));
      return context.map((message) => {
        const pair = pairs.get(message.id);
        if (!pair) return message;
        let text = message.text === pair.stored.text ? pair.sent.text : filteredText(message, pair);
        // Pi's adapter joins a note to the message before it only once the filters have seen both.
        if (message.text !== pair.stored.text)
          for (const { stored, sent } of outgoing)
            if (stored.kind === "note") text = text.replace(stored.text, () => sent.text);
        const calls = pair.sent.calls?.filter((call) => message.calls.some(({ id }) => id === call.id));
        return { ...message, text, calls };
      });
    },
  };
}
