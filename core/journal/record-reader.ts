import * as v from "valibot";
import type { Entry } from "../../ports/transcript.ts";

export const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
export const positive = v.pipe(amount, v.minValue(1));

/** Makes a function that gives the data of a record of this type, and undefined for any other entry or for bad data. */
export function readerOf<Schema extends v.GenericSchema>(type: string, schema: Schema) {
  return (entry: Entry): v.InferOutput<Schema> | undefined => {
    if (entry.kind !== "record" || entry.type !== type) return undefined;
    const read = v.safeParse(schema, entry.data);
    return read.success ? read.output : undefined;
  };
}
