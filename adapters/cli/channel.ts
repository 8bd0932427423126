import { rm } from "node:fs/promises";
import * as v from "valibot";
import {
  LaunchStatus,
  messageFile,
  messagesAmong,
  STATUS_FILE,
  statusLine,
  STOP_FILE,
  STOP_NOW_FILE,
} from "../../core/index.ts";
import type { CommandPorts } from "./console.ts";
import { folderOf } from "./saved-runs.ts";

const STATUS_TAIL_BYTES = 64_000;
const MAX_MESSAGE_BYTES = 10_000_000;
const StatusLine = v.pipe(v.string(), v.parseJson(), LaunchStatus);

/** A run's channel (core/supervisor/channel.ts), as the command uses it. */
export interface RunChannel {
  folder: string;
  /** The host gets a variable of this name, and so does every program that it starts. */
  mark: string;
  status(): Promise<LaunchStatus | undefined>;
  setStatus(status: LaunchStatus): Promise<void>;
  /** Changes whenever the host gives a sign of life. Undefined when there is no status. */
  heartbeat(): Promise<number | undefined>;
  has(file: string): Promise<boolean>;
  askToStop(when: "after the step" | "now"): Promise<void>;
  /** Leaves a message for the model, and gives the name of its file. */
  send(text: string): Promise<string>;
  /** The messages that the session does not hold yet, oldest first. */
  messages(): Promise<{ file: string; text: string }[]>;
  remove(...files: string[]): Promise<void>;
}

/** The channel that an earlier run on this session left, with its messages and its commands' marks, or else a new one. */
export async function channelForRun(sessionId: string | undefined, ports: CommandPorts): Promise<RunChannel> {
  const left = sessionId && (await channelLeftOn(sessionId, ports));
  if (!left) return channelNamed(crypto.randomUUID().replaceAll("-", ""), ports);
  await left.channel.remove(STOP_FILE, STOP_NOW_FILE);
  await left.channel.setStatus({ session: left.status.session, marks: left.status.marks });
  return left.channel;
}

/** Whether an earlier run on this session has left a message of the user's undelivered. */
export async function hasKeptMessage(sessionId: string, ports: CommandPorts): Promise<boolean> {
  const messages = await (await channelLeftOn(sessionId, ports))?.channel.messages();
  return messages !== undefined && messages.length > 0;
}

export async function channelLeftOn(sessionId: string, ports: CommandPorts) {
  return (await allChannels(ports)).find(({ status }) => status.session.id === sessionId);
}

/** The channels of the live runs, and those that a killed supervisor or an undelivered message has left. */
export async function allChannels(ports: CommandPorts): Promise<{ channel: RunChannel; status: LaunchStatus }[]> {
  const found = [];
  for (const { name } of await ports.files.list(channelsFolder(ports))) {
    const channel = channelNamed(name, ports);
    const status = await channel.status();
    if (status) found.push({ channel, status });
  }
  return found;
}

export function channelsFolder(ports: CommandPorts): string {
  return `${folderOf(ports)}/channels`;
}

function channelNamed(name: string, ports: CommandPorts): RunChannel {
  const { files, clock } = ports;
  const folder = `${channelsFolder(ports)}/${name}`;
  const pathOf = (file: string): string => `${folder}/${file}`;

  return {
    folder,
    mark: `PI_STAMINA_RUN_${name}`,
    setStatus: (status) => files.appendText(pathOf(STATUS_FILE), statusLine(status)),
    heartbeat: async () => (await files.info(pathOf(STATUS_FILE)))?.modifiedAt,
    has: async (file) => (await files.info(pathOf(file))) !== undefined,
    remove: async (...names) => void (await Promise.all(names.map((file) => rm(pathOf(file), { force: true })))),

    async status() {
      const lines = (await files.readTail(pathOf(STATUS_FILE), STATUS_TAIL_BYTES))?.split("\n") ?? [];
      const whole = lines.findLast((line) => v.safeParse(StatusLine, line).success);
      return whole === undefined ? undefined : v.parse(StatusLine, whole);
    },

    async askToStop(when) {
      await files.appendText(pathOf(STOP_FILE), "");
      if (when === "now") await files.appendText(pathOf(STOP_NOW_FILE), "");
    },

    async send(text) {
      const file = messageFile(clock.now(), crypto.randomUUID());
      await files.writeText(pathOf(file), text);
      return file;
    },

    async messages() {
      const found = [];
      for (const file of messagesAmong((await files.list(folder)).map((each) => each.name))) {
        const text = await files.readText(pathOf(file), MAX_MESSAGE_BYTES);
        if (text !== undefined) found.push({ file, text });
      }
      return found;
    },
  };
}
