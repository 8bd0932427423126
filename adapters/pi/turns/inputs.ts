import type { InputEvent } from "@earendil-works/pi-coding-agent";

/** Pi tells where an input came from when it arrives, and stores it later, expanded and without its source. */
export interface Inputs {
  /** `hasQueue` is whether Pi holds queued messages. Taking one back fires no event, so this is how we learn of it. */
  arrived(input: InputEvent, hasQueue: boolean): void;
  /** Takes the message that is now being stored off the list, and says who sent it. */
  stored(text: string): "user" | "extension" | undefined;
  /** Whether a queued message is meant for now, and whether the user has queued one for after the task. */
  hasSteer(): boolean;
  hasUsersFollowUp(): boolean;
}

export function trackInputs(): Inputs {
  let waiting: InputEvent[] = [];
  return {
    hasSteer: () => waiting.some(({ streamingBehavior }) => streamingBehavior === "steer"),
    hasUsersFollowUp: () =>
      waiting.some(({ streamingBehavior, source }) => streamingBehavior === "followUp" && source !== "extension"),

    arrived(input, hasQueue) {
      // A prompt that has not been stored by the time of the next was handled by an extension, and never will be.
      const isStillComing = ({ streamingBehavior }: InputEvent): boolean =>
        streamingBehavior ? hasQueue : input.streamingBehavior !== undefined;
      waiting = [...waiting.filter(isStillComing), input];
    },

    stored(text) {
      const exact = waiting.findIndex((input) => input.text === text);
      const index =
        exact >= 0 ? exact : waiting.findIndex((input) => text.includes(input.text) || input.text.startsWith("/"));
      const [input] = waiting.splice(Math.max(0, index), 1);
      return input && (input.source === "extension" ? "extension" : "user");
    },
  };
}
