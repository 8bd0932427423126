import { glob, open, stat } from "node:fs/promises";
import { join } from "node:path";
import type { AgentUsage } from "../../ports/agent-cli.ts";
import type { Places } from "../../ports/places.ts";
import { museDataFolder } from "./install.ts";
import { fields, parseFields, toUsage } from "./record.ts";

/** Ids come back from session files, and go into a pattern and an argument. */
const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Muse's own record of each session. Neither method rejects. */
export interface SessionLogs {
  /** In bytes. Zero when there is no log. */
  sizeOf(id: string): Promise<number>;
  /** What the model calls logged after `offset` used, for runs that did not report it. */
  usageSince(id: string, offset: number, model: string): Promise<AgentUsage[]>;
}

export function sessionLogs(places: Places): SessionLogs {
  const cwd = join(museDataFolder(places), "sessions");
  const found = new Map<string, string>();

  async function pathOf(id: string): Promise<string> {
    if (UUID.test(id) && !found.has(id)) {
      for await (const path of glob(`*/*/*/${id}/session.jsonl`, { cwd })) found.set(id, join(cwd, path));
    }
    const path = found.get(id);
    if (!path) throw new Error(`No log for ${id}`);
    return path;
  }

  async function sum(id: string, start: number, model: string): Promise<AgentUsage[]> {
    const total: AgentUsage = { model, input: 0, cached: 0, output: 0 };
    const log = await open(await pathOf(id));
    for await (const line of log.readLines({ start })) {
      if (!line.includes('"model_completed"')) continue;
      const event = fields(fields(parseFields(line).payload).event);
      if (event.kind !== "model_completed") continue;
      const call = toUsage(fields(event.usage), model);
      for (const key of ["input", "cached", "output"] as const) total[key] += call[key];
    }
    return total.input + total.cached + total.output > 0 ? [total] : [];
  }

  return {
    sizeOf: (id) =>
      pathOf(id)
        .then((path) => stat(path))
        .then(
          ({ size }) => size,
          () => 0,
        ),
    usageSince: (id, offset, model) => sum(id, offset, model).catch(() => []),
  };
}
