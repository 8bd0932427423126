import type { SessionStore } from "../../ports/session-store.ts";
import type { Entry } from "../../ports/transcript.ts";

/** Keeps a state up to date with the active branch. Each entry is read once, until the user moves to another branch. */
export function followBranch<State>(
  session: SessionStore,
  start: () => State,
  take: (state: State, entry: Entry, previous: Entry | undefined) => void,
): () => State {
  let [state, read] = [start(), 0];
  let lastRead: Entry | undefined;
  return () => {
    const branch = session.branch();
    if (branch[read - 1] !== lastRead) [state, read] = [start(), 0];
    for (let entry = branch[read]; entry; entry = branch[++read]) take(state, entry, branch[read - 1]);
    lastRead = branch[read - 1];
    return state;
  };
}
