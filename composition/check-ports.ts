import * as v from "valibot";
import { isObject } from "../core/support/unknown.ts";
import { ids } from "./container.ts";

/** The methods that each port must have. */
const METHODS: Record<string, readonly string[]> = {
  session: ["branch", "entries", "record"],
  host: ["model"],
  clock: ["now", "sleepUntil"],
  files: ["readText", "info", "writeText", "appendText", "list"],
  processes: ["run"],
  archive: ["list", "describe", "read"],
  profile: ["useOf"],
};

function portSchema(name: string, methods: readonly string[]) {
  const missingIn = (port: unknown): string[] =>
    methods.filter((method) => !isObject(port) || typeof port[method] !== "function");
  return v.pipe(
    v.custom(Boolean, `pi-stamina needs a ${name}, with the methods ${methods.join(", ")}.`),
    v.check((port) => !(port instanceof Promise), `The ${name} given to pi-stamina is a promise. Await it first.`),
    v.check(
      (port) => missingIn(port).length === 0,
      ({ input }) => `The ${name} given to pi-stamina has no method ${missingIn(input).join(", ")}.`,
    ),
  );
}

/** Names a missing port or method at once. It would otherwise fail hours later, when it is first needed. */
export function checkPorts(ports: object, required: readonly string[]): void {
  const schemas = Object.keys(ids).map((name) => {
    const schema = portSchema(name, METHODS[name] ?? []);
    return [name, required.includes(name) ? schema : v.optional(schema)] as const;
  });
  const settings = v.optional(v.never("createStamina takes the settings as its second argument."));
  const Ports = v.strictObject(
    { ...Object.fromEntries(schemas), settings },
    ({ received }) => `pi-stamina has no port ${received}.`,
  );
  const { issues } = v.safeParse(Ports, { session: undefined, host: undefined, ...ports }, { abortEarly: true });
  if (issues) throw new TypeError(issues[0].message);
}
