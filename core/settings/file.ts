import stripJsonComments from "strip-json-comments";
import * as v from "valibot";
import type { FileSystem } from "../../ports/file-system.ts";
import { oneLine } from "../text/quoting.ts";
import { isObject, messageOf } from "../support/unknown.ts";

export const MAX_BYTES = 1_000_000;

export type Section = v.StrictObjectSchema<v.ObjectEntries, undefined>;

/** The object in a settings file, or undefined when there is no file. Rejects, naming the file, on anything else. */
export async function readSettingsFile(files: FileSystem, path: string): Promise<Record<string, unknown> | undefined> {
  try {
    const text = await files.readText(path, MAX_BYTES);
    if (text === undefined) return undefined;
    const json = stripJsonComments(text, { trailingCommas: true });
    const value: unknown = json.trim() ? JSON.parse(json) : {};
    if (isObject(value)) return value;
    throw new Error("it must hold a JSON object");
  } catch (cause) {
    throw new Error(`${path} cannot be read: ${oneLine(messageOf(cause))}`, { cause });
  }
}

/** The keys of `given` that `section` accepts. Each of the others is passed to `reject`, so one slip costs one key. */
export function validKeys(
  section: Section,
  given: Record<string, unknown>,
  reject: (key: string, problem: string) => void,
): Record<string, unknown> {
  const valid: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(given)) {
    const schema = Object.hasOwn(section.entries, key) ? section.entries[key] : undefined;
    const result = schema && v.safeParse(schema, value);
    if (result?.success) valid[key] = result.output;
    else reject(oneLine(key, 60), result ? oneLine(result.issues[0].message) : "no such setting");
  }
  return valid;
}
