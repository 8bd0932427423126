import { oneLine } from "../../text/quoting.ts";
import { count, localTime } from "../../text/wording.ts";
import type { Replay } from "./index.ts";

/** The run ends there with or without us. */
const PLAIN_ENDINGS: Record<string, string> = { done: "finished", ask: "asked a question", leave: "left alone" };

/** Two lines for each time that we would have stepped in, and a closing count. */
export function replayLines({ decisions, replies }: Replay, now: number): string[] {
  const acts = decisions.filter(({ action }) => !Object.hasOwn(PLAIN_ENDINGS, action));
  const endings = decisions.flatMap(({ action }) => PLAIN_ENDINGS[action] ?? []);
  const lines = acts.flatMap(({ at, entryId, policy, action, reason }) => [
    `${localTime(Date.parse(at), now)}  ${action} (${policy}) at entry ${oneLine(entryId, 40)}`,
    `  ${oneLine(reason, 300)}`,
  ]);
  const stepped = `stepped in ${count(acts.length, "time")}: ${tallyOf(acts.map(({ action }) => action))}`;
  return [
    ...(lines.length > 0 ? [...lines, ""] : []),
    `In ${replies} ${replies === 1 ? "reply" : "replies"}, pi-stamina would ${acts.length > 0 ? `have ${stepped}` : "not have stepped in"}.`,
    ...(endings.length > 0 ? [`It would have let ${count(endings.length, "run")} end: ${tallyOf(endings)}.`] : []),
  ];
}

function tallyOf(names: readonly string[]): string {
  return [...Map.groupBy(names, (name) => name)].map(([name, all]) => `${all.length} ${name}`).join(", ");
}
