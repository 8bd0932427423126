import type { Ports } from "../core/keeper/stamina.ts";

/** The methods that each port must have. The ports that are plain data or lists have none. */
const METHODS: { [Name in Exclude<keyof Ports, "settings">]: readonly (keyof Ports[Name] & string)[] } = {
  session: ["branch", "entries", "record"],
  host: ["model", "complete", "notify"],
  clock: ["now", "sleepUntil"],
  files: ["readText", "info", "writeText", "appendText", "list"],
  processes: ["run"],
  archive: ["list", "describe", "read"],
  profile: ["useOf"],
  places: [],
  companions: [],
  loops: [],
};

/** Names a missing port or method at once. It would otherwise fail hours later, when it is first needed. */
export function checkPorts(ports: Partial<Ports> | undefined): void {
  const given: Record<string, unknown> = ports ?? {};
  const stray = Object.keys(given).find((name) => !Object.hasOwn(METHODS, name));
  if (stray === "settings") throw new TypeError("createStamina takes the settings as its second argument.");
  if (stray) throw new TypeError(`pi-stamina has no port "${stray}". It has: ${Object.keys(METHODS).join(", ")}.`);

  for (const [name, methods] of Object.entries<readonly string[]>(METHODS)) {
    const port = given[name];
    if (port === undefined && name !== "session" && name !== "host") continue;
    if (port instanceof Promise) throw new TypeError(`The ${name} given to pi-stamina is a promise. Await it first.`);
    if (!port) throw new TypeError(`pi-stamina needs a ${name}, with the methods ${methods.join(", ")}.`);
    const missing = methods.filter((method) => typeof (port as Record<string, unknown>)[method] !== "function");
    if (missing.length > 0) throw new TypeError(`The ${name} given to pi-stamina has no method ${missing.join(", ")}.`);
  }
}
