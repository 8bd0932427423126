import type { InputEvent } from "@earendil-works/pi-coding-agent";

/** Pi tells where an input came from when it arrives, and stores it later, expanded and without its source. */
export interface InputSources {
  arrived(input: InputEvent): void;
  /** Whether the message now being stored was sent by an extension. */
  isAutomatic(text: string): boolean;
  /** Forgets inputs that were taken back from the queue. */
  clear(): void;
}

export function trackInputSources(): InputSources {
  let waiting: InputEvent[] = [];
  return {
    clear: () => void (waiting = []),

    arrived(input) {
      // Nothing is queued while Pi is idle, so any earlier input was handled by an extension and will never be stored.
      waiting = input.streamingBehavior ? [...waiting, input] : [input];
    },

    isAutomatic(text) {
      const exact = waiting.findIndex((input) => input.text === text);
      const index =
        exact >= 0 ? exact : waiting.findIndex((input) => text.includes(input.text) || input.text.startsWith("/"));
      return waiting.splice(Math.max(0, index), 1)[0]?.source === "extension";
    },
  };
}
