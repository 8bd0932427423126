import { replayLines, replaySession } from "../../core/replay.ts";
import { type CommandPorts, printJson, warn, warnOfMalformed } from "./console.ts";
import { namedSession } from "./named-session.ts";

/** `pi-stamina replay`: what the policies would have done in a saved session, with the user's settings. */
export async function replay(args: string[], ports: CommandPorts): Promise<number> {
  const { session, archive, format } = await namedSession("replay", args, ports);
  const store = ports.settings();
  const [problems, policies] = await Promise.all([store.load(), ports.policies()]);
  for (const problem of problems) warn(problem);

  const rules = { policies, settings: store.current(), profile: ports.profile };
  const replayed = await replaySession(archive, session.path, rules);
  const { decisions, malformedLines } = replayed;
  warnOfMalformed(malformedLines);
  if (format === "json") printJson(decisions);
  else process.stdout.write(`${replayLines(replayed, ports.clock.now()).join("\n")}\n`);
  return 0;
}
