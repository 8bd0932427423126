// The door to what an outside agent is told of a conversation.
export { createHandoff } from "./handoff/index.ts";
export type { Filters } from "./handoff/missed.ts";
export { sidePrompt } from "./handoff/prompt.ts";
