/** Headers as a plain record with lower-case names, from a record, a `Headers` object or any other list of pairs. */
export function plainHeaders(headers: unknown): Record<string, string> {
  if (typeof headers !== "object" || headers === null) return {};
  const pairs: unknown[] = isIterable(headers) ? [...headers] : Object.entries(headers);
  return Object.fromEntries(
    pairs
      .filter((pair) => Array.isArray(pair))
      .filter(([, value]) => value !== undefined && value !== null)
      .map(([name, value]) => [String(name).toLowerCase(), String(value)]),
  );
}

function isIterable(value: object): value is Iterable<unknown> {
  return Symbol.iterator in value;
}
