import type { EntryOf } from "../../ports/transcript.ts";
import { fieldsOf, objectsIn, stringOf } from "./fields.ts";
import { AGENT_NOTICE } from "./names.ts";

/** The end of an agent or workflow, as @tintinweb/pi-subagents tells the model. */
export interface Notification {
  id: string;
  status: string;
  summary: string;
  result: string;
  error?: string;
}

const STATUS_LABELS = { Done: "completed", Wrapped: "steered", Aborted: "aborted", Stopped: "stopped", Error: "error" };

/** One note may announce several. `details` has the raw statuses, and the text has the rest. */
export function notificationsIn(entry: EntryOf<"note" | "record">): Notification[] {
  if (entry.kind !== "note" || entry.type !== AGENT_NOTICE) return [];
  const found = new Map<string, Notification>();
  for (const block of entry.text.split("<task-notification>").slice(1)) {
    const id = element(block, "task-id");
    const label = element(block, "status");
    const status = Object.entries(STATUS_LABELS).find(([start]) => label.startsWith(start))?.[1] ?? label;
    const error = label.startsWith("Error: ") ? label.slice("Error: ".length) : undefined;
    found.set(id, { id, status, error, summary: element(block, "summary"), result: element(block, "result") });
  }
  const first = fieldsOf(entry.details);
  for (const details of [first, ...objectsIn(first.others)]) {
    const id = stringOf(details.id) ?? "";
    const told = found.get(id) ?? { id, status: "", summary: "", result: stringOf(details.resultPreview) ?? "" };
    found.set(id, {
      ...told,
      status: stringOf(details.status) ?? told.status,
      error: stringOf(details.error) ?? told.error,
    });
  }
  return [...found.values()].filter(({ id, status }) => id && status);
}

function element(block: string, name: string): string {
  const start = block.indexOf(`<${name}>`);
  const end = block.indexOf(`</${name}>`, start);
  if (start < 0 || end < 0) return "";
  const escaped = block.slice(start + name.length + 2, end);
  return escaped.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}
