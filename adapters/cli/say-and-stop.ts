import { setTimeout as sleep } from "node:timers/promises";
import { oneLine, shellWord, STOP_FILE, supervisorOf } from "../../core/index.ts";
import type { SavedSession } from "../../ports/session-archive.ts";
import type { RunChannel } from "./channel.ts";
import { type CommandPorts, print, Refusal, UsageError } from "./console.ts";
import { liveRuns, sessionOptions, soleRun } from "./live-runs.ts";
import { parseWithText, SESSION_FLAGS, whyMisplaced } from "./run-options.ts";

const LOOK_EVERY_MS = 20;
/** Pi looks into the channel ten times a second. This leaves the command time to start and end within one. */
const ANSWER_WITHIN_MS = 300;
/** A Pi that was only waiting takes this long to act on what it has seen. */
const ACTS_WITHIN_MS = 100;
/** Time for Pi to close, and for the run to record its changes. */
const STOPPED_WITHIN_MS = 20_000;

/** `pi-stamina say`: sends the model of a live run a steering message of the user's. */
export async function say(args: string[], ports: CommandPorts): Promise<number> {
  const { flags, texts } = parseWithText(args, SESSION_FLAGS);
  const text = texts.join(" ");
  if (!text.trim()) throw new UsageError('say needs a message, as in: pi-stamina say "Use Postgres."');
  const misplaced = whyMisplaced(texts.slice(0, 1));
  if (misplaced) throw new UsageError(misplaced);
  const { session, channel } = await findLive(flags, ports);
  const resume = `pi-stamina resume ${await sessionOptions(session, ports)} ${shellWord(text)}`;
  if (!channel) return notLive(session, "Nothing was sent. To send it:", resume, ports);
  if (ports.places.env[channel.mark] !== undefined)
    throw new Refusal("say is for the user, and this call comes from the run itself. Nothing was sent");

  const file = await channel.send(text);
  await within(ANSWER_WITHIN_MS, async () => (await channel.status())?.heard?.file === file);
  if (await within(ACTS_WITHIN_MS, async () => !(await channel.has(file)))) {
    print("The message was delivered.");
    return 0;
  }
  const { heard, isOver } = (await channel.status()) ?? {};
  if (isOver || !supervisorOf(session.id, ports)) {
    await channel.remove(file);
    return notLive(session, "Nothing was sent. To send it:", resume, ports);
  }
  if (await channel.has(STOP_FILE)) print("The run is stopping. The message is queued until you resume it.");
  else
    print(
      `The message is queued behind ${oneLine(heard?.file === file ? heard.during : "Pi, which is busy or starting")}.`,
    );
  return 0;
}

/** `pi-stamina stop`: ends a live run after the step in hand, or at once. */
export async function stop(args: string[], ports: CommandPorts): Promise<number> {
  const { flags, texts } = parseWithText(args, { ...SESSION_FLAGS, now: { type: "boolean" } });
  if (texts.length > 0) throw new UsageError("stop takes no text. Name a run with --session");
  const { session, channel } = await findLive(flags, ports);
  const options = await sessionOptions(session, ports);
  if (!channel) return notLive(session, "To see how it went:", `pi-stamina report ${options}`, ports);

  await channel.askToStop(flags.now ? "now" : "after the step");
  const hasEnded = async (): Promise<boolean> => !supervisorOf(session.id, ports);
  if (await within(flags.now ? STOPPED_WITHIN_MS : ANSWER_WITHIN_MS + ACTS_WITHIN_MS, hasEnded)) {
    print("The run has stopped.");
  } else if (flags.now) {
    print("The run has been told to stop, and Pi is still closing.");
  } else {
    const { heard } = (await channel.status()) ?? {};
    print(`The run will stop after ${oneLine(heard?.file === STOP_FILE ? heard.during : "the step in hand")}.`);
    print(`To stop it at once: pi-stamina stop --now ${options}`);
  }
  print(`To go on later: pi-stamina resume ${options}`);
  return 0;
}

async function findLive(
  flags: { session?: string; "session-dir"?: string },
  ports: CommandPorts,
): Promise<{ session: SavedSession; channel?: RunChannel }> {
  const session = await soleRun({ target: flags.session, sessionDir: flags["session-dir"] }, ports);
  return (await liveRuns(ports)).find((run) => run.session.path === session.path) ?? { session };
}

/** Not through `warn`, which would fold the spaces of the command. */
function notLive(session: SavedSession, lead: string, command: string, { profile }: CommandPorts): number {
  const holder = supervisorOf(session.id, { profile }) ? undefined : profile.holders?.holderOf(session.id);
  if (holder) throw new Refusal(`That session is no run: it is open in a Pi (process ${holder.pid}). Go on there`);
  process.stderr.write(`pi-stamina: The run has ended. ${lead} ${command}\n`);
  return 1;
}

async function within(ms: number, isSo: () => Promise<boolean>): Promise<boolean> {
  for (const end = performance.now() + ms; performance.now() < end; await sleep(LOOK_EVERY_MS)) {
    if (await isSo()) return true;
  }
  return false;
}
