// The door to the replay of a saved session.
export { replaySession } from "./report/replay/index.ts";
export { replayLines } from "./report/replay/render.ts";
