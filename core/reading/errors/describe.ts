import { plainHeaders } from "./headers.ts";

/** A thrown value, as the text, status and headers that `classifyProviderError` reads. */
export interface ErrorDescription {
  message: string;
  status?: number;
  /** With names in lower case. */
  headers?: Record<string, string>;
}

const MAX_CAUSES = 8;
/** Left out of the text: the request holds the user's words and keys, and the others are read on their own. */
const UNQUOTED_FIELD = /^(?:request|requestBodyValues|config|headers|responseHeaders|cause|lastError|errors|stack)$/;
/** Class names that say what went wrong where the message may not, such as Bedrock's `ThrottlingException`. */
const TELLING_NAME = /Exception$|^(?:Abort|Timeout)Error$/;

/**
 * Reads whatever a model call threw: an error of the AI SDK or of the OpenAI or Anthropic SDK, a Node error with its
 * chain of causes, a plain object or a string. It goes by shape, so none of those packages is needed.
 */
export function describeError(error: unknown): ErrorDescription {
  const chain = causesOf(error);
  const status = chain.flatMap(statusesOf).find(isStatus);
  const headers = chain
    .map((link) => plainHeaders(fieldOf(link, "responseHeaders") ?? fieldOf(link, "headers")))
    .find((found) => Object.keys(found).length > 0);
  const lines: string[] = [];
  for (const line of chain.flatMap(linesOf)) {
    if (line !== "" && !lines.some((earlier) => earlier.includes(line))) lines.push(line);
  }
  return { message: lines.join("\n"), ...(status !== undefined && { status }), ...(headers && { headers }) };
}

/** A field of a value of unknown shape. */
export function fieldOf(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}

/** The error and what caused it, outermost first. Of several tries, only the last says how things stand. */
function causesOf(error: unknown): unknown[] {
  const chain: unknown[] = [];
  let link = error;
  for (let depth = 0; depth < MAX_CAUSES && link !== undefined && link !== null; depth++) {
    const [lastTry, tries, wrapped] = [fieldOf(link, "lastError"), fieldOf(link, "errors"), fieldOf(link, "error")];
    if (lastTry === undefined) chain.push(link);
    link = lastTry ?? fieldOf(link, "cause") ?? (Array.isArray(tries) ? tries.at(-1) : undefined);
    // A stream's error part is `{ type: "error", error }`.
    if (wrapped instanceof Error) link ??= wrapped;
  }
  return chain;
}

function statusesOf(error: unknown): unknown[] {
  return [
    fieldOf(error, "statusCode"),
    fieldOf(error, "status"),
    fieldOf(fieldOf(error, "$metadata"), "httpStatusCode"),
  ];
}

function isStatus(value: unknown): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= 100 && value < 600;
}

function linesOf(error: unknown): string[] {
  if (fieldOf(error, "error") instanceof Error && !(error instanceof Error)) return [];
  const isThrown = fieldOf(error, "stack") !== undefined || fieldOf(error, "responseBody") !== undefined;
  if (!isThrown) return [textOf(error)];

  const [name = "", message = "", code = ""] = ["name", "message", "code"].map((key) => textOf(fieldOf(error, key)));
  const body = textOf(fieldOf(error, "responseBody") ?? fieldOf(error, "error") ?? fieldOf(error, "data"));
  const prefix = TELLING_NAME.test(name) ? `${name}: ` : "";
  // A DOMException's code is a small number that says nothing.
  const suffix = code.length > 2 && !message.includes(code) && !body.includes(code) ? ` (${code})` : "";
  return [`${prefix}${message}${suffix}`.trim(), body];
}

function textOf(value: unknown): string {
  if (typeof value === "string") return value.trim();
  if (value === undefined || value === null) return "";
  try {
    const json = JSON.stringify(value, (name, field: unknown) => (UNQUOTED_FIELD.test(name) ? undefined : field));
    return json === undefined || json === "{}" ? "" : json;
  } catch {
    // The value refers to itself, or holds a BigInt.
    const message = fieldOf(value, "message");
    return typeof message === "string" ? message : "";
  }
}
