import { localTime } from "../text/wording.ts";
import type { Incident } from "./chronicle.ts";
import { wrap } from "./layout.ts";

/** Incidents of one kind that followed each other. The time is that of the first, and the reason that of the last. */
type Group = Incident & { times: number };

/** At most `rows` lines, which must be 3 or more. A long timeline keeps its start and, at greater length, its end. */
export function timeline(incidents: readonly Incident[], rows: number, width: number, now: number): string[] {
  const groups =
    incidents.length <= rows ? incidents.map((incident) => ({ ...incident, times: 1 })) : joined(incidents);
  const firstKept = groups.length <= rows ? groups.length : Math.floor(rows / 3);
  const lastKeptFrom = groups.length <= rows ? groups.length : groups.length - (rows - firstKept - 1);
  const leftOut = groups.slice(firstKept, lastKeptFrom).reduce((total, { times }) => total + times, 0);

  const cells = [...groups.slice(0, firstKept), ...groups.slice(lastKeptFrom)].map(({ at, action, times, reason }) => ({
    // Without the seconds, and with only the weekday of a date.
    when: localTime(at, now)
      .replace(/^(\w{3}) \w+ \d+/, "$1")
      .slice(0, -3),
    what: `${action.replace(/[^\w-]/g, "").slice(0, 12)}${times > 1 ? ` x${times}` : ""}`,
    reason,
  }));
  const whenWidth = Math.max(...cells.map(({ when }) => when.length));
  const whatWidth = Math.max(...cells.map(({ what }) => what.length));
  const lines = cells.map(({ when, what, reason }) => {
    const start = `  ${when.padStart(whenWidth)}  ${what.padEnd(whatWidth)}  `;
    return start + wrap(reason, width - start.length, 1).join("");
  });
  return leftOut > 0 ? lines.toSpliced(firstKept, 0, `  … ${leftOut} more`) : lines;
}

function joined(incidents: readonly Incident[]): Group[] {
  const groups: Group[] = [];
  for (const incident of incidents) {
    const last = groups.at(-1);
    if (last?.action === incident.action) Object.assign(last, { times: last.times + 1, reason: incident.reason });
    else groups.push({ ...incident, times: 1 });
  }
  return groups;
}
