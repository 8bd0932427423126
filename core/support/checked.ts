import * as v from "valibot";

/** Reads a value that a program has given us, where a slip is a bug. Throws a TypeError that names the field. */
export function checked<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
  subject: string,
): v.InferOutput<Schema> {
  const read = v.safeParse(schema, value, { abortEarly: true });
  if (read.success) return read.output;
  const [issue] = read.issues;
  const path = v.getDotPath(issue);
  const isAboutKey = issue.path?.at(-1)?.origin === "key";
  const problem = isAboutKey ? (issue.expected === "never" ? "no such option" : "missing") : issue.message;
  throw new TypeError(`${subject} cannot be used${path ? `: ${path}` : ""} (${problem}).`);
}

export const CommandLine = v.pipe(v.string(), v.regex(/\S/, "expected a shell command"));
